#ifndef TENSORWIRE_IO_DATASET_TABLE_SPOOL_H_
#define TENSORWIRE_IO_DATASET_TABLE_SPOOL_H_

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "io/file/spool.h"
#include "proto/example/census.h"
#include "proto/example/flat_column.h"
#include "tensorwire/table.h"

namespace tensorwire::internal {

// Keeps the batches of a table out of memory. They can be read again in turn,
// or one whole column at a time. Throws std::bad_alloc.
class TableSpool {
 public:
  // `before` counts rows that were passed on without being kept. LoadColumn
  // needs all the rows.
  explicit TableSpool(Census before = {}) : census_(std::move(before)) {}

  absl::Status Add(const Table& batch);
  // For a reader that takes the census itself, and sets it after the last
  // batch. Numbers are then cast to its dtypes.
  absl::Status AddUncounted(const Table& batch);
  void SetCensus(Census census);
  const Census& census() const { return census_; }
  int64_t size() const { return spool_.size(); }

  // The batches in the order in which they were added; empty after the last.
  // Each column has the dtype of the census.
  absl::StatusOr<std::optional<Table>> NextBatch();
  absl::StatusOr<Column> LoadColumn(const FeatureKey& key) const;

 private:
  struct Piece;
  class ColumnBuilder;
  struct Batch {
    int64_t rows;
    int64_t end;  // Of its pieces in the spool.
  };

  absl::Status AddPiece(const FlatColumn& column, int64_t first_row);
  absl::StatusOr<Piece> ReadPiece(int64_t offset) const;

  Spool spool_;
  Census census_;
  // Each piece has the offset of its column's piece before, so that memory
  // does not grow with columns times batches.
  struct Chain {
    int64_t id;
    int64_t last = -1;
  };
  std::map<FeatureKey, Chain> chains_;
  std::vector<const FeatureKey*> keys_;  // By id.
  std::vector<Batch> batches_;
  size_t batches_read_ = 0;
  int64_t offset_read_ = 0;
};

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_IO_DATASET_TABLE_SPOOL_H_
