// Choosing entries and features by name.

#ifndef TENSORWIRE_IO_DATASET_NAME_FILTER_H_
#define TENSORWIRE_IO_DATASET_NAME_FILTER_H_

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "proto/example/scanner.h"

namespace tensorwire::internal {

// Whether the name fits a shell's pattern, or else contains it.
bool MatchesPattern(const std::string& name, const std::string& pattern);

using NamePatterns = std::vector<std::string>;
// Without patterns, every name matches.
bool MatchesAny(const std::string& name, const NamePatterns& patterns);

// `error`, followed by the names that there are to choose from.
absl::Status OfferNames(const absl::Status& error,
                        std::vector<std::string> names);
absl::Status NoEntryNamed(const std::string& name);
absl::Status NoEntryMatches(const std::string& pattern);

// ReadOptions::name and ReadOptions::match, for features that turn up one by
// one in a stream.
class FeatureFilter {
 public:
  FeatureFilter() = default;
  FeatureFilter(std::optional<std::string> name, NamePatterns patterns)
      : name_(std::move(name)),
        patterns_(std::move(patterns)),
        unmatched_(patterns_) {}

  bool keeps_all() const { return !name_ && patterns_.empty(); }
  bool Keeps(const FeatureKey& key);
  // At the end of the stream: fails if the name or a pattern kept nothing.
  absl::Status CheckKeptAny() const;

 private:
  std::optional<std::string> name_;
  NamePatterns patterns_;
  NamePatterns unmatched_;
  bool kept_any_ = false;
  std::set<std::string> others_;
};

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_IO_DATASET_NAME_FILTER_H_
