#ifndef TENSORWIRE_IO_DATASET_FEATURE_READER_H_
#define TENSORWIRE_IO_DATASET_FEATURE_READER_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "absl/status/statusor.h"
#include "io/dataset/feature_survey.h"
#include "io/dataset/json_feature.h"
#include "io/json/cursor.h"
#include "io/json/element_reader.h"
#include "proto/example/row_index.h"
#include "tensorwire/table.h"

namespace tensorwire::internal {

// Reads JSON objects as the rows of a table. It borrows a survey of the same
// objects, which has been finished. Throws std::bad_alloc.
class FeatureReader {
 public:
  // What "[]" is: an empty list of its column's kind, or a feature of no kind.
  enum class BareEmpty { kTyped, kKindless };

  explicit FeatureReader(FeatureSurvey& survey,
                         BareEmpty bare_empty = BareEmpty::kTyped)
      : survey_(survey),
        bare_empty_(bare_empty),
        columns_(survey.features().size()) {}

  // Takes one object from the cursor.
  absl::Status Add(JsonCursor& cursor);
  int64_t rows() const { return rows_; }
  int64_t column_count() const { return std::ssize(used_); }
  // The rows since the last call, with the columns that they have.
  absl::StatusOr<Table> TakeTable();

 private:
  // The visitor of WalkFeature.
  struct GrowingColumn {
    absl::Status OnElement(const FeatureItem& item);
    absl::Status OnList(int64_t count, std::optional<DType> spelled_kind);

    JsonCursor* cursor;
    bool is_list;
    bool has_kind;
    ElementReader elements;
    RowIndex index = {};
    int64_t row = 0;
    int64_t values = 0;
    int64_t steps = 0;  // Of the row.
  };

  absl::Status AddFeature(size_t id, JsonCursor& cursor);

  FeatureSurvey& survey_;
  BareEmpty bare_empty_;
  std::vector<std::unique_ptr<GrowingColumn>> columns_;  // By id.
  std::vector<size_t> used_;
  int64_t rows_ = 0;
  FeatureItem item_;
};

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_IO_DATASET_FEATURE_READER_H_
