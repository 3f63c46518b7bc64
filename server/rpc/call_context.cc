#include "server/rpc/call_context.h"

#include "absl/hash/hash.h"
#include "server/base/account.h"

namespace terrane {

void CallContext::UpdateAccount() {
  if (is_admin()) {
    set_account(Account::ForAdmin(peer_.connection));
  } else if (principal_.is_world_scoped()) {
    set_account(Account::ForToken(absl::HashOf(principal_.world_id),
                                  absl::HashOf(principal_.token_id),
                                  peer_.connection));
  } else {
    set_account(Account::ForAddress(peer_.address, peer_.connection));
  }
}

}  // namespace terrane
