#ifndef TERRANE_SERVER_MAIN_SERVE_H_
#define TERRANE_SERVER_MAIN_SERVE_H_

#include "client/cli/command_group.h"

namespace terrane {

void AddServeCommand(cli::CommandGroup& commands);

}  // namespace terrane

#endif  // TERRANE_SERVER_MAIN_SERVE_H_
