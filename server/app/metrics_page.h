#ifndef TERRANE_SERVER_APP_METRICS_PAGE_H_
#define TERRANE_SERVER_APP_METRICS_PAGE_H_

#include "server/rpc/metrics_snapshot.h"
#include "server/transport/http/page.h"

namespace terrane {

// Formats `metrics` and the process's own metrics in the Prometheus text
// format.
Page MakeMetricsPage(const MetricsSnapshot& metrics);

}  // namespace terrane

#endif  // TERRANE_SERVER_APP_METRICS_PAGE_H_
