#include "io/dataset/feature_reader.h"

#include <utility>

#include "core/base/errors.h"
#include "core/base/string_building.h"
#include "tensorwire/status.h"

namespace tensorwire::internal {
namespace {

absl::Status DiffersFromSurvey() {
  return absl::AbortedError("the input changed while it was being read");
}

}  // namespace

absl::Status FeatureReader::GrowingColumn::OnElement(const FeatureItem& item) {
  if (!has_kind) return DiffersFromSurvey();
  if (item.token.kind != JsonToken::Kind::kBool)
    return elements.Read(item.token, *cursor);
  JsonToken number = item.token;
  number.kind = JsonToken::Kind::kInteger;
  return elements.Read(number, *cursor);
}

absl::Status FeatureReader::GrowingColumn::OnList(
    int64_t count, std::optional<DType> spelled_kind) {
  const bool is_kindless = !has_kind || spelled_kind == DType::kInvalid;
  values += count;
  if (is_list) {
    ++steps;
    index.AddStep(values, is_kindless);
  } else if (is_kindless) {
    index.AddKindlessRow(row);
  } else {
    index.AddRow(row, count);
  }
  return absl::OkStatus();
}

absl::Status FeatureReader::AddFeature(size_t id, JsonCursor& cursor) {
  if (id >= columns_.size()) return DiffersFromSurvey();
  if (columns_[id] == nullptr) {
    const FeatureSurvey::Feature& feature = survey_.features()[id];
    const DType dtype = feature.census.dtype;
    const bool has_kind = dtype != DType::kInvalid;
    columns_[id] = std::make_unique<GrowingColumn>(GrowingColumn{
        &cursor, feature.form == FeatureForm::kFeatureList, has_kind,
        ElementReader(has_kind ? dtype : DType::kFloat32, /*guessed=*/false)});
    used_.push_back(id);
  }
  GrowingColumn& column = *columns_[id];
  column.cursor = &cursor;
  column.row = rows_;
  column.steps = 0;
  TW_ASSIGN_OR_RETURN(const FeatureForm form,
                      WalkFeature(cursor, item_, column));
  if (form ==
      (column.is_list ? FeatureForm::kFeature : FeatureForm::kFeatureList))
    return DiffersFromSurvey();
  if (column.is_list) {
    column.index.AddRow(rows_, column.steps);
    return absl::OkStatus();
  }
  if (form != FeatureForm::kEitherForm) return absl::OkStatus();
  return bare_empty_ == BareEmpty::kKindless ? column.OnList(0, DType::kInvalid)
                                             : column.OnList(0, std::nullopt);
}

absl::Status FeatureReader::Add(JsonCursor& cursor) {
  TW_RETURN_IF_ERROR(survey_.ForEachMember(
      cursor, [&](size_t id) { return AddFeature(id, cursor); }));
  ++rows_;
  return absl::OkStatus();
}

absl::StatusOr<Table> FeatureReader::TakeTable() {
  Table::Columns table;
  for (const size_t id : std::exchange(used_, {})) {
    const std::unique_ptr<GrowingColumn> column = std::move(columns_[id]);
    TW_ASSIGN_OR_RETURN(Tensor values,
                        std::move(column->elements).Finish({column->values}));
    TW_ASSIGN_OR_RETURN(
        table[survey_.features()[id].name],
        column->index.MakeColumn(std::move(values), rows_, column->is_list,
                                 RowIndex::Form::kInferred));
  }
  return Table::Make(std::move(table), std::exchange(rows_, 0));
}

}  // namespace tensorwire::internal
