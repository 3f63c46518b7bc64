#include "client/cli/progress.h"

#include <unistd.h>

#include <algorithm>
#include <iostream>
#include <stop_token>
#include <utility>

#include "common/format.h"
#include "common/sleep.h"

namespace terrane::cli {
namespace {

constexpr std::chrono::milliseconds kRedrawInterval(100);
constexpr char kClearLine[] = "\r\x1b[K";

}  // namespace

ProgressBar::ProgressBar(int64_t total, std::string unit)
    : total_(std::max<int64_t>(total, 1)),
      unit_(std::move(unit)),
      on_terminal_(isatty(STDERR_FILENO) != 0),
      last_drawn_(std::chrono::steady_clock::now()) {}

void ProgressBar::Advance(int64_t count) {
  constexpr int kWidth = 30;
  done_ = std::min(done_ + count, total_);
  const auto now = std::chrono::steady_clock::now();
  if (!on_terminal_ || now - last_drawn_ < kRedrawInterval) return;
  last_drawn_ = now;
  shown_ = true;
  std::print(std::cerr, "\r[{:<{}}] {}/{} {}",
             std::string(done_ * kWidth / total_, '#'), kWidth, done_, total_,
             unit_);
}

void ProgressBar::Clear() {
  if (std::exchange(shown_, false)) std::cerr << kClearLine;
}

std::jthread StartSpinner(std::string activity) {
  if (isatty(STDERR_FILENO) == 0) return {};
  return std::jthread(
      [activity = std::move(activity)](const std::stop_token& stop) {
        const auto start = std::chrono::steady_clock::now();
        bool shown = false;
        while (SleepUnlessStopped(stop, kRedrawInterval)) {
          const std::chrono::duration<double> elapsed =
              std::chrono::steady_clock::now() - start;
          std::print(std::cerr, "\r{}... {:.1f} s", activity, elapsed.count());
          shown = true;
        }
        if (shown) std::cerr << kClearLine;
      });
}

}  // namespace terrane::cli
