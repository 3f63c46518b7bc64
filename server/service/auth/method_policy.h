#ifndef TERRANE_SERVER_SERVICE_AUTH_METHOD_POLICY_H_
#define TERRANE_SERVER_SERVICE_AUTH_METHOD_POLICY_H_

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "google/protobuf/descriptor.h"

// The authorization columns of the method table.
namespace terrane {

// What a method requires of its client. The admin has every permission.
enum class Permission : uint8_t {
  // kRead and kEdit need a reader's or editor's token for the target world. If
  // the target is not a saved world, they need no token, or any valid token
  // with --require-token.
  kRead,
  kEdit,
  kManage,      // Needs an owner's token for the target world.
  kCreate,      // Needs no token with --allow-create, and else the admin's.
  kAdminister,  // Needs the admin token.
};

struct MethodPolicy {
  const google::protobuf::MethodDescriptor* descriptor;
  Permission permission;
  // The admin may exceed this by the size of a recipe.
  size_t max_request_bytes;
};

// The fields of a request that authorization depends on.
struct RequestTarget {
  // The existing saved world that the request accesses, or empty.
  std::string world_name;
  // If not empty, it replaces the `authorization` header.
  std::string_view token;
  // True for an unsaved world with a pinned fingerprint.
  bool is_immutable = false;
};

// Each entry of the method table selects one of these functions.

inline constexpr auto kNoTarget = [](const auto& /*request*/) {
  return RequestTarget();
};

inline constexpr auto kTargetFromName = [](const auto& request) {
  return RequestTarget{.world_name = request.name()};
};

inline constexpr auto kTargetFromWorldRef = [](const auto& request) {
  const auto& ref = request.world();
  return RequestTarget{
      .world_name = ref.name(),
      .is_immutable = ref.name().empty() && !ref.fingerprint().empty()};
};

inline constexpr auto kTargetFromWatchStart = [](const auto& request) {
  return RequestTarget{.world_name = request.start().world().name(),
                       .token = request.start().token()};
};

}  // namespace terrane

#endif  // TERRANE_SERVER_SERVICE_AUTH_METHOD_POLICY_H_
