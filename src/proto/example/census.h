#ifndef TENSORWIRE_PROTO_EXAMPLE_CENSUS_H_
#define TENSORWIRE_PROTO_EXAMPLE_CENSUS_H_

// What a whole dataset holds, in memory that does not grow with its rows.

#include <algorithm>
#include <cstdint>
#include <limits>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "proto/example/flat_column.h"
#include "proto/example/scanner.h"

namespace tensorwire::internal {

template <typename T>
struct Bounds {
  void Add(T value) {
    least = std::min(least, value);
    most = std::max(most, value);
  }
  void Add(const Bounds& other) {
    least = std::min(least, other.least);
    most = std::max(most, other.most);
  }
  bool empty() const { return most < least; }

  T least = std::numeric_limits<T>::has_infinity
                ? std::numeric_limits<T>::infinity()
                : std::numeric_limits<T>::max();
  T most = -least - (std::numeric_limits<T>::has_infinity ? 0 : 1);
};

struct FeatureCensus {
  DType dtype = DType::kInvalid;  // While no list has had a kind.
  int64_t present = 0;            // In how many rows.
  Bounds<int64_t> length = {};    // Of a row's values, or of a step's.
  Bounds<int64_t> steps = {};
  Bounds<int64_t> integers = {};  // Or the sizes of strings.
  Bounds<double> floats = {};
  int64_t nan_count = 0;
};

struct Census {
  // Counts the rows of a batch. Fails if a feature changes between numbers and
  // strings, or between integers and floats. Lists without values give way to
  // any kind that comes with values. Unless `reads_values`, it finds only kinds
  // and lengths.
  absl::Status Add(int64_t batch_rows, std::span<const FlatColumn> columns,
                   bool reads_values = false);

  // The column is dense if every row has the same number of values, and
  // otherwise ragged.
  FeatureSpec SpecOf(const FeatureKey& key) const;
  ExampleSpec spec() const;
  std::string NameOf(const FeatureKey& key) const;

  int64_t rows = 0;
  bool has_lists = false;  // Whether its records are SequenceExamples.
  std::map<FeatureKey, FeatureCensus> features = {};
};

// Takes the census of serialized Examples, without making columns of them.
class ExampleCounter {
 public:
  // Without `reads_values`, it finds only kinds and lengths.
  ExampleCounter(bool reads_values, const Limits& limits)
      : reads_values_(reads_values), scanner_(nullptr, limits) {}

  // What a faulty record has beside its fault is still counted.
  absl::Status Add(std::string_view record);
  // Adds all that `other` has counted.
  absl::Status Add(const ExampleCounter& other);
  Census census() const;

 private:
  absl::Status AddValues(int id, const FeatureValues& values);

  bool reads_values_;
  ExampleScanner scanner_;
  std::vector<FeatureCensus> features_;  // By the scanner's ids.
  std::vector<int64_t> decoded_;
  int64_t records_ = 0;
  bool others_saw_lists_ = false;
};

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_PROTO_EXAMPLE_CENSUS_H_
