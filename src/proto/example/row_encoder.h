#ifndef TENSORWIRE_PROTO_EXAMPLE_ROW_ENCODER_H_
#define TENSORWIRE_PROTO_EXAMPLE_ROW_ENCODER_H_

#include <cstdint>
#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "tensorwire/tensor.h"

namespace tensorwire::internal {

// Every tensor is contiguous and aligned, and splits are valid and of int64.
struct FlatColumn {
  std::string key;
  Tensor values;                    // Of float32, int64 or string.
  std::vector<Tensor> splits = {};  // None, one, or two for a feature list.
  int64_t item_size =
      1;  // Values for each item that splits count, or each row.
};

// The rows from `begin` up to `end` as string[end - begin] of records.
// `columns` are in the order of their keys. Throws std::bad_alloc.
absl::StatusOr<Tensor> EncodeRows(std::span<const FlatColumn> columns,
                                  int64_t begin, int64_t end);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_PROTO_EXAMPLE_ROW_ENCODER_H_
