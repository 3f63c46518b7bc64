#include "server/service/watch/watch_response_builder.h"

#include <google/protobuf/io/coded_stream.h>

#include <utility>

#include "terrane/v1/watch_messages.pb.h"

namespace terrane {
namespace {

// These return a field's tag, which is one byte for field numbers below 16.
constexpr char MakeVarintTag(int number) {
  return static_cast<char>(number << 3);
}
constexpr char MakeMessageTag(int number) {
  return static_cast<char>((number << 3) | 2);
}

}  // namespace

bool WatchResponseBuilder::HasCapacity(size_t size) const {
  return (empty() && first_always_fits_) ||
         bytes_.size() + size + kOverheadBytes <= max_bytes_;
}

void WatchResponseBuilder::AppendVarint(uint64_t value) {
  uint8_t buffer[10];
  const uint8_t* end =
      google::protobuf::io::CodedOutputStream::WriteVarint64ToArray(value,
                                                                    buffer);
  bytes_.append(reinterpret_cast<const char*>(buffer), end - buffer);
}

bool WatchResponseBuilder::AddField(int number, std::string_view message) {
  if (!HasCapacity(message.size())) return false;
  bytes_ += MakeMessageTag(number);
  AppendVarint(message.size());
  bytes_ += message;
  return true;
}

bool WatchResponseBuilder::AddPatch(std::string_view patch) {
  return AddField(v1::WatchResponse::kPatchesFieldNumber, patch);
}

bool WatchResponseBuilder::AddUnload(Point chunk) {
  v1::ChunkPosition position;
  position.set_x(static_cast<int32_t>(chunk.x));
  position.set_y(static_cast<int32_t>(chunk.y));
  return AddField(v1::WatchResponse::kUnloadFieldNumber,
                  position.SerializeAsString());
}

bool WatchResponseBuilder::AddChunk(std::string_view serialized) {
  if (!HasCapacity(serialized.size())) return false;
  // `serialized` is already one length-delimited field, so only its tag is
  // replaced.
  bytes_ += MakeMessageTag(v1::WatchResponse::kChunksFieldNumber);
  bytes_ += serialized.substr(1);
  return true;
}

bool WatchResponseBuilder::AddCompleteLook(uint32_t look_id) {
  // In a non-empty response, kOverheadBytes has reserved space for this field.
  if (empty() && !HasCapacity(0)) return false;
  bytes_ += MakeVarintTag(v1::WatchResponse::kCompleteLookFieldNumber);
  AppendVarint(look_id);
  has_complete_look_ = true;
  return true;
}

std::string WatchResponseBuilder::Finish(uint64_t sequence) && {
  bytes_ += MakeVarintTag(v1::WatchResponse::kSequenceFieldNumber);
  AppendVarint(sequence);
  return std::move(bytes_);
}

}  // namespace terrane
