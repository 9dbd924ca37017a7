#ifndef TENSORWIRE_CLI_FLAG_H_
#define TENSORWIRE_CLI_FLAG_H_

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_join.h"

namespace tensorwire::cli {

// A flag, or without dashes a positional argument. It borrows its target.
struct Flag {
  using Parser = std::function<absl::Status(const std::string&)>;
  using Action = std::function<void()>;  // Of a flag without a value.
  enum Rule { kNone, kRequired, kNonNegative, kSize, kDepth, kCommaList };

  std::string names;
  std::variant<bool*, int*, int64_t*, double*, std::string*,
               std::optional<int64_t>*, std::optional<std::string>*,
               std::vector<std::string>*, Parser, Action>
      target;
  std::string help;
  std::string value_name = {};
  Rule rule = kNone;
  std::string needs = {};  // A flag that was declared before.
};

using Flags = std::vector<Flag>;

inline Flag Positional(std::string name, std::string* target,
                       std::string help) {
  return {std::move(name), target, std::move(help), "", Flag::kRequired};
}

template <typename T, typename Target>
Flag Choice(std::string names, Target* target,
            const std::map<std::string, T>& choices, std::string help) {
  const std::string words = absl::StrJoin(
      choices, "|", [](std::string* out, auto& one) { *out += one.first; });
  const auto parse = [=](const std::string& word) {
    if (!choices.contains(word)) {
      return absl::InvalidArgumentError(word + " is not one of " + words);
    }
    *target = choices.at(word);
    return absl::OkStatus();
  };
  return {std::move(names), parse, std::move(help), words};
}

}  // namespace tensorwire::cli

#endif  // TENSORWIRE_CLI_FLAG_H_
