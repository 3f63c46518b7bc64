#include <chrono>
#include <iostream>
#include <string>

#include "client/cli/commands/commands.h"
#include "client/cli/flags.h"
#include "client/cpp/client.h"
#include "common/status_macros.h"

namespace terrane::cli {
namespace {

struct HealthFlags {
  void Declare(CLI::App& app) {
    AddAddressFlag(app, "server", address, "The server to call");
  }

  std::string address = kDefaultAddress;
};

absl::Status RunHealth(const HealthFlags& flags) {
  constexpr std::chrono::seconds kTimeout(3);
  TERRANE_RETURN_IF_ERROR(
      client::Client::Connect(flags.address).CheckHealth(kTimeout));
  std::cout << "serving\n";
  return absl::OkStatus();
}

}  // namespace

void AddHealthCommand(CommandGroup& commands) {
  commands.AddCommand("health", "Exit 0 if a server is serving", RunHealth);
}

}  // namespace terrane::cli
