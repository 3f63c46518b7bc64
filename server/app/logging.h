#ifndef TERRANE_SERVER_APP_LOGGING_H_
#define TERRANE_SERVER_APP_LOGGING_H_

namespace terrane {

// Sends the logs of the server, gRPC and protobuf to stderr, as text or as one
// JSON object per line. Call it once, before any server starts.
void StartLogging(bool json);

}  // namespace terrane

#endif  // TERRANE_SERVER_APP_LOGGING_H_
