#include "server/transport/grpc/connection_table.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <queue>
#include <stop_token>

#include "common/sleep.h"

namespace terrane {

std::optional<Endpoint> ParseGrpcPeer(std::string_view uri) {
  // The forms are "ipv4:1.2.3.4:5" and "ipv6:%5B::1%5D:5".
  constexpr std::string_view kIpv4Prefix = "ipv4:";
  constexpr std::string_view kIpv6Prefix = "ipv6:%5B";
  const size_t colon = uri.rfind(':');
  std::string_view host = uri.substr(0, colon);
  if (host.starts_with(kIpv4Prefix)) {
    host.remove_prefix(kIpv4Prefix.size());
  } else if (host.starts_with(kIpv6Prefix)) {
    host.remove_prefix(kIpv6Prefix.size());
    host = host.substr(0, host.find('%'));
  }
  const std::optional<IpAddress> address = IpAddress::Parse(host);
  if (!address) return std::nullopt;
  Endpoint endpoint = {*address};
  std::from_chars(uri.begin() + colon + 1, uri.end(), endpoint.port);
  return endpoint;
}

bool ConnectionTable::Entry::Sample(int64_t forgiven_bytes) {
  // Read this first, so that it covers only bytes that `received` includes.
  const int64_t consumed = consumed_bytes_.exchange(0);
  const SocketHandle& socket = connection_->socket();
  const std::optional<uint64_t> received = socket.GetReceivedBytes();
  if (!received) return socket.IsOpen();
  if (*received != received_bytes_ && !socket.IsOpen()) return false;
  const int64_t added = *received - std::exchange(received_bytes_, *received);
  buffered_bytes_ =
      std::max<int64_t>(buffered_bytes_ + added - consumed - forgiven_bytes, 0);
  return true;
}

void ConnectionTable::Add(std::shared_ptr<TrackedConnection> connection) {
  const Endpoint peer = connection->peer();
  const MutexLock lock(mutex_);
  std::shared_ptr<Entry>& entry = entries_[peer];
  // gRPC identifies a call's connection only by its peer. The previous one is
  // still open only if the client uses one port for two local addresses.
  if (entry != nullptr) entry->connection()->socket().Abort();
  entry = std::make_shared<Entry>(std::move(connection));
}

std::shared_ptr<ConnectionTable::Entry> ConnectionTable::Find(
    const Endpoint& peer) {
  const MutexLock lock(mutex_);
  const auto found = entries_.find(peer);
  return found == entries_.end() ? nullptr : found->second;
}

void ConnectionTable::StartMonitoring(int64_t max_buffered_bytes) {
  thread_ = std::jthread([=, this](const std::stop_token& stop) {
    // Sampling takes about 0.5 us for each connection, so at most 1% of a core.
    constexpr std::chrono::milliseconds kMinInterval(50);
    constexpr size_t kConnectionsPerMillisecond = 20;
    std::chrono::milliseconds interval = kMinInterval;
    while (SleepUnlessStopped(stop, interval)) {
      EnforceLimit(SampleEntries(interval), max_buffered_bytes);
      const MutexLock lock(mutex_);
      interval = std::max(
          kMinInterval, std::chrono::milliseconds(entries_.size() /
                                                  kConnectionsPerMillisecond));
    }
  });
}

ConnectionTable::Entries ConnectionTable::SampleEntries(
    std::chrono::duration<double> interval) {
  // Allows for handshakes and pings, which no call accounts for.
  constexpr int kControlBytesPerSecond = 100;
  Entries entries;
  {
    const MutexLock lock(mutex_);
    entries.reserve(entries_.size());
    for (const auto& [peer, entry] : entries_) entries.push_back(entry);
  }
  std::erase_if(entries, [&](const std::shared_ptr<Entry>& entry) {
    if (entry->Sample(kControlBytesPerSecond * interval.count()))
      return entry->buffered_bytes_ == 0;
    const MutexLock lock(mutex_);
    if (const auto found = entries_.find(entry->connection()->peer());
        found != entries_.end() && found->second == entry)
      entries_.erase(found);
    return true;
  });
  return entries;
}

void ConnectionTable::EnforceLimit(const Entries& entries,
                                   int64_t max_buffered_bytes) {
  int64_t total_bytes = 0;
  for (const auto& entry : entries) total_bytes += entry->buffered_bytes_;
  if (total_bytes <= max_buffered_bytes) return;

  struct Holder {
    int64_t bytes = 0;
    std::priority_queue<std::pair<int64_t, Entry*>> entries;
  };
  std::map<uint64_t, Holder> holders_by_owner;
  for (const auto& entry : entries) {
    Holder& holder = holders_by_owner[entry->connection()->owner()];
    holder.bytes += entry->buffered_bytes_;
    holder.entries.emplace(entry->buffered_bytes_, entry.get());
  }
  std::priority_queue<std::pair<int64_t, Holder*>> holders;
  for (auto& [owner, holder] : holders_by_owner)
    holders.emplace(holder.bytes, &holder);

  int closed_count = 0;
  for (; total_bytes > max_buffered_bytes; ++closed_count) {
    Holder& holder = *holders.top().second;
    holders.pop();
    Entry& entry = *holder.entries.top().second;
    holder.entries.pop();
    entry.connection()->socket().Abort();
    holder.bytes -= entry.buffered_bytes_;
    total_bytes -= std::exchange(entry.buffered_bytes_, 0);
    if (!holder.entries.empty()) holders.emplace(holder.bytes, &holder);
  }
  static std::atomic<std::chrono::steady_clock::time_point> next_log_time;
  if (const auto now = std::chrono::steady_clock::now();
      now >= next_log_time.load()) {
    next_log_time = now + std::chrono::minutes(1);
    spdlog::warn(
        "closed {} gRPC connections: incomplete requests exceeded {} MiB",
        closed_count, max_buffered_bytes >> 20);
  }
}

}  // namespace terrane
