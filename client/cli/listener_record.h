#ifndef TERRANE_CLIENT_CLI_LISTENER_RECORD_H_
#define TERRANE_CLIENT_CLI_LISTENER_RECORD_H_

#include <filesystem>
#include <optional>
#include <string>

namespace terrane::cli {

// Shows commands that a gRPC address belongs to the server of a data directory,
// so that they send its admin token to no other listener. The record is a file
// that the server keeps locked, so it ends with the process, even in a crash.
class ListenerRecord {
 public:
  // `address` is HOST:PORT as bound. Records nothing if the file cannot be
  // created, as in a read-only directory.
  ListenerRecord(const std::filesystem::path& data_directory,
                 const std::string& address);
  ListenerRecord(const ListenerRecord&) = delete;
  ~ListenerRecord();

  // If the loopback `address` reaches a running server of `data_directory`,
  // returns it, with "localhost" replaced by the address that the server has
  // bound.
  static std::optional<std::string> Verify(
      const std::filesystem::path& data_directory, const std::string& address);

 private:
  std::filesystem::path file_;
  int descriptor_;
};

}  // namespace terrane::cli

#endif  // TERRANE_CLIENT_CLI_LISTENER_RECORD_H_
