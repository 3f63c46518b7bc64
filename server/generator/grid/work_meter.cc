#include "server/generator/grid/work_meter.h"

#include "server/base/work_monitor.h"

namespace terrane {

void WorkMeter::PassCheckpoint() {
  units_until_checkpoint_ = kUnitsPerCheckpoint;
  if (!WorkMonitor::PassCheckpoint()) throw WorkInterrupted();
}

void WorkMeter::ThrowLimitExceeded() { throw WorkLimitExceeded(); }

}  // namespace terrane
