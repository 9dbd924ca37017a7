// Words the library's remedies as flags.

#include <algorithm>

#include "absl/strings/str_replace.h"
#include "cli/command.h"
#include "tensorwire/remedy.h"

namespace tensorwire::cli {
namespace {

struct Advice {
  std::string flag;  // Empty if it holds in every command.
  std::string text;
  // For a command that lacks the flag; empty if nothing else helps.
  std::string detour = {};
};

Advice AdviceFor(const Remedy& remedy) {
  const auto ask = [](const std::string& flag, const std::string& what) {
    return Advice{flag, what + " with " + flag,
                  what + " first, with tensorwire convert " + flag};
  };
  const std::string choices = Printable(absl::StrJoin(remedy.choices, " or "));
  using enum Remedy::Kind;
  switch (remedy.kind) {
    case kRaiseLimit:
      return {"", "to allow it, raise --" +
                      absl::StrReplaceAll(choices, {{"_", "-"}})};
    case kLenient:
      return ask("--lenient", "read it anyway");
    case kDropUnknownFields:
      return {"--lenient", "drop unknown fields with --lenient"};
    case kChooseEntry:
      return ask("--name", "choose an entry");
    case kChooseRecord:
      return ask("--index", "choose a record");
    case kChooseTags:
      return {"--tags", "choose one with --tags"};
    case kSetType:
      return {"--type",
              "try --type " + absl::StrJoin(remedy.choices, " or --type ")};
    case kSetInputFormat:
      return {"--from", "try --from " + choices};
    case kSetOutputFormat:
      return {"--to",
              "name it with --to: " + absl::StrJoin(remedy.choices, ", ")};
    case kCast:
      return {"", "tensorwire convert --dtype casts to another dtype"};
    case kFlatKeys:
      return {"--flat", "give components under their raw keys, with --flat"};
    case kSetDType:
      return {
          "--dtype", "say which it is with --dtype " + choices,
          "say which it is first, with tensorwire convert --dtype " + choices};
    case kSkipDamaged:
      return {"--skip-damaged", "--skip-damaged skips the damaged records",
              "tensorwire convert --skip-damaged saves the intact records"};
    case kReadValues:
      return {"--values", "--values reads them"};
    case kMatch:
      return {"--match",
              "choose some with --match PATTERN, or all with --match '*'"};
    case kAssembleChunks:
      return {"", "use join to put them together"};
  }
  return {};
}

}  // namespace

std::string Command::Explain(const absl::Status& error) const {
  std::string text(error.message());
  for (const Remedy& remedy : RemediesOf(error)) {
    const Advice advice = AdviceFor(remedy);
    const bool possible =
        advice.flag.empty() ||
        std::ranges::count(flags_, advice.flag, &Flag::names) > 0;
    const std::string& line = possible ? advice.text : advice.detour;
    if (!line.empty()) text += "\n" + line;
  }
  return text;
}

}  // namespace tensorwire::cli
