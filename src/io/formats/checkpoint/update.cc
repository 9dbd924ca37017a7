// Replacing some variables of a checkpoint.

#include <filesystem>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "core/base/errors.h"
#include "io/document/entries.h"
#include "io/formats/checkpoint/checkpoint.h"
#include "io/formats/checkpoint/variables.h"
#include "tensorwire/compare.h"
#include "tensorwire/variables.h"

namespace tensorwire {
namespace internal {
namespace {

std::map<std::string, Entry*> VariablesBy(Names names, Values& values) {
  std::map<std::string, Entry*> found;
  for (Entry& entry : values.entries) {
    if (names == Names::kVariables) {
      found[entry.name] = &entry;
      continue;
    }
    std::vector<std::string> keys = entry.copies;
    keys.push_back(KeyInBundle(entry));
    for (const std::string& key : keys) {
      found[key] = &entry;
      if (key.ends_with(kVariableSuffix))
        found.emplace(key.substr(0, key.size() - kVariableSuffix.size()),
                      &entry);
    }
  }
  return found;
}

// A copy is known by its name and its value. Of two variables that share both,
// nothing tells which copy is whose.
absl::Status CheckCopiesAreCertain(const Entry& entry, const Tensor& old_value,
                                   const Values& values) {
  const auto own_name = [](const Entry& one) {
    return one.variable.substr(0, one.variable.find(kClashMark));
  };
  if (!entry.variable.empty() && own_name(entry) == entry.variable)
    return absl::OkStatus();
  for (const Entry& other : values.entries) {
    if (&other == &entry || (entry.copies.empty() && other.copies.empty()) ||
        other.spec != entry.spec || own_name(other) != own_name(entry))
      continue;
    TW_ASSIGN_OR_RETURN(const Tensor value, LoadDense(other, "a checkpoint"));
    if (!FindDifference(value, old_value))
      return Invalid("it has the name and the value of ", Quote(other.name),
                     ", so their copies cannot be told apart");
  }
  return absl::OkStatus();
}

absl::Status CheckReplacement(const Entry& entry, const Tensor& value,
                              const Values& values) {
  TW_ASSIGN_OR_RETURN(const Tensor old_value, LoadDense(entry, "a checkpoint"));
  if (value.spec() != old_value.spec())
    return Invalid("the variable is ", old_value.spec(),
                   ", but the new value is ", value.spec());
  return CheckCopiesAreCertain(entry, old_value, values);
}

absl::Status Replace(const std::map<std::string, Tensor>& changes, Names names,
                     Values& values) {
  const std::map<std::string, Entry*> by_name = VariablesBy(names, values);
  std::map<Entry*, Tensor> replacements;
  for (const auto& [name, value] : changes) {
    const auto found = by_name.find(name);
    if (found == by_name.end()) {
      std::vector<std::string> known;
      for (const auto& [other, entry] : by_name) {
        if (!other.ends_with(kVariableSuffix)) known.push_back(other);
      }
      return OfferNames(NoEntryNamed(name), std::move(known));
    }
    TW_RETURN_IF_ERROR(
        Annotate(CheckReplacement(*found->second, value, values), Quote(name)));
    const auto [earlier, is_new] = replacements.emplace(found->second, value);
    if (!is_new && FindDifference(earlier->second, value))
      return Invalid(Quote(name),
                     ": another key gives this variable another value");
  }
  for (const auto& [entry, value] : replacements)
    entry->load = Entry::Of(entry->name, value).load;
  return absl::OkStatus();
}

absl::Status UpdateSource(Source source,
                          const std::map<std::string, Tensor>& changes,
                          const UpdateOptions& options) {
  const std::filesystem::path located = source.path();
  const bool is_model = source.is_folder();
  if (is_model) {
    absl::StatusOr<Source> index =
        source.OpenSibling("variables/variables.index");
    if (absl::IsNotFound(index.status()))
      return Invalid("it is not a checkpoint or a model with variables");
    TW_ASSIGN_OR_RETURN(source, std::move(index));
  } else if (PrefixOfIndex(source.path()) == source.path()) {
    return Invalid("it is not a checkpoint or a model's folder");
  }
  TW_ASSIGN_OR_RETURN(Values values,
                      ReadCheckpoint(source, {.limits = options.limits,
                                              .names = Names::kVariables}));
  TW_RETURN_IF_ERROR(Replace(changes, options.names, values));
  if (changes.empty()) return absl::OkStatus();
  TW_RETURN_IF_ERROR(
      WriteCheckpoint(values, source.path(),
                      {.limits = options.limits, .output = options.output}));
  if (std::error_code ignored; is_model)
    std::filesystem::remove(located / "fingerprint.pb", ignored);
  return absl::OkStatus();
}

}  // namespace
}  // namespace internal

absl::Status UpdateVariables(const std::string& path,
                             const std::map<std::string, Tensor>& values,
                             const UpdateOptions& options) {
  return internal::CatchOutOfMemory([&]() -> absl::Status {
    TW_ASSIGN_OR_RETURN(internal::Source source, internal::Source::Open(path));
    return Annotate(internal::UpdateSource(std::move(source), values, options),
                    Printable(path));
  });
}

}  // namespace tensorwire
