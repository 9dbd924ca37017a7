// A table that comes as a stream of batches.

#ifndef TENSORWIRE_IO_DATASET_BATCH_READER_H_
#define TENSORWIRE_IO_DATASET_BATCH_READER_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "io/dataset/table_spool.h"
#include "io/records/reading.h"
#include "proto/example/census.h"
#include "tensorwire/dtype.h"
#include "tensorwire/table.h"

namespace tensorwire::internal {

using NextTable = absl::StatusOr<std::optional<Table>>;

// A batch has only the columns that its rows have, and each is dense or ragged
// as those rows allow. An error names its file. Throws std::bad_alloc.
class BatchReader {
 public:
  virtual ~BatchReader() = default;

  // Empty at the end.
  NextTable Next();
  // What all the batches hold. Call it before Next, which still gives them
  // all: a source that can be read only once goes through a spool.
  absl::StatusOr<Census> Survey();
  // Uses up the batches that remain, to make whole columns of them.
  virtual absl::StatusOr<std::unique_ptr<TableSpool>> SpoolAll();
  // Of the records or lines that were read so far.
  virtual RecordSizes sizes() const { return {}; }

  // Of a row of the last batch, such as "a.jsonl: line 3". Empty if the source
  // has no better place than the row's number.
  virtual std::string PlaceOf(int64_t /*row*/) const { return {}; }
  // The names of the columns that come first. Others follow in name order.
  virtual std::vector<std::string> column_order() const { return {}; }
  // The features of a survey, in that order.
  std::vector<FeatureKey> KeysInOrder(const Census& census) const;

 protected:
  virtual NextTable ReadBatch() = 0;
  // Empty if the source cannot be read twice.
  virtual absl::StatusOr<std::optional<Census>> SurveyAhead() {
    return std::nullopt;
  }
  // Adds the remaining batches to `spool`, from which Next then takes them.
  absl::Status ContinueFrom(std::unique_ptr<TableSpool> spool);

 private:
  std::unique_ptr<TableSpool> spool_;
};

template <typename Use>
absl::Status ForEachBatch(BatchReader& reader, Use use) {
  while (true) {
    TW_ASSIGN_OR_RETURN(const std::optional<Table> batch, reader.Next());
    if (!batch) return absl::OkStatus();
    TW_RETURN_IF_ERROR(use(*batch));
  }
}

// For a batch that does not fit the survey.
inline absl::Status InputChanged() {
  return absl::AbortedError("the input changed while it was being read");
}

// Reads all the batches.
absl::Status CountBatches(BatchReader& reader, bool reads_values,
                          Census& census);

// Whether a reader that has gathered rows from `bytes` of input should give
// them out. This keeps time linear and memory flat, however wide or sparse the
// table is.
bool IsBatchFull(int64_t rows, int64_t columns, int64_t bytes);

// Batches that a caller makes. A feature keeps its kind throughout. Lists
// without values take the kind that the feature has in other batches.
std::unique_ptr<BatchReader> GivenBatches(
    std::function<NextTable()> next,
    std::vector<std::string> column_order = {});
std::unique_ptr<BatchReader> OneBatch(Table table);

// As CastEntries. `among_others` says that the column is one of several.
absl::StatusOr<Column> CastColumn(const Column& column, DType dtype,
                                  bool among_others);
inline bool IsCastTo(DType dtype, DType from, bool among_others) {
  return !among_others || GetDTypeInfo(dtype).kind != DTypeKind::kFloat ||
         GetDTypeInfo(from).kind == DTypeKind::kFloat;
}
std::unique_ptr<BatchReader> CastBatches(std::shared_ptr<BatchReader> source,
                                         DType dtype);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_IO_DATASET_BATCH_READER_H_
