#ifndef TENSORWIRE_PROTO_EXAMPLE_FLAT_COLUMN_H_
#define TENSORWIRE_PROTO_EXAMPLE_FLAT_COLUMN_H_

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "proto/example/scanner.h"
#include "tensorwire/table.h"

namespace tensorwire::internal {

// A column as a feature or a feature list, in a layout that loops can trust:
// every tensor is contiguous and aligned, splits are int64, and masks have the
// right size. A "list" is the values of one row, or of one step.
struct FlatColumn {
  static absl::StatusOr<FlatColumn> Of(std::string_view name,
                                       const Column& column);

  bool Has(int64_t row) const {
    return !present || At<uint8_t>(*present, row) != 0;
  }
  bool IsKindless(int64_t list) const {
    return kindless && At<uint8_t>(*kindless, list) != 0;
  }
  // These two also take the position after the last.
  int64_t FirstList(int64_t row) const {
    return key.is_list ? At<int64_t>(splits[0], row) : row;
  }
  int64_t FirstValue(int64_t list) const {
    return item_size *
           (splits.empty() ? list : At<int64_t>(splits.back(), list));
  }
  const std::byte* ValueAt(int64_t position) const {
    return values.view().data() + position * GetDTypeInfo(values.dtype()).size;
  }
  // The values from `first` up to `end`, as a vector.
  absl::StatusOr<Tensor> ValuesBetween(int64_t first, int64_t end) const;

  // A vector for a feature, and a ragged value for a feature list.
  absl::StatusOr<Value> Row(int64_t row) const;

  // False if no list says what its kind is. The dtype then means nothing.
  bool HasKind() const;

  FeatureKey key;
  int64_t rows = 0;
  Tensor values;
  std::vector<Tensor> splits = {};  // None, one, or two for a feature list.
  // Values for each item that the splits count, or else for each row.
  int64_t item_size = 1;
  std::optional<Tensor> present = {};
  std::optional<Tensor> kindless = {};

 private:
  template <typename T>
  static T At(const Tensor& vector, int64_t position) {
    return reinterpret_cast<const T*>(vector.view().data())[position];
  }
};

// A contiguous bool[size], or an error that calls the mask `name`.
absl::StatusOr<std::optional<Tensor>> PlainMask(
    std::string_view name, const std::optional<Tensor>& mask, int64_t size);

// Fails unless the masks fit the value.
absl::Status CheckMasks(const Column& column);

// In the order of their keys, with the feature lists last.
absl::StatusOr<std::vector<FlatColumn>> FlattenTable(const Table& table);

// What an Example holds it as: float32, int64, or else `dtype` itself.
DType ExampleKindOf(DType dtype);

// Called once for each column whose numbers were rounded.
using OnRounding = std::function<void(const FeatureKey&)>;

std::string RoundingNote(const FeatureKey& key);

// Casts the values to float32, int64 or string. A fraction may be rounded, but
// a number that would move by 1 or more is refused.
absl::Status CastToExampleKinds(std::vector<FlatColumn>& columns,
                                const OnRounding& on_rounding);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_PROTO_EXAMPLE_FLAT_COLUMN_H_
