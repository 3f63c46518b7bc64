#ifndef TERRANE_TESTS_SUPPORT_FAKE_REQUESTER_H_
#define TERRANE_TESTS_SUPPORT_FAKE_REQUESTER_H_

#include <memory>

#include "absl/status/status.h"
#include "server/base/account.h"
#include "server/base/requester.h"

namespace terrane {

struct FakeRequester final : Requester {
  explicit FakeRequester(const Account& account) { set_account(account); }
  using Requester::RequestStop;
  void OnEvicted(const absl::Status& status) override { eviction = status; }

  absl::Status eviction;
};

inline std::shared_ptr<FakeRequester> MakeRequester(const Account& account) {
  return std::make_shared<FakeRequester>(account);
}

}  // namespace terrane

#endif  // TERRANE_TESTS_SUPPORT_FAKE_REQUESTER_H_
