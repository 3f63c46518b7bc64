#include "server/transport/calls/retry_info.h"

#include "common/format.h"
#include "google/protobuf/any.pb.h"
#include "google/protobuf/duration.pb.h"
#include "google/protobuf/unknown_field_set.h"
#include "server/rpc/error_text.h"

// The google.rpc messages are written by field number. Generated classes would
// conflict with those of a program that links googleapis.
namespace terrane {
namespace {

std::string SerializeFields(const google::protobuf::UnknownFieldSet& fields) {
  std::string bytes;
  fields.SerializeToString(&bytes);
  return bytes;
}

}  // namespace

std::string SerializeRetryInfo(std::chrono::milliseconds delay) {
  constexpr int kRetryDelayField = 1;
  google::protobuf::Duration duration;
  duration.set_seconds(delay.count() / 1000);
  duration.set_nanos(delay.count() % 1000 * 1'000'000);
  google::protobuf::UnknownFieldSet retry_info;
  retry_info.AddLengthDelimited(kRetryDelayField, duration.SerializeAsString());
  return SerializeFields(retry_info);
}

std::string FormatRetryInfoJson(std::chrono::milliseconds delay) {
  return Format(R"({{"retryDelay":"{}.{:03}s"}})", delay.count() / 1000,
                delay.count() % 1000);
}

std::string SerializeStatusDetails(const absl::Status& error,
                                   std::chrono::milliseconds delay) {
  constexpr int kCodeField = 1;
  constexpr int kMessageField = 2;
  constexpr int kDetailsField = 3;
  google::protobuf::Any detail;
  detail.set_type_url(Format("type.googleapis.com/{}", kRetryInfoType));
  detail.set_value(SerializeRetryInfo(delay));
  google::protobuf::UnknownFieldSet status;
  status.AddVarint(kCodeField, error.raw_code());
  status.AddLengthDelimited(kMessageField, TruncateErrorMessage(error));
  status.AddLengthDelimited(kDetailsField, detail.SerializeAsString());
  return SerializeFields(status);
}

}  // namespace terrane
