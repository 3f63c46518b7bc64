#include "server/app/metrics_page.h"

#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <ctime>
#include <fstream>
#include <limits>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "server/rpc/error_text.h"
#include "server/rpc/quota.h"
#include "server/transport/listener/connection_limit.h"

namespace terrane {
namespace {

using Labels = std::vector<prometheus::ClientMetric::Label>;
using Type = prometheus::MetricType;

double ToSeconds(std::chrono::nanoseconds duration) {
  return std::chrono::duration<double>(duration).count();
}

class MetricFamilies {
 public:
  void AddCounter(const char* name, const char* help, Labels labels,
                  auto value) {
    AddMetric(name, help, Type::Counter, std::move(labels)).counter.value =
        value;
  }

  void AddGauge(const char* name, const char* help, Labels labels, auto value) {
    AddMetric(name, help, Type::Gauge, std::move(labels)).gauge.value = value;
  }

  void AddHistogram(const char* name, const char* help, Labels labels,
                    const HistogramSnapshot& snapshot) {
    auto& out =
        AddMetric(name, help, Type::Histogram, std::move(labels)).histogram;
    const auto& bounds = HistogramSnapshot::kBoundsInMicroseconds;
    for (size_t i = 0; i < snapshot.counts.size(); ++i) {
      out.sample_count += snapshot.counts[i];
      out.bucket.push_back(
          {out.sample_count,
           i < bounds.size() ? ToSeconds(std::chrono::microseconds(bounds[i]))
                             : std::numeric_limits<double>::infinity()});
    }
    out.sample_sum = ToSeconds(snapshot.sum);
  }

  std::string Serialize() const {
    return prometheus::TextSerializer().Serialize(families_);
  }

 private:
  prometheus::ClientMetric& AddMetric(const char* name, const char* help,
                                      Type type, Labels labels) {
    auto family =
        std::ranges::find(families_, name, &prometheus::MetricFamily::name);
    if (family == families_.end())
      family = families_.insert(family, {name, help, type});
    family->metric.push_back({.label = std::move(labels)});
    return family->metric.back();
  }

  std::vector<prometheus::MetricFamily> families_;
};

void AddCallMetrics(const MetricsSnapshot& metrics, MetricFamilies& out) {
  for (const auto& [method, calls] : metrics.calls_by_method) {
    const Labels labels = {{"method", method}};
    // Export zeros too, or rate() would miss the first failures.
    for (size_t code = 0; code < kStatusCodeCount; ++code) {
      out.AddCounter(
          "terrane_calls_total", "Completed calls.",
          {{"method", method},
           {"code", GetConnectCodeName(static_cast<absl::StatusCode>(code))}},
          calls.ended_by_code[code]);
    }
    out.AddGauge("terrane_calls_in_progress", "Calls in progress.", labels,
                 calls.in_progress);
    out.AddHistogram("terrane_call_seconds",
                     "Time from a call's start to its first reply.", labels,
                     calls.first_reply_latency);
  }
  out.AddGauge("terrane_watchers", "Open Watch calls.", {},
               metrics.calls_by_method.at("Watch").in_progress);
  out.AddCounter("terrane_edits_total", "Acknowledged edits.", {},
                 metrics.calls_by_method.at("Edit").ended_by_code[0]);
  out.AddHistogram(
      "terrane_view_seconds",
      "Time from a Watch view update until its last chunk is sent.", {},
      metrics.view_latency);
}

void AddCacheMetrics(const MetricsSnapshot& metrics, MetricFamilies& out) {
  for (const auto& [source, count] : metrics.chunks_by_source) {
    out.AddCounter("terrane_chunks_total", "Chunks served, by source.",
                   {{"source", source}}, count);
  }
  for (const auto& [name, cache] : metrics.caches) {
    const Labels labels = {{"cache", name}};
    out.AddGauge("terrane_cache_bytes", "Current size of a cache.", labels,
                 cache.bytes);
    out.AddGauge("terrane_cache_max_bytes", "Capacity of a cache.", labels,
                 cache.max_bytes);
    out.AddCounter("terrane_cache_hits_total", "Cache hits.", labels,
                   cache.hits);
    out.AddCounter("terrane_cache_loads_total", "Values loaded into a cache.",
                   labels, cache.loads);
  }
}

void AddLoadMetrics(const MetricsSnapshot& metrics, MetricFamilies& out) {
  for (const auto& [name, queue] : metrics.queues) {
    const Labels labels = {{"queue", name}};
    out.AddGauge("terrane_queue_jobs", "Queued jobs.", labels, queue.job_count);
    out.AddGauge("terrane_queue_wait_seconds",
                 "Expected queueing delay of a new job.", labels,
                 ToSeconds(queue.expected_wait));
  }
  // Each scheduler has quotas with the same labels, so merge them.
  std::map<std::string, Quota::Usage> limits;
  for (const Quota::Usage& limit : metrics.quotas) {
    Quota::Usage& merged = limits[std::string(limit.metric_label)];
    merged.used = std::max(merged.used, limit.used);
    merged.limit = limit.limit;
    merged.rejection_count += limit.rejection_count;
  }
  for (const auto& [label, limit] : limits) {
    const Labels labels = {{"limit", label}};
    out.AddGauge("terrane_limit_used", "Current usage of a server-wide limit.",
                 labels, limit.used);
    out.AddGauge("terrane_limit_max", "Value of a server-wide limit.", labels,
                 limit.limit);
    out.AddCounter("terrane_refusals_total", "Requests rejected at a limit.",
                   labels, limit.rejection_count);
  }
}

// Uses the metric names of the Prometheus client libraries.
void AddProcessMetrics(MetricFamilies& out) {
  size_t pages = 0;
  size_t resident_pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> resident_pages;
  out.AddGauge("process_resident_memory_bytes", "Resident memory.", {},
               resident_pages * sysconf(_SC_PAGESIZE));
  out.AddCounter("process_cpu_seconds_total", "User and system CPU time.", {},
                 static_cast<double>(std::clock()) / CLOCKS_PER_SEC);
  out.AddGauge("process_open_fds", "Open file descriptors.", {},
               CountOpenDescriptors());
  out.AddGauge("process_max_fds", "Limit on open file descriptors.", {},
               sysconf(_SC_OPEN_MAX));
}

}  // namespace

Page MakeMetricsPage(const MetricsSnapshot& metrics) {
  MetricFamilies families;
  AddCallMetrics(metrics, families);
  AddCacheMetrics(metrics, families);
  AddLoadMetrics(metrics, families);
  families.AddGauge("terrane_store_up",
                    "1 if the database is reachable, else 0.", {},
                    metrics.store_is_reachable ? 1 : 0);
  AddProcessMetrics(families);
  return {"text/plain; version=0.0.4; charset=utf-8", families.Serialize()};
}

}  // namespace terrane
