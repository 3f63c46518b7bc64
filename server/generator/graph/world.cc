#include "server/generator/graph/world.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "common/error_format.h"
#include "common/status_macros.h"
#include "server/generator/graph/evaluator.h"
#include "server/generator/graph/feature_set.h"
#include "server/generator/graph/grayscale.h"
#include "server/generator/graph/program.h"
#include "server/generator/graph/tile_layout.h"
#include "server/generator/grid/tile_grid.h"

namespace terrane {
namespace {

TileGrid PaintLayer(Evaluation& evaluation, const Rect& rect,
                    std::span<const PaintOp> paint_ops, int bytes_per_tile) {
  // Ops below one that covers all of `rect` are never evaluated.
  size_t base = paint_ops.size() - 1;
  while (!evaluation.Get(paint_ops[base].mask).full()) --base;
  TileGrid grid(evaluation.arena(), rect, bytes_per_tile,
                paint_ops[base].tile.id);
  for (const PaintOp& paint_op : paint_ops.subspan(base + 1))
    grid.Paint(evaluation.Get(paint_op.mask), paint_op.tile.id);
  return grid;
}

bool IsSelected(const std::optional<std::vector<int>>& selected, int index) {
  return !selected || std::ranges::contains(*selected, index);
}

// Writes the tiles and objects of `part` to `area`, which covers `rect`.
void GeneratePart(const Program& program, Evaluation& evaluation,
                  const AreaSelection& selection, const Rect& part,
                  const Rect& rect, Area& area) {
  const std::vector<Layer>& layers = program.description.layers;
  for (int i = 0; i < std::ssize(layers); ++i) {
    if (!IsSelected(selection.layers, i)) continue;
    const LayerView layer(program.description, rect, i, area.tiles.data());
    PaintLayer(evaluation, part, program.paint_ops[i], layer.bytes_per_tile())
        .CopyTo(layer.GetAddress({part.x, part.y}), layer.bytes_per_row());
  }
  const auto selected = [&](int kind) {
    return IsSelected(selection.object_kinds, kind);
  };
  for (const ObjectSource& source : program.objects) {
    if (std::ranges::none_of(source.kinds, selected)) continue;
    const std::span<const Object> objects =
        evaluation.Get(source.features).objects;
    WorkMeter::Charge(kWorkPerObject * std::ssize(objects));
    for (const Object& object : objects) {
      if (object.rect.Overlaps(part)) area.objects.push_back(object);
    }
  }
}

}  // namespace

World::World(std::shared_ptr<const Program> program, uint64_t seed,
             std::shared_ptr<PlanCache> plans)
    : program_(std::move(program)), seed_(seed), plans_(std::move(plans)) {}

const WorldDescription& World::description() const {
  return program_->description;
}

uint64_t World::fingerprint() const { return program_->fingerprint; }

const Digest& World::digest() const { return program_->digest; }

size_t World::bytes() const {
  // The approximate size of a named entity, including its strings and map node.
  constexpr size_t kBytesPerName = 256;
  size_t name_count =
      program_->outputs.size() + description().object_kinds.size();
  for (const Layer& layer : description().layers) {
    for (const TileKind& tile : layer.tiles)
      name_count += 1 + tile.properties.size();
  }
  return sizeof(Program) + program_->graph.bytes() +
         (name_count * kBytesPerName);
}

GenerateStatus World::Generate(const Rect& rect, Area& area,
                               const AreaSelection& selection) const {
  return GenerateStatus(GenerateRow(rect, {&area, 1}, selection));
}

absl::Status World::GenerateRow(const Rect& first, std::span<Area> areas,
                                const AreaSelection& selection) const {
  const size_t tile_data_size = GetTileDataSize(description(), first);
  for (Area& area : areas) {
    area.tiles.resize(tile_data_size);
    area.objects.clear();
  }

  const Rect row = {first.x, first.y, first.width * std::ssize(areas),
                    first.height};
  const auto generate_part = [&](Evaluation& evaluation, const Rect& part) {
    Rect rect = first;
    for (Area& area : areas) {
      if (rect.Overlaps(part))
        GeneratePart(*program_, evaluation, selection, rect.Intersect(part),
                     rect, area);
      rect.x += rect.width;
    }
  };
  TERRANE_RETURN_IF_ERROR(
      Evaluator(*program_, seed_, *plans_)
          .EvaluateArea(program_->margins, row, generate_part));

  for (Area& area : areas) {
    std::ranges::sort(area.objects, {}, &Object::id);
    const auto duplicates = std::ranges::unique(area.objects);
    area.objects.erase(duplicates.begin(), duplicates.end());
  }
  return absl::OkStatus();
}

absl::StatusOr<Point> World::FindSpawn() const {
  if (!program_->find_spawn)
    return absl::NotFoundError("the recipe has no spawn stage");
  absl::StatusOr<Point> spawn;
  TERRANE_RETURN_IF_ERROR(Evaluator(*program_, seed_, *plans_)
                              .EvaluatePlans([&](Evaluation& evaluation) {
                                evaluation.SetStage(program_->spawn_stage);
                                spawn = program_->find_spawn(evaluation);
                              }));
  return spawn;
}

absl::StatusOr<std::vector<uint8_t>> World::InspectStage(
    std::string_view stage, const Rect& rect) const {
  const auto output = program_->outputs.find(stage);
  if (output == program_->outputs.end()) {
    return absl::InvalidArgumentError(
        FormatUnknownName("stage", stage, description().stages));
  }
  return RenderGrayscale(*program_, output->second, rect,
                         Evaluator(*program_, seed_, *plans_));
}

}  // namespace terrane
