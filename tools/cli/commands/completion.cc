#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "cli/command.h"
#include "cli/command_line.h"

namespace tensorwire::cli {
namespace {

// Empty unless the flag takes one of a few words.
std::string ChoicesOf(const Flag& flag) {
  std::vector<std::string> words;
  if (flag.value_name == "FORMAT") {
    for (const FormatInfo& format : AllFormats())
      words.emplace_back(format.name);
  } else if (flag.value_name == "DTYPE") {
    for (const DTypeInfo& dtype : AllDTypes()) words.emplace_back(dtype.name);
  } else if (!flag.value_name.empty() &&
             absl::ascii_islower(flag.value_name[0])) {
    words = absl::StrSplit(flag.value_name, '|');
  }
  return absl::StrJoin(words, " ");
}

std::string CompletionScript() {
  std::string names = "help";
  std::string cases;
  for (const auto& command : MakeAllCommands()) {
    const std::string& name = command->help().name;
    absl::StrAppend(&names, " ", name);
    std::string all = "--help";
    for (const Flags& flags : {command->flags(), command->LimitFlags()}) {
      for (const Flag& flag : flags) {
        const std::string choices = ChoicesOf(flag);
        const bool is_positional = !flag.names.starts_with('-');
        for (const auto spelling : absl::StrSplit(flag.names, ',')) {
          if (!is_positional) absl::StrAppend(&all, " ", spelling);
          if (!choices.empty())
            absl::StrAppend(&cases, "    ", name, ",",
                            is_positional ? name : std::string(spelling),
                            ",*) words='", choices, "' ;;\n");
        }
      }
    }
    absl::StrAppend(&cases, "    ", name, ",*,-*) words='", all, "' ;;\n");
  }
  return absl::StrCat(
      "[[ -z ${ZSH_VERSION:-} ]] || { autoload -U bashcompinit && "
      "bashcompinit; }\n"
      "_tensorwire() {\n"
      "  local word=${COMP_WORDS[COMP_CWORD]} words=\n"
      "  case ${COMP_WORDS[1]},${COMP_WORDS[COMP_CWORD - 1]},$word in\n",
      cases,
      "  esac\n"
      "  [[ $COMP_CWORD != 1 && ${COMP_WORDS[1]} != help ]] || words='",
      names,
      "'\n"
      "  COMPREPLY=($(compgen -W \"$words\" -- \"$word\"))\n"
      "}\n"
      "complete -o default -F _tensorwire tensorwire\n");
}

class CompletionCommand final : public Command {
 public:
  CompletionCommand()
      : Command({"completion",
                 "Print a script that completes commands and flags",
                 {"bash > "
                  "~/.local/share/bash-completion/completions/tensorwire"}}) {
    Flag shell =
        Choice<bool>("SHELL", &is_known_shell_, {{"bash", true}, {"zsh", true}},
                     "Your shell; source the script from its start-up file");
    shell.rule = Flag::kRequired;
    Add({shell});
  }

  absl::StatusOr<Verdict> Run() override {
    TW_ASSIGN_OR_RETURN(const auto out, OpenStandardOutput());
    TW_RETURN_IF_ERROR(out->Write(CompletionScript()));
    TW_RETURN_IF_ERROR(out->Commit());
    return Verdict::kYes;
  }

 private:
  bool is_known_shell_ = false;  // One script serves both.
};

}  // namespace

std::unique_ptr<Command> MakeCompletion() {
  return std::make_unique<CompletionCommand>();
}

}  // namespace tensorwire::cli
