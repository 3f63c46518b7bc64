#ifndef TERRANE_CLIENT_CLI_PROGRESS_H_
#define TERRANE_CLIENT_CLI_PROGRESS_H_

#include <chrono>
#include <cstdint>
#include <string>
#include <thread>

// Progress indicators. They write to stderr, and only if it is a terminal.
namespace terrane::cli {

// For work of a known size. The destructor clears the line.
class ProgressBar {
 public:
  // `unit` names what is counted, such as "seeds".
  ProgressBar(int64_t total, std::string unit);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { Clear(); }

  void Advance(int64_t count = 1);
  // Clears the line for other output. A later Advance() redraws the bar.
  void Clear();

 private:
  int64_t total_;
  std::string unit_;
  bool on_terminal_;
  int64_t done_ = 0;
  bool shown_ = false;
  std::chrono::steady_clock::time_point last_drawn_;
};

// For a call that reports no progress: shows `activity` and the elapsed time
// until the returned thread is destroyed.
[[nodiscard]] std::jthread StartSpinner(std::string activity);

}  // namespace terrane::cli

#endif  // TERRANE_CLIENT_CLI_PROGRESS_H_
