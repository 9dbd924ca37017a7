#ifndef TENSORWIRE_CLI_COMMANDS_H_
#define TENSORWIRE_CLI_COMMANDS_H_

// The commands, and the arguments that main.cc parses for them.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "tensorwire/compare.h"
#include "tensorwire/document.h"

namespace tensorwire::cli {

// Each command reads the members that it declares flags for.
struct Arguments {
  std::string input;
  std::string second_input;
  std::string output;
  std::vector<std::string> named_files;  // NAME=FILE
  std::vector<std::string> metadata;     // KEY=VALUE
  ReadOptions read = {.aliasing = Aliasing::kAlways};
  WriteOptions write;
  bool json = false;
  std::string describe_as = "description";
  Tolerance tolerance;
  std::string model_name;
  std::optional<int64_t> model_version;
  std::string signature;
  std::vector<std::string> output_filter;
  bool warmup = false;
  bool append = false;
  bool flat = false;
  int axis = 0;
  int64_t chunk = 0;
  std::optional<int64_t> max_bytes;
};

// The answer of a command that ran to its end; its value is the exit status.
enum class Verdict { kYes = 0, kNo = 1 };

using Command = absl::StatusOr<Verdict>(const Arguments&);
Command Inspect, Convert, Describe, Diff, Request, Check, Pack, Unpack, Verify,
    Split, Join;

}  // namespace tensorwire::cli

#endif  // TENSORWIRE_CLI_COMMANDS_H_
