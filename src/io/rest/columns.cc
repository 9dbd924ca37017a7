#include "io/rest/columns.h"

#include "core/base/errors.h"

namespace tensorwire::internal {
namespace {

std::pair<DType, ListLayout> LayoutOfSpec(const ValueSpec& spec) {
  if (const auto* dense = std::get_if<TensorSpec>(&spec))
    return {dense->dtype, {dense->shape}};
  const RaggedSpec ragged =
      std::get<TypeSpec>(spec).AsRagged().value_or(RaggedSpec{DType::kInvalid});
  return {ragged.dtype,
          {ragged.shape, ragged.ragged_rank, ragged.splits_dtype}};
}

}  // namespace

std::string RestColumns::Label(const std::string& name) const {
  return name.empty() ? Cat("the ", role_) : Cat(role_, " ", Quote(name));
}

absl::Status RestColumns::Read(const std::string& name, const ValueSpec& spec,
                               int64_t row, const JsonToken& first,
                               JsonCursor& cursor) {
  auto column = columns_.find(name);
  if (column == columns_.end()) {
    const auto [dtype, layout] = LayoutOfSpec(spec);
    if (!DTypeFromNumber(static_cast<int32_t>(dtype)).ok())
      return Invalid(Label(name), " is ", spec, ", which JSON cannot hold");
    column =
        columns_.emplace(name, Column{{{dtype, /*guessed=*/false}, layout}})
            .first;
    if (form_ == RestForm::kRows) column->second.lists.OpenRows();
  }
  const int64_t due = column->second.rows++;
  if (due < row) return Invalid(Label(name), " is missing in row ", due);
  if (due > row) return Invalid(Label(name), " is given twice");
  const absl::Status status = column->second.lists.Read(first, cursor);
  return status.ok() ? status : Annotate(status, Label(name));
}

absl::Status RestColumns::Close(int64_t rows) {
  for (auto& [name, column] : columns_) {
    if (column.rows < rows)
      return Invalid(Label(name), " is missing in row ", column.rows);
    if (form_ == RestForm::kRows) column.lists.CloseRows();
  }
  return absl::OkStatus();
}

absl::StatusOr<Value> RestColumns::Take(const std::string& name,
                                        const ValueSpec& spec) {
  ListReader& lists = columns_.at(name).lists;
  const auto [dtype, layout] = LayoutOfSpec(spec);
  lists.layout() = layout;
  const bool is_open = dtype == DType::kInvalid;
  if (!is_open && layout.ragged_rank == 0)
    TW_RETURN_IF_ERROR(Annotate(lists.unevenness(), Label(name)));
  TW_ASSIGN_OR_RETURN(Value value,
                      Annotate(std::move(lists).Finish(), Label(name)));
  if (is_open || AreCompatible(spec, SpecOf(value))) return value;
  return Invalid(Label(name), " is ", SpecOf(value), ", but must be ", spec);
}

}  // namespace tensorwire::internal
