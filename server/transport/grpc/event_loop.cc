#include "server/transport/grpc/event_loop.h"

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <utility>

namespace terrane {

EventLoop::EventLoop(std::unique_ptr<grpc::ServerCompletionQueue> queue)
    : queue_(std::move(queue)), thread_([this] { Run(); }) {}

void EventLoop::Run() {
  void* tag = nullptr;
  bool ok = false;
  for (bool is_open = true; is_open && queue_->Next(&tag, &ok);) {
    (*static_cast<Event*>(tag))(ok);
    while (scheduler_.backlog_size() > 0) {
      is_open = is_open && PollEvents();
      scheduler_.RunSlice();
    }
  }
}

bool EventLoop::PollEvents() {
  // Bounded, so that queued work advances during a flood of events.
  constexpr std::chrono::milliseconds kMaxDuration(4);
  // Each poll reads at most one socket, and times out if that completes no
  // operation, even if other sockets are ready.
  constexpr size_t kMaxTimeoutCount = 8;
  const auto end = LoopScheduler::Clock::now() + kMaxDuration;
  size_t timeout_count = 0;
  while (timeout_count <
             std::min(scheduler_.backlog_size(), kMaxTimeoutCount) &&
         LoopScheduler::Clock::now() < end) {
    void* tag = nullptr;
    bool ok = false;
    switch (queue_->AsyncNext(&tag, &ok, gpr_time_0(GPR_CLOCK_MONOTONIC))) {
      case grpc::CompletionQueue::SHUTDOWN:
        return false;
      case grpc::CompletionQueue::TIMEOUT:
        ++timeout_count;
        break;
      case grpc::CompletionQueue::GOT_EVENT:
        timeout_count = 0;
        (*static_cast<Event*>(tag))(ok);
        break;
    }
  }
  return true;
}

void EventLoop::Post(absl::AnyInvocable<void()> task) {
  const MutexLock alarm_lock(alarm_mutex_);
  if (stopped_) return;
  {
    const MutexLock lock(mutex_);
    posted_.push_back(std::move(task));
    if (posted_.size() > 1) return;
  }
  alarm_.Set(queue(), gpr_inf_past(GPR_CLOCK_MONOTONIC), &on_posted_);
}

void EventLoop::RunPostedTasks() {
  std::vector<absl::AnyInvocable<void()>> tasks;
  {
    const MutexLock lock(mutex_);
    tasks.swap(posted_);
  }
  for (auto& task : tasks) task();
}

void EventLoop::ReleaseReference() {
  if (--reference_count_ > 0) return;
  const MutexLock lock(alarm_mutex_);
  stopped_ = true;
  queue_->Shutdown();
}

void EventLoop::Stop() {
  Post([this] { ReleaseReference(); });
  thread_.join();
}

}  // namespace terrane
