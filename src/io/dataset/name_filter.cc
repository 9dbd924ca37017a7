#include "io/dataset/name_filter.h"

#include <fnmatch.h>

#include <algorithm>
#include <utility>

#include "core/base/errors.h"
#include "core/base/string_building.h"
#include "proto/example/feature_rules.h"
#include "tensorwire/status.h"

namespace tensorwire::internal {

bool MatchesPattern(const std::string& name, const std::string& pattern) {
  return name.find(pattern) != std::string::npos ||
         fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
}

bool MatchesAny(const std::string& name, const NamePatterns& patterns) {
  return patterns.empty() ||
         std::ranges::any_of(patterns, [&](const std::string& pattern) {
           return MatchesPattern(name, pattern);
         });
}

absl::Status OfferNames(const absl::Status& error,
                        std::vector<std::string> names) {
  constexpr size_t kMostChoices = 20;
  absl::Status listed(error.code(),
                      Cat(error.message(), "; it has ", QuoteAll(names)));
  if (names.empty()) return listed;
  names.resize(std::min(names.size(), kMostChoices));
  return Advise(listed, Remedy::Kind::kChooseEntry, std::move(names));
}

absl::Status NoEntryNamed(const std::string& name) {
  return absl::NotFoundError("no entry " + Quote(name));
}

absl::Status NoEntryMatches(const std::string& pattern) {
  return absl::NotFoundError("no entry matches " + Quote(pattern));
}

bool FeatureFilter::Keeps(const FeatureKey& key) {
  constexpr size_t kMostOthers = 1000;
  // A list is called "feature_lists/x" only beside a feature x, so that name
  // needs both.
  const bool has_name =
      !name_ || *name_ == key.name || *name_ == Cat(kListPrefix, key.name);
  const auto matches = [&](const std::string& pattern) {
    return MatchesPattern(ColumnName(key, pattern.starts_with(kListPrefix)),
                          pattern);
  };
  const bool keeps = has_name && (patterns_.empty() ||
                                  std::ranges::any_of(patterns_, matches));
  if (keeps) std::erase_if(unmatched_, matches);
  kept_any_ |= keeps;
  if ((!kept_any_ || !unmatched_.empty()) && others_.size() < kMostOthers)
    others_.insert(key.name);
  return keeps;
}

absl::Status FeatureFilter::CheckKeptAny() const {
  if (keeps_all() || (kept_any_ && unmatched_.empty())) return absl::OkStatus();
  return OfferNames(name_ && !kept_any_ ? NoEntryNamed(*name_)
                                        : NoEntryMatches(unmatched_[0]),
                    {others_.begin(), others_.end()});
}

}  // namespace tensorwire::internal
