#ifndef TERRANE_SERVER_GENERATOR_COMPILER_DIAGNOSTICS_H_
#define TERRANE_SERVER_GENERATOR_COMPILER_DIAGNOSTICS_H_

#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "common/format.h"

namespace terrane {

// Records the first error in a recipe. Code that reports an error continues
// with a valid placeholder value, so its callers need not check after every
// call.
class Diagnostics {
 public:
  explicit Diagnostics(std::string file) : file_(std::move(file)) {}

  // Sets the location of subsequent errors. `context` names the table and key,
  // as in `stage "a": octaves`, and may be empty.
  void SetLocation(int line, std::string context) {
    line_ = line;
    context_ = std::move(context);
  }

  int line() const { return line_; }

  // Sets a prefix of subsequent messages, such as "at(): ".
  void SetPrefix(std::string prefix) { prefix_ = std::move(prefix); }

  // The viewer parses the "<file>:<line>: " prefix of the status message.
  void ReportError(std::string_view message) {
    if (!ok()) return;
    status_ = absl::InvalidArgumentError(
        Format("{}:{}: {}{}{}{}", file_, line_, context_,
               context_.empty() ? "" : ": ", prefix_, message));
  }

  void ReportIfError(const absl::Status& result) {
    if (!result.ok()) ReportError(std::string(result.message()));
  }

  bool ok() const { return status_.ok(); }
  const absl::Status& status() const { return status_; }

 private:
  std::string file_;
  int line_ = 1;
  std::string context_;
  std::string prefix_;
  absl::Status status_;
};

}  // namespace terrane

#endif  // TERRANE_SERVER_GENERATOR_COMPILER_DIAGNOSTICS_H_
