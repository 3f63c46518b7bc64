#ifndef TERRANE_SERVER_RPC_STREAM_H_
#define TERRANE_SERVER_RPC_STREAM_H_

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace terrane {

// The replies to one call. A transport pulls only when it can send, so a slow
// reader applies backpressure and no replies are buffered.
class Stream {
 public:
  struct PullResult {
    enum class Kind : uint8_t {
      kWait,         // Pull again after CallContext::Wake(), or sooner.
      kMessage,      // Send `message` and pull again.
      kLastMessage,  // Send `message` and end the call with OK.
      kEnd,          // End the call with `status`.
    };
    Kind kind = Kind::kWait;
    std::string message;  // Serialized protobuf.
    absl::Status status;
    // The transport keeps this alive until a kLastMessage has been sent.
    std::shared_ptr<void> send_guard;

    bool has_message() const {
      return kind == Kind::kMessage || kind == Kind::kLastMessage;
    }
  };

  virtual ~Stream() = default;

  // Never blocks. Calls must not be concurrent.
  virtual PullResult Pull() = 0;

  // The remaining methods deliver the second and later requests of a
  // client-streaming call. After each Pull(), the transport reads a request if
  // IsReadyForRequest(). It pulls again after OnRequest() and OnHalfClose(). A
  // cancelled call may also get OnHalfClose().
  virtual bool IsReadyForRequest() const { return false; }
  virtual void OnRequest(std::string_view /*request*/) {}
  virtual void OnHalfClose() {}
};

// The base class of stream decorators.
class ForwardingStream : public Stream {
 public:
  explicit ForwardingStream(std::unique_ptr<Stream> inner)
      : inner_(std::move(inner)) {}

  PullResult Pull() override { return inner_->Pull(); }
  bool IsReadyForRequest() const override {
    return inner_->IsReadyForRequest();
  }
  void OnRequest(std::string_view request) override {
    inner_->OnRequest(request);
  }
  void OnHalfClose() override { inner_->OnHalfClose(); }

 private:
  std::unique_ptr<Stream> inner_;
};

using StreamOr = absl::StatusOr<std::unique_ptr<Stream>>;

// Returns a stream that sends `message` and ends with OK.
std::unique_ptr<Stream> MakeReplyStream(
    std::string message, std::shared_ptr<void> send_guard = nullptr);

// Returns a stream that ends with `status` and sends no message.
std::unique_ptr<Stream> MakeStatusStream(absl::Status status);

// Returns `*stream`, or a stream that ends with the error.
std::unique_ptr<Stream> UnwrapStream(StreamOr stream);

}  // namespace terrane

#endif  // TERRANE_SERVER_RPC_STREAM_H_
