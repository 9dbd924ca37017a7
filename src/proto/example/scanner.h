#ifndef TENSORWIRE_PROTO_EXAMPLE_SCANNER_H_
#define TENSORWIRE_PROTO_EXAMPLE_SCANNER_H_

#include <cstdint>
#include <deque>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "proto/example/payload.h"
#include "tensorwire/feature.h"
#include "tensorwire/limits.h"

namespace tensorwire::internal {

struct FeatureKey {
  std::string name;
  bool is_list = false;

  // "feature 'x'" or "feature list 'x'".
  std::string Label() const;

  // Features come before feature lists, as in a record.
  friend auto operator<=>(const FeatureKey& a, const FeatureKey& b) {
    return std::tie(a.is_list, a.name) <=> std::tie(b.is_list, b.name);
  }
  friend bool operator==(const FeatureKey&, const FeatureKey&) = default;
};

// Locates the features of one record after another. It reads only the layout
// that protobuf writes; OwnedExample rewrites any other record to that first.
class ExampleScanner {
 public:
  struct Found {
    int id;                // Of its key.
    FeatureValues values;  // Of a feature list, `count` is the number of steps.
    size_t first_step;
  };

  // With a spec, it skips other features. Ids are then in the spec's order.
  // Without one, they are in the order in which keys first appear.
  ExampleScanner(const ExampleSpec* spec, const Limits& limits);
  ExampleScanner(ExampleScanner&&) = default;

  // What it finds borrows from `record`, or else from rewritten().
  absl::Status Scan(std::string_view record);

  // The id of a key, as if a record had it. Only without a spec.
  absl::StatusOr<int> Discover(const FeatureKey& key);

  std::span<const Found> features() const {
    return {found_.data(), feature_count_};
  }
  std::span<const Found> lists() const { return lists_; }
  std::span<const FeatureValues> StepsOf(const Found& list) const {
    return std::span(steps_).subspan(list.first_step, list.values.count);
  }
  const std::shared_ptr<const std::string>& rewritten() const {
    return rewritten_;
  }
  const std::deque<FeatureKey>& keys() const { return keys_; }
  // Whether any record so far had the field of feature lists.
  bool saw_lists() const { return saw_lists_; }
  // Whether any had a field that is no part of an Example.
  bool saw_unknown_fields() const { return saw_unknown_fields_; }
  bool HasFeature(std::string_view name) const {
    return ids_[0].contains(name);
  }

 private:
  static constexpr int kSkipped = -1;
  static constexpr int kRefused = -2;

  // Records mostly have their keys in one order, so each predicts the next.
  struct Slot {
    std::string_view name;
    int next = 0;
    int64_t last_scan = 0;
  };

  int AddKey(std::string_view name, bool is_list);
  int LookUp(std::string_view name, bool is_list);
  bool ScanUsualLayout(std::string_view record);
  bool ScanFeatures(std::string_view entries);
  bool ScanLists(std::string_view entries);

  bool discovers_;
  bool reads_lists_;
  Limits limits_;
  std::deque<FeatureKey> keys_;
  int64_t key_bytes_ = 0;
  std::vector<Slot> slots_;
  int first_id_ = 0;
  std::array<absl::flat_hash_map<std::string_view, int>, 2>
      ids_;  // By is_list.
  int64_t scans_ = 0;
  bool saw_lists_ = false;
  bool saw_unknown_fields_ = false;
  std::vector<Found> found_;  // With room for every key.
  size_t feature_count_ = 0;
  std::vector<Found> lists_;
  std::vector<FeatureValues> steps_;
  std::shared_ptr<const std::string> rewritten_;
};

// Whether a message is an Example or a SequenceExample, and no other by chance:
// some feature has a kind, and nothing else is there.
bool LooksLikeExample(std::string_view message);
// Whether it is an Example in which no feature has a kind. Many other messages
// have the same bytes.
bool IsBlankExample(std::string_view message);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_PROTO_EXAMPLE_SCANNER_H_
