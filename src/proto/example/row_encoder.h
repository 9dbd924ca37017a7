#ifndef TENSORWIRE_PROTO_EXAMPLE_ROW_ENCODER_H_
#define TENSORWIRE_PROTO_EXAMPLE_ROW_ENCODER_H_

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "proto/example/flat_column.h"
#include "tensorwire/tensor.h"

namespace tensorwire::internal {

class ColumnEncoder;

// Writes the rows of a table as Examples. Throws std::bad_alloc.
class RowEncoder {
 public:
  // As FlattenTable and CastToExampleKinds leave them.
  explicit RowEncoder(std::vector<FlatColumn> columns);
  RowEncoder(const RowEncoder&) = delete;
  RowEncoder& operator=(const RowEncoder&) = delete;
  ~RowEncoder();

  // The rows from `begin` up to `end`, as string[end - begin].
  absl::StatusOr<Tensor> Encode(int64_t begin, int64_t end);

 private:
  std::vector<FlatColumn> columns_;
  std::vector<ColumnEncoder> features_;
  std::vector<ColumnEncoder> lists_;
};

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_PROTO_EXAMPLE_ROW_ENCODER_H_
