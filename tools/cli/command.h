#ifndef TENSORWIRE_CLI_COMMAND_H_
#define TENSORWIRE_CLI_COMMAND_H_

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "cli/flag.h"
#include "cli/progress.h"
#include "nlohmann/json_fwd.hpp"
#include "tensorwire/document.h"
#include "tensorwire/report.h"
#include "tensorwire/threads.h"

namespace tensorwire::cli {

// The answer of a command that ran to its end; its value is the exit status.
enum class Verdict { kYes = 0, kNo = 1 };

// A command is one file in commands/, and one row in command_line.cc.
class Command {
 public:
  struct Help {
    std::string name;
    std::string summary;
    std::vector<std::string> examples;
  };

  explicit Command(Help help);
  virtual ~Command() = default;
  virtual absl::StatusOr<Verdict> Run() = 0;

  const Help& help() const { return help_; }
  const Flags& flags() const { return flags_; }
  Flags LimitFlags();
  // The error's message, and its remedies as flags of this command.
  std::string Explain(const absl::Status& error) const;

 protected:
  void Add(const Flags& flags);

  // Flags that several commands have. They set `read_` and `write_`.
  Flag FromFlag();
  Flag LenientFlag();
  Flag SkipDamagedFlag();
  Flag ThreadsFlag();
  Flag JsonFlag();
  Flag TagsFlag();
  Flags ValueFlags();
  Flag ToFlag();
  Flag EncodingFlag();
  Flag CompressionFlag();

  // ReadDocument, with entries cast to --dtype.
  absl::StatusOr<Document> ReadAsDType(const std::string& path) const;
  // `write_`, with what the flags for reading say of writing too.
  WriteOptions WriteOptionsInFull();
  absl::StatusOr<Verdict> Save(const Document& document,
                               const std::string& path);
  absl::StatusOr<Verdict> Answer(const std::string& path,
                                 const CheckReport& report);

  Progress progress_;
  ReadOptions read_ = {.aliasing = Aliasing::kAlways,
                       .threads = AvailableCores()};
  WriteOptions write_;
  bool json_ = false;

 private:
  Help help_;
  Flags flags_;
};

using Json = nlohmann::ordered_json;
std::string JsonText(const Json& json);

// It waits for an output that does not block, which std::cout would not.
absl::StatusOr<std::unique_ptr<OutputFile>> OpenStandardOutput();
void Warn(const std::string& warning);

// Splits words of the given `form` at their first "=".
absl::StatusOr<std::vector<NamedFile>> SplitAssignments(
    std::span<const std::string> words, const std::string& form = "NAME=FILE");

inline std::string Quoted(std::string_view name) {
  return "'" + Printable(name) + "'";
}

}  // namespace tensorwire::cli

#endif  // TENSORWIRE_CLI_COMMAND_H_
