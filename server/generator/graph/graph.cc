#include "server/generator/graph/graph.h"

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "common/format.h"
#include "server/generator/graph/world_description.h"

namespace terrane {

size_t Graph::bytes() const {
  // A closure and a vector of inputs, including the allocator's overhead.
  constexpr size_t kHeapBytesPerNode = 256;
  return (nodes_.capacity() * sizeof(Node)) +
         (nodes_.size() * kHeapBytesPerNode) + query_bytes_;
}

int Graph::Append(Node node) {
  node.stage = static_cast<int>(stage_count()) - 1;
  nodes_.push_back(std::move(node));
  return static_cast<int>(nodes_.size()) - 1;
}

MaskQuery Graph::CreateQuery(std::vector<MaskId> masks) {
  auto margins = std::make_shared<const RequiredMargins>(
      ComputeRequiredMargins(std::vector<Input>(masks.begin(), masks.end())));
  query_bytes_ +=
      margins->nodes.capacity() * sizeof(RequiredMargins::NodeMargin);
  return {std::move(masks), std::move(margins)};
}

RequiredMargins Graph::ComputeRequiredMargins(
    std::span<const Input> roots) const {
  RequiredMargins margins;
  const auto require = [&](int index, const Margin& margin) {
    if (std::cmp_greater_equal(index, margins.nodes.size()))
      margins.nodes.resize(index + 1);
    const Margin merged = MaxMargin(margins.nodes[index].margin(), margin);
    margins.nodes[index] = {static_cast<int16_t>(merged.left),
                            static_cast<int16_t>(merged.top),
                            static_cast<int16_t>(merged.right),
                            static_cast<int16_t>(merged.bottom)};
  };
  for (const Input& root : roots) require(root.node, root.margin);
  for (size_t i = margins.nodes.size(); i-- > 0;) {
    if (!margins.nodes[i].is_required()) continue;
    for (const Input& input : nodes_[i].inputs)
      require(input.node, margins.nodes[i].margin() + input.margin);
  }
  return margins;
}

absl::Status Graph::CheckMemoryLimit(const RequiredMargins& margins) const {
  int64_t value_count = 0;
  for (size_t i = 0; i < margins.nodes.size(); ++i) {
    if (!margins.nodes[i].is_required()) continue;
    const Rect rect =
        Rect{0, 0, kChunkSize, kChunkSize}.Expand(margins.nodes[i].margin());
    value_count += rect.width * rect.height / nodes_[i].tiles_per_value;
  }
  if (value_count <= kMaxFieldValues) return absl::OkStatus();
  return absl::InvalidArgumentError(
      Format("one chunk needs {} field values, including margins; the "
             "limit is {}. Use fewer fields or smaller margins",
             value_count, kMaxFieldValues));
}

}  // namespace terrane
