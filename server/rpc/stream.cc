#include "server/rpc/stream.h"

namespace terrane {
namespace {

class SingleResultStream final : public Stream {
 public:
  explicit SingleResultStream(PullResult result) : result_(std::move(result)) {}
  PullResult Pull() override { return std::move(result_); }

 private:
  PullResult result_;
};

}  // namespace

std::unique_ptr<Stream> MakeReplyStream(std::string message,
                                        std::shared_ptr<void> send_guard) {
  return std::make_unique<SingleResultStream>(
      Stream::PullResult{.kind = Stream::PullResult::Kind::kLastMessage,
                         .message = std::move(message),
                         .send_guard = std::move(send_guard)});
}

std::unique_ptr<Stream> MakeStatusStream(absl::Status status) {
  return std::make_unique<SingleResultStream>(Stream::PullResult{
      .kind = Stream::PullResult::Kind::kEnd, .status = std::move(status)});
}

std::unique_ptr<Stream> UnwrapStream(StreamOr stream) {
  return stream.ok() ? *std::move(stream) : MakeStatusStream(stream.status());
}

}  // namespace terrane
