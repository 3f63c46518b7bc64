#ifndef TERRANE_CLIENT_CLI_COMMANDS_COMMANDS_H_
#define TERRANE_CLIENT_CLI_COMMANDS_COMMANDS_H_

#include "client/cli/command_group.h"

// Each function registers the commands of one file of this directory.
namespace terrane::cli {

void AddEditCommand(CommandGroup& commands);
void AddExportCommand(CommandGroup& commands);
void AddGetCommand(CommandGroup& commands);
void AddHealthCommand(CommandGroup& commands);
void AddInfoCommand(CommandGroup& commands);
void AddLoadCommand(CommandGroup& commands);
void AddLocateCommand(CommandGroup& commands);
void AddRecipesCommand(CommandGroup& commands);
void AddRenderCommand(CommandGroup& commands);
void AddTokenCommands(CommandGroup& commands);
void AddVerifyCommand(CommandGroup& commands);
void AddWorldCommands(CommandGroup& commands);

}  // namespace terrane::cli

#endif  // TERRANE_CLIENT_CLI_COMMANDS_COMMANDS_H_
