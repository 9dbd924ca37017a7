#include <array>
#include <string>
#include <utility>

#include "core/base/errors.h"
#include "core/tensor/layout.h"
#include "proto/composite/components.h"
#include "proto/example/row_encoder.h"
#include "tensorwire/example.h"

namespace tensorwire {
namespace internal {
namespace {

// A batch of one.
absl::StatusOr<Value> AsOnlyRow(const Value& value) {
  if (const auto* dense = std::get_if<Tensor>(&value)) {
    DimVector dims = ToVector(dense->shape().dims());
    dims.insert(dims.begin(), 1);
    TW_ASSIGN_OR_RETURN(TensorView row, dense->view().Broadcast(dims));
    return Tensor(std::move(row), dense->owner());
  }
  TW_ASSIGN_OR_RETURN(RaggedParts parts, std::get<Composite>(value).AsRagged());
  if (parts.row_splits.empty()) return AsOnlyRow(parts.values);
  const Tensor& steps = parts.row_splits[0];
  TW_ASSIGN_OR_RETURN(
      Tensor outer,
      MakeIndices(std::array<int64_t, 2>{0, steps.shape().dim(0) - 1}, {2},
                  steps.dtype()));
  parts.row_splits.insert(parts.row_splits.begin(), std::move(outer));
  return Composite::Ragged(std::move(parts.values),
                           std::move(parts.row_splits));
}

}  // namespace
}  // namespace internal

absl::StatusOr<Tensor> EncodeExamples(const Table& table,
                                      const EncodeExamplesOptions& options) {
  return internal::CatchOutOfMemory([&]() -> absl::StatusOr<Tensor> {
    TW_ASSIGN_OR_RETURN(auto columns, internal::FlattenTable(table));
    TW_RETURN_IF_ERROR(internal::CastToExampleKinds(
        columns, [&](const internal::FeatureKey& key) {
          if (options.on_note) options.on_note(internal::RoundingNote(key));
        }));
    return internal::RowEncoder(std::move(columns)).Encode(0, table.rows());
  });
}

absl::StatusOr<Tensor> EncodeExamples(const NamedValues& columns,
                                      const EncodeExamplesOptions& options) {
  TW_ASSIGN_OR_RETURN(const Table table,
                      Table::Make({columns.begin(), columns.end()}));
  return EncodeExamples(table, options);
}

absl::StatusOr<std::string> EncodeExample(const NamedValues& row) {
  Table::Columns columns;
  for (const auto& [name, value] : row) {
    TW_ASSIGN_OR_RETURN(columns[name], Annotate(internal::AsOnlyRow(value),
                                                internal::Quote(name)));
  }
  TW_ASSIGN_OR_RETURN(const Table table, Table::Make(std::move(columns), 1));
  TW_ASSIGN_OR_RETURN(const Tensor records, EncodeExamples(table));
  return std::string(*records.view().At<std::string_view>({0}));
}

}  // namespace tensorwire
