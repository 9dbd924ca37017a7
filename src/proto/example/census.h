#ifndef TENSORWIRE_PROTO_EXAMPLE_CENSUS_H_
#define TENSORWIRE_PROTO_EXAMPLE_CENSUS_H_

#include <cstdint>
#include <limits>
#include <string_view>
#include <vector>

#include "proto/example/scanner.h"

namespace tensorwire::internal {

template <typename T>
struct Bounds {
  void Add(T value) {
    least = std::min(least, value);
    most = std::max(most, value);
  }
  bool empty() const { return most < least; }

  T least = std::numeric_limits<T>::has_infinity
                ? std::numeric_limits<T>::infinity()
                : std::numeric_limits<T>::max();
  T most = -least - (std::numeric_limits<T>::has_infinity ? 0 : 1);
};

// What a stream of Examples holds, in memory that does not grow with it.
class ExampleCensus {
 public:
  struct Feature {
    DType dtype = DType::kInvalid;
    int64_t present = 0;          // In how many records.
    Bounds<int64_t> length = {};  // Of a record's values, or of a step's.
    Bounds<int64_t> steps = {};
    Bounds<int64_t> integers = {};  // Or the sizes of strings.
    Bounds<float> floats = {};
    int64_t nan_count = 0;
  };

  // Without `reads_values`, it finds only kinds and lengths.
  ExampleCensus(bool reads_values, const Limits& limits)
      : reads_values_(reads_values), scanner_(nullptr, limits) {}

  absl::Status Add(std::string_view record);

  int64_t records() const { return records_; }
  bool saw_lists() const { return scanner_.saw_lists(); }
  // These go by id.
  const std::deque<FeatureKey>& keys() const { return scanner_.keys(); }
  const Feature& feature(size_t id) const { return features_[id]; }
  // Dense if every record has the same number of values, and otherwise ragged.
  FeatureSpec SpecOf(size_t id) const;

  ExampleSpec spec() const;

 private:
  absl::Status AddValues(int id, const FeatureValues& values);

  bool reads_values_;
  ExampleScanner scanner_;
  std::vector<Feature> features_;
  std::vector<int64_t> decoded_;
  int64_t records_ = 0;
};

// The spec of a column without a given one, if its rows have `uniform_length`.
FeatureSpec InferredSpec(DType dtype, std::optional<int64_t> uniform_length);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_PROTO_EXAMPLE_CENSUS_H_
