#include "server/app/logging.h"

#include <spdlog/formatter.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include <memory>
#include <string_view>

#include "absl/time/time.h"
#include "common/format.h"
#include "server/rpc/error_text.h"
#include "server/transport/grpc/library_logs.h"

namespace terrane {
namespace {

class JsonFormatter final : public spdlog::formatter {
 public:
  void format(const spdlog::details::log_msg& entry,
              spdlog::memory_buf_t& out) override {
    const auto level = spdlog::level::to_string_view(entry.level);
    out.append(Format(
        R"({{"time":"{}","level":"{}","message":{}}})"
        "\n",
        absl::FormatTime("%Y-%m-%dT%H:%M:%E3SZ", absl::FromChrono(entry.time),
                         absl::UTCTimeZone()),
        std::string_view(level.data(), level.size()),
        QuoteJsonString({entry.payload.data(), entry.payload.size()})));
  }

  std::unique_ptr<formatter> clone() const override {
    return std::make_unique<JsonFormatter>();
  }
};

}  // namespace

void StartLogging(bool json) {
  spdlog::set_default_logger(spdlog::stderr_logger_mt("terrane"));
  if (json) spdlog::set_formatter(std::make_unique<JsonFormatter>());
  ForwardLibraryLogs();
}

}  // namespace terrane
