#ifndef TERRANE_SERVER_GENERATOR_GRAPH_STAGE_PROFILE_H_
#define TERRANE_SERVER_GENERATOR_GRAPH_STAGE_PROFILE_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "server/generator/grid/work_meter.h"

namespace terrane {

// Attributes the work of one evaluation to stages, for the error message of an
// exceeded budget. A plan counts toward the stage that reads it first.
class StageProfile {
 public:
  void Reset(size_t stage_count, const WorkMeter& meter) {
    work_by_stage_.assign(stage_count, 0);
    meter_ = &meter;
    attributed_work_ = 0;
    stage_ = 0;
  }

  // Attributes subsequent work to `stage`.
  void SwitchStage(int stage) {
    work_by_stage_[stage_] += meter_->work() - attributed_work_;
    attributed_work_ = meter_->work();
    stage_ = stage;
  }

  // Returns a stage and its work, assuming that the current stage has raised
  // the total to `total_work`.
  std::pair<int, int64_t> FindCostliestStage(int64_t total_work) const {
    std::vector<int64_t> work = work_by_stage_;
    work[stage_] += total_work - attributed_work_;
    const auto costliest = std::ranges::max_element(work);
    return {costliest - work.begin(), *costliest};
  }

 private:
  std::vector<int64_t> work_by_stage_;
  const WorkMeter* meter_ = nullptr;
  int64_t attributed_work_ = 0;
  int stage_ = 0;
};

}  // namespace terrane

#endif  // TERRANE_SERVER_GENERATOR_GRAPH_STAGE_PROFILE_H_
