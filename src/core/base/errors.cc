#include "core/base/errors.h"

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "absl/strings/cord.h"
#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"

namespace tensorwire {
namespace {

// A line for each remedy: its kind, and each escaped choice after a tab.
constexpr absl::string_view kRemediesUrl = "tensorwire/remedies";

std::string RemediesPayload(const absl::Status& status) {
  return std::string(status.GetPayload(kRemediesUrl).value_or(absl::Cord()));
}

}  // namespace

absl::Status Annotate(const absl::Status& status, std::string_view where) {
  if (status.ok() || where.empty()) return status;
  absl::Status annotated(status.code(),
                         internal::Cat(where, ": ", status.message()));
  status.ForEachPayload([&](absl::string_view url, const absl::Cord& payload) {
    annotated.SetPayload(url, payload);
  });
  return annotated;
}

std::vector<Remedy> RemediesOf(const absl::Status& status) {
  std::vector<Remedy> remedies;
  for (const absl::string_view line :
       absl::StrSplit(RemediesPayload(status), '\n')) {
    std::vector<std::string> words = absl::StrSplit(line, '\t');
    int kind = 0;
    if (!absl::SimpleAtoi(words[0], &kind)) continue;
    words.erase(words.begin());
    for (std::string& word : words) absl::CUnescape(std::string(word), &word);
    remedies.push_back({static_cast<Remedy::Kind>(kind), std::move(words)});
  }
  return remedies;
}

namespace internal {

absl::Status Advise(absl::Status status, Remedy::Kind kind,
                    std::vector<std::string> choices) {
  std::string payload = Cat(RemediesPayload(status), static_cast<int>(kind));
  for (const std::string& choice : choices) {
    payload += "\t" + absl::CEscape(choice);
  }
  const Remedy remedy = {kind, std::move(choices)};
  if (std::ranges::count(RemediesOf(status), remedy) == 0) {
    status.SetPayload(kRemediesUrl, absl::Cord(ToAbsl(payload += "\n")));
  }
  return status;
}

absl::Status OverLimit(std::string_view what, std::string_view limit_name,
                       int64_t limit) {
  return Advise(absl::ResourceExhaustedError(Cat(what, ", over the limit of ",
                                                 limit, " (", limit_name, ")")),
                Remedy::Kind::kRaiseLimit, {std::string(limit_name)});
}

absl::Status ErrnoError(std::string_view action) {
  const int error = errno;
  return {absl::ErrnoToStatusCode(error),
          Cat("cannot ", action, ": ", std::generic_category().message(error))};
}

bool Faults::Check(const absl::Status& status, std::string_view where) {
  if (status.ok()) return true;
  for (const absl::string_view line : absl::StrSplit(status.message(), '\n')) {
    lines_.push_back(Cat(where, where.empty() ? "" : ": ", line));
  }
  std::ranges::move(RemediesOf(status), std::back_inserter(remedies_));
  return false;
}

absl::Status Faults::status() const {
  if (lines_.empty()) return absl::OkStatus();
  absl::Status all = Invalid(absl::StrJoin(lines_, "\n"));
  for (const auto& [kind, choices] : remedies_) {
    all = Advise(std::move(all), kind, choices);
  }
  return all;
}

}  // namespace internal
}  // namespace tensorwire
