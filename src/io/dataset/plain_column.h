#ifndef TENSORWIRE_IO_DATASET_PLAIN_COLUMN_H_
#define TENSORWIRE_IO_DATASET_PLAIN_COLUMN_H_

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "core/tensor/tensor_builder.h"
#include "io/dataset/feature_survey.h"
#include "io/json/plain_number.h"
#include "proto/example/row_index.h"
#include "tensorwire/table.h"

namespace tensorwire::internal {

// Surveys and reads the values of one key at once, before the key's type is
// known: they are kept as int64, float64 or strings. Throws std::bad_alloc.
class PlainColumn {
 public:
  PlainColumn(std::string_view name, bool is_wanted)
      : seen_{std::string(name), is_wanted} {}

  // Reads the value of a later row, as the functions of plain_text.h do. After
  // a failure the column is of no use.
  const char* Read(const char* at, int64_t row, std::string& scratch);
  // After the last row. False if the values have no type in common.
  bool Finish();

  // What a FeatureSurvey of these rows alone finds. Complete after Finish.
  const FeatureSurvey::Feature& seen() const { return seen_; }
  // False if every value was null.
  bool has_rows() const { return singles_ > 0 || !index_.empty(); }
  // Numbers are cast to `dtype`, unless that is kInvalid.
  absl::StatusOr<Column> Take(int64_t rows, DType dtype) &&;

 private:
  const char* ReadElement(const char* at, std::string& scratch);
  const char* ReadNumber(const char* at);
  const char* ReadUnusualElement(const char* at, std::string& scratch);
  const char* ReadList(const char* at, int64_t row, std::string& scratch);
  const char* ReadElements(const char* at, int64_t& count,
                           std::string& scratch);
  void AppendInteger(int64_t integer);
  void AppendReal(double real);
  void NoteWideInteger(int64_t integer);
  void TurnIntegersToReals();
  void AddRow(int64_t row, int64_t length);
  void IndexSingles();
  int64_t value_count() const { return numbers_.size() / 8 + strings_.count(); }

  FeatureSurvey::Feature seen_;
  GrowingBytes numbers_;  // Doubles once there is a float, and int64 before.
  TensorBuilder strings_{DType::kString};
  // While each row has had one value, this counts them and `index_` is empty.
  int64_t singles_ = 0;
  RowIndex index_;
  bool has_flat_rows_ = false;
};

// Whether a column of which `seen` is known gives, as `whole`'s dtype and form,
// exactly what FeatureReader would read.
bool IsPlainlyTyped(const FeatureSurvey::Feature& seen,
                    const FeatureSurvey::Feature& whole);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_IO_DATASET_PLAIN_COLUMN_H_
