#ifndef TENSORWIRE_CLI_COMMAND_LINE_H_
#define TENSORWIRE_CLI_COMMAND_LINE_H_

#include <variant>

#include "cli/commands.h"

namespace tensorwire::cli {

// The command to run; or the exit status, once help or an error is printed.
std::variant<Command*, int> ParseCommandLine(int argc, char** argv,
                                             Arguments& arguments);

}  // namespace tensorwire::cli

#endif  // TENSORWIRE_CLI_COMMAND_LINE_H_
