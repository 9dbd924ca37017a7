#ifndef TENSORWIRE_CLI_COMMAND_LINE_H_
#define TENSORWIRE_CLI_COMMAND_LINE_H_

#include <memory>
#include <variant>
#include <vector>

#include "cli/command.h"

namespace tensorwire::cli {

// The command to run, with its flags set; or the exit status, once help or an
// error is printed.
std::variant<std::unique_ptr<Command>, int> ParseCommandLine(int argc,
                                                             char** argv);

std::vector<std::unique_ptr<Command>> MakeAllCommands();

}  // namespace tensorwire::cli

#endif  // TENSORWIRE_CLI_COMMAND_LINE_H_
