#include "cli/command_line.h"

#include <unistd.h>

#include <algorithm>
#include <iostream>

#include "CLI/CLI.hpp"
#include "absl/strings/str_format.h"
#include "tensorwire/version.h"

namespace tensorwire::cli {

using MakeCommand = std::unique_ptr<Command>();
MakeCommand MakeInspect, MakeConvert, MakeDescribe, MakeDiff, MakeRequest,
    MakeCheck, MakePack, MakeUnpack, MakeVerify, MakeSplit, MakeJoin,
    MakeCompletion;

namespace {

constexpr std::array kCommands = {MakeInspect, MakeConvert, MakeDescribe,
                                  MakeDiff,    MakeRequest, MakeCheck,
                                  MakePack,    MakeUnpack,  MakeVerify,
                                  MakeSplit,   MakeJoin,    MakeCompletion};

template <typename T>
CLI::Option* Declare(const Flag& flag, T* target, CLI::App& app) {
  return app.add_option(flag.names, *target, flag.help);
}
CLI::Option* Declare(const Flag& flag, bool* target, CLI::App& app) {
  return app.add_flag(flag.names, *target, flag.help);
}
CLI::Option* Declare(const Flag& flag, const Flag::Parser& parse,
                     CLI::App& app) {
  const auto set = [parse, name = flag.names](const std::string& word) {
    if (const absl::Status status = parse(word); !status.ok()) {
      throw CLI::ValidationError(name, std::string(status.message()));
    }
  };
  return app.add_option_function<std::string>(flag.names, set, flag.help);
}

CLI::Option* Declare(const Flag& flag, const Flag::Action& act, CLI::App& app) {
  return app.add_flag_callback(flag.names, act, flag.help);
}

CLI::Option* Declare(const Flag& flag, CLI::App& app) {
  CLI::Option* const option =
      std::visit([&](const auto& target) { return Declare(flag, target, app); },
                 flag.target);
  option->type_name(flag.value_name)->required(flag.rule == Flag::kRequired);
  if (option->nonpositional()) option->allow_extra_args(false);
  if (!flag.needs.empty()) option->needs(flag.needs);
  if (flag.rule == Flag::kCommaList) option->delimiter(',');
  if (flag.rule == Flag::kDepth)
    option->check(CLI::Range(1, 1000).description(""));
  if (flag.rule == Flag::kNonNegative) {
    option->check(CLI::NonNegativeNumber.description(""));
  }
  if (flag.rule == Flag::kSize) {  // "4194304", "4MiB", or "4MB" for 4,000,000.
    option->transform(CLI::AsSizeValue(/*kb_is_1000=*/true).description(""));
  }
  return option;
}

void Declare(Command& command, CLI::App& parent) {
  const Command::Help& help = command.help();
  CLI::App& app =
      *parent.add_subcommand(help.name, help.summary)->group("Commands");
  for (const Flag& flag : command.flags()) Declare(flag, app);
  for (const Flag& flag : command.LimitFlags()) {
    Declare(flag, app)->group("Limits");
  }
  std::string examples = "Examples:";
  for (const std::string& example : help.examples) {
    absl::StrAppendFormat(&examples, "\n  tensorwire %s %s", help.name,
                          example);
  }
  app.footer(examples);
}

int RefuseCommand(const char* name) {
  std::cerr << "tensorwire: unknown command " << Quoted(name)
            << "\nRun with --help for the commands.\n";
  return 2;
}

// The shell turns a pattern without quotes into several paths in a row.
bool MayBeExpandedPattern(const std::vector<std::string>& surplus,
                          const std::vector<const char*>& words) {
  const auto both_exist = [](const char* first, const char* second) {
    return access(first, F_OK) == 0 && access(second, F_OK) == 0;
  };
  return !surplus.empty() && !surplus[0].starts_with('-') &&
         std::adjacent_find(words.begin() + 1, words.end(), both_exist) !=
             words.end();
}

std::string MainFooter(std::span<const std::unique_ptr<Command>> commands) {
  std::string text = "Examples:\n";
  for (const auto& command : commands.first(4)) {
    absl::StrAppendFormat(&text, "  tensorwire %s %s\n", command->help().name,
                          command->help().examples[0]);
  }
  text += "\nFormats (--from, --to):\n";
  for (const FormatInfo& format : AllFormats()) {
    absl::StrAppendFormat(
        &text, "  %-12s %-13s %s\n", std::string(format.name),
        format.extensions.empty() ? "" : std::string(format.extensions[0]),
        std::string(format.summary));
  }
  return text +
         "\nThe file - is standard input or output. Exit status: 0 for "
         "success, 1 if diff,\ncheck or verify finds a problem, and 2 for any "
         "other failure.";
}

}  // namespace

std::vector<std::unique_ptr<Command>> MakeAllCommands() {
  std::vector<std::unique_ptr<Command>> commands;
  commands.reserve(kCommands.size());
  for (MakeCommand* make : kCommands) commands.push_back(make());
  return commands;
}

std::variant<std::unique_ptr<Command>, int> ParseCommandLine(int argc,
                                                             char** argv) {
  CLI::App app("TensorFlow's tensor messages, without TensorFlow.",
               "tensorwire");
  app.set_version_flag(
      "--version",
      absl::StrFormat("tensorwire %d.%d.%d", TENSORWIRE_VERSION_MAJOR,
                      TENSORWIRE_VERSION_MINOR, TENSORWIRE_VERSION_PATCH));
  app.require_subcommand(0, 1);
  app.get_formatter()->column_width(32);
  std::vector<std::unique_ptr<Command>> commands = MakeAllCommands();
  for (const auto& command : commands) Declare(*command, app);
  app.footer(MainFooter(commands));
  std::vector<const char*> words(argv, argv + argc);
  if (argc > 1 && std::string_view(argv[1]) == "help") {
    words.erase(words.begin() + 1);
    if (argc > 2 && std::ranges::none_of(commands, [&](const auto& command) {
          return command->help().name == argv[2];
        })) {
      return RefuseCommand(argv[2]);
    }
    words.push_back("--help");
  }
  try {
    app.parse(static_cast<int>(words.size()), words.data());
  } catch (const CLI::ParseError& error) {
    if (error.get_exit_code() == 0) return app.exit(error);
    if (app.get_subcommands().empty() && argc > 1)
      return RefuseCommand(argv[1]);
    std::cerr << "tensorwire: " << Printable(error.what()) << "\n"
              << (MayBeExpandedPattern(app.remaining(/*recurse=*/true), words)
                      ? "If these are the shards of one dataset, put their "
                        "pattern in quotes, as in 'train-*'.\n"
                      : "Run with --help for the arguments.\n");
    return 2;
  }
  for (auto& command : commands) {
    if (app.got_subcommand(command->help().name)) return std::move(command);
  }
  std::cerr << app.help();
  return 2;
}

}  // namespace tensorwire::cli
