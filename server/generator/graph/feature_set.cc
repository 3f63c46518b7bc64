#include "server/generator/graph/feature_set.h"

#include <cstddef>
#include <memory>
#include <span>

#include "server/generator/grid/mask_ops.h"

namespace terrane {

void FeatureSetBuilder::Add(const Object& object) {
  WorkMeter::Charge(kWorkPerObject);
  if (object.rect.Overlaps(rect_)) objects_.push_back(object);
}

void FeatureSetBuilder::Add(const Plan& plan) {
  for (size_t i = 0; i < plan.masks.size(); ++i) {
    if (plan.masks[i].rect().Overlaps(rect_))
      mutable_mask(i).Draw(plan.masks[i].mask());
  }
  for (const Object& object : plan.objects) Add(object);
}

FeatureSet FeatureSetBuilder::Finish() const {
  Mask* masks = arena_.Allocate<Mask>(masks_.size());
  for (size_t i = 0; i < masks_.size(); ++i) {
    std::construct_at(masks + i, masks_[i]
                                     ? DetectUniformFill(masks_[i]->mask())
                                     : Mask::Uniform(rect_, false));
  }
  return {{masks, masks_.size()},
          arena_.Copy(std::span(objects_.data(), objects_.size()))};
}

}  // namespace terrane
