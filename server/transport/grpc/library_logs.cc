#include "server/transport/grpc/library_logs.h"

#include <spdlog/spdlog.h>

#include <string>
#include <string_view>

#if TERRANE_GRPC_LOGS_TO_ABSEIL
#include "absl/log/globals.h"
#include "absl/log/initialize.h"
#include "absl/log/log_sink.h"
#include "absl/log/log_sink_registry.h"
#else
#include "google/protobuf/message.h"
#include "grpc/support/log.h"
#endif

namespace terrane {
namespace {

void ForwardLogMessage(bool is_error, std::string_view file,
                       std::string_view message) {
  const bool caused_by_client = file.ends_with("/ssl_transport_security.cc") ||
                                file.ends_with("wire_format_lite.cc");
  if (caused_by_client) return;
  spdlog::log(is_error ? spdlog::level::err : spdlog::level::info, "{}",
              message);
}

}  // namespace

#if TERRANE_GRPC_LOGS_TO_ABSEIL

void ForwardLibraryLogs() {
  static struct : absl::LogSink {
    void Send(const absl::LogEntry& entry) override {
      ForwardLogMessage(entry.log_severity() >= absl::LogSeverity::kError,
                        entry.source_filename(), entry.text_message());
    }
  } sink;
  absl::InitializeLog();
  absl::SetStderrThreshold(absl::LogSeverityAtLeast::kFatal);
  absl::AddLogSink(&sink);
}

#else

void ForwardLibraryLogs() {
  gpr_set_log_function([](gpr_log_func_args* entry) {
    ForwardLogMessage(entry->severity == GPR_LOG_SEVERITY_ERROR, entry->file,
                      entry->message);
  });
#if GOOGLE_PROTOBUF_VERSION < 4022000
  google::protobuf::SetLogHandler([](google::protobuf::LogLevel level,
                                     const char* file, int /*line*/,
                                     const std::string& message) {
    ForwardLogMessage(level >= google::protobuf::LOGLEVEL_ERROR, file, message);
  });
#endif
}

#endif

}  // namespace terrane
