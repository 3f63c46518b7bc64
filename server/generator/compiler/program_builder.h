#ifndef TERRANE_SERVER_GENERATOR_COMPILER_PROGRAM_BUILDER_H_
#define TERRANE_SERVER_GENERATOR_COMPILER_PROGRAM_BUILDER_H_

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"
#include "server/generator/compiler/diagnostics.h"
#include "server/generator/compiler/graph_builder.h"
#include "server/generator/compiler/layer_stack.h"
#include "server/generator/compiler/op_builder.h"
#include "server/generator/formula/fixed_point.h"
#include "server/generator/graph/program.h"
#include "server/generator/graph/site_set.h"
#include "server/generator/graph/world_description.h"

namespace terrane {

// A coordinate beyond every tile and margin, for the sides of an endless world.
inline constexpr int64_t kUnbounded = int64_t{1} << 40;

// The compile-time value of a formula: a constant, a condition, a field, or the
// coordinate x or y. True and false are the masks kAlways and kNever.
using FormulaValue = std::variant<FixedPoint, MaskId, FieldId, Axis>;

// Builds a Program stage by stage. It holds the symbol table of formulas and
// the state that stages pass to later stages.
class ProgramBuilder {
 public:
  // `file` is the name used in error messages.
  explicit ProgramBuilder(std::string file);
  ProgramBuilder(const ProgramBuilder&) = delete;
  ProgramBuilder& operator=(const ProgramBuilder&) = delete;

  Diagnostics& diagnostics() { return diagnostics_; }
  GraphBuilder& graph() { return graph_; }
  OpBuilder& ops() { return ops_; }
  LayerStack& layers() { return layers_; }
  WorldDescription& description() { return program_->description; }

  // Sets the tile that fills chunks beyond the world's bounds. Call it after
  // the bounds are set and the layers are added.
  void SetEdgeTile(const TileRef& edge) { edge_ = edge; }
  // Returns the world's bounds, with each endless side at +/-kUnbounded.
  Rect GetExtent() const;
  MaskId GetOutsideMask();
  MaskId GetSolidMask() {
    return ops_.Or(layers_.GetSolidMask(), GetOutsideMask());
  }
  // Returns "layer.tile". Returns "" after an error, when `tile` may be a
  // placeholder.
  std::string GetQualifiedName(const TileRef& tile) const;

  void DefineSetting(const std::string& name, const FormulaValue& value);
  // Reports an error if `name` is unknown.
  FormulaValue ResolveName(std::string_view name);

  // Sets the current stage, to which the methods below apply.
  void BeginStage(const std::string& name);
  // Returns a new salt that depends only on the stage's name and the number of
  // earlier calls. The order of these calls therefore determines the tiles.
  uint64_t NextSalt();
  // Defines the stage's output, or with `suffix` the output "stage.suffix".
  void DefineOutput(const FormulaValue& value, std::string_view suffix = "");
  void DefineSites(std::shared_ptr<const SiteSet> sites);
  // Reports an error and returns null if no sites stage is named `name`.
  std::shared_ptr<const SiteSet> FindSites(std::string_view name);

  // Returns the index of the object kind `name`, adding it if it is new.
  int RegisterObjectKind(const std::string& name);
  // Adds the objects of `features` to the world. Their kinds must be among
  // those that the current stage has registered so far.
  void AddObjects(FeatureSetId features) {
    program_->objects.push_back({features, stage_object_kinds_});
  }
  // The tiles on which later stages must not place items.
  MaskId occupied() const { return occupied_; }
  void MarkOccupied(MaskId mask) { occupied_ = ops_.Or(mask, occupied_); }
  void SetSpawnFinder(
      std::function<absl::StatusOr<Point>(Evaluation&)> find_spawn);

  // Counts one syntax tree node toward the recipe's limit. Returns false after
  // any error.
  bool CountExpression();

  absl::StatusOr<std::shared_ptr<const Program>> Finish(uint64_t fingerprint,
                                                        const Digest& digest);

 private:
  void CheckNameUnused(const std::string& name);

  Diagnostics diagnostics_;
  std::shared_ptr<Program> program_;
  GraphBuilder graph_;
  OpBuilder ops_;
  LayerStack layers_;
  std::optional<TileRef> edge_;
  std::map<std::string, FormulaValue, std::less<>> symbols_;
  std::map<std::string, std::shared_ptr<const SiteSet>, std::less<>> sites_;
  MaskId occupied_ = OpBuilder::kNever;
  std::string stage_name_;
  std::vector<int> stage_object_kinds_;
  int64_t salt_count_ = 0;
  int expression_count_ = 0;
};

}  // namespace terrane

#endif  // TERRANE_SERVER_GENERATOR_COMPILER_PROGRAM_BUILDER_H_
