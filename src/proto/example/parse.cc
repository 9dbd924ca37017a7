#include "core/base/errors.h"
#include "proto/example/census.h"
#include "proto/example/feature_rules.h"
#include "proto/composite/components.h"
#include "proto/example/columns.h"
#include "tensorwire/example.h"

namespace tensorwire {
namespace internal {
namespace {

// The sparse value with an entry for each of a ragged one's.
absl::StatusOr<Composite> SparseOfRows(Tensor values,
                                       std::span<const Tensor> splits) {
  const int64_t rank = std::ssize(splits) + 1;
  TW_ASSIGN_OR_RETURN(
      Buffer indices,
      Buffer::Uninitialized(DType::kInt64, {values.shape().dim(0), rank}));
  int64_t* out = indices.view().As<int64_t>()->data();
  const std::span<const int64_t> outer = *splits.front().view().As<int64_t>();
  const std::span<const int64_t> inner = *splits.back().view().As<int64_t>();
  DimVector dims(rank, 0);
  dims[0] = std::ssize(outer) - 1;
  for (int64_t row = 0; row < dims[0]; ++row) {
    const int64_t length = outer[row + 1] - outer[row];
    dims[1] = std::max(dims[1], length);
    for (int64_t item = 0; item < length; ++item) {
      const int64_t count =
          rank == 2 ? 1
                    : inner[outer[row] + item + 1] - inner[outer[row] + item];
      dims.back() = std::max(dims.back(), count);
      for (int64_t i = 0; i < count; ++i) {
        *out++ = row;
        *out++ = item;
        if (rank == 3) *out++ = i;
      }
    }
  }
  TW_ASSIGN_OR_RETURN(Tensor positions, std::move(indices).Freeze());
  return Composite::Sparse(std::move(positions), std::move(values), dims);
}

absl::StatusOr<Value> FinishFixed(RawColumn& column, const ColumnShape& shape,
                                  const FeatureSpec& spec, FillBudget& budget,
                                  const std::shared_ptr<const void>& owner) {
  DimVector dims = ToVector(ItemDims(spec));
  if (!IsPadded(spec, shape.is_list)) {
    dims.insert(dims.begin(), shape.rows);
    return column.TakeValues(dims, owner);
  }
  const int64_t item_size = *CountElements(dims);
  dims.insert(dims.begin(), column.count / item_size);
  TW_ASSIGN_OR_RETURN(
      Tensor splits,
      column.TakeRowSplits(shape.rows, shape.is_list ? 1 : item_size));
  TW_ASSIGN_OR_RETURN(const Tensor items, column.TakeValues(dims, owner));
  TW_ASSIGN_OR_RETURN(const Composite ragged,
                      Composite::Ragged(items, {std::move(splits)}));
  DenseOptions options = {.limits = budget.left()};
  if (spec.default_value)
    options.padding = Tensor::Borrow(*spec.default_value->view().Reshape({}));
  TW_ASSIGN_OR_RETURN(Tensor padded, ragged.ToDense(options));
  TW_RETURN_IF_ERROR(budget.TakeTensor(padded.dtype(), padded.shape(),
                                       items.view().size_bytes()));
  return padded;
}

template <typename ForEachRecord>
absl::StatusOr<NamedValues> ParseEach(int64_t count,
                                      const ExampleOptions& options,
                                      std::shared_ptr<const void> owner,
                                      ForEachRecord record_at) {
  if (options.spec) TW_RETURN_IF_ERROR(CheckExampleSpec(*options.spec));
  return CatchOutOfMemory([&]() -> absl::StatusOr<NamedValues> {
    ColumnGatherer gatherer({options.spec ? &*options.spec : nullptr,
                             options.aliasing != Aliasing::kNever, count,
                             options.limits});
    for (int64_t number = 0; number < count; ++number) {
      if (const absl::Status status = gatherer.Add(record_at(number));
          !status.ok()) {
        return Annotate(status, Cat("record ", number));
      }
    }
    return FinishColumns(gatherer, std::move(owner));
  });
}

}  // namespace

absl::StatusOr<Value> FinishColumn(
    RawColumn& column, const ColumnShape& shape, FillBudget& budget,
    const std::shared_ptr<const void>& owner_of_records) {
  const FeatureSpec spec =
      shape.spec != nullptr
          ? *shape.spec
          : InferredSpec(column.dtype, shape.is_list
                                           ? std::nullopt
                                           : column.UniformLength(shape.rows));
  if (spec.kind == FeatureSpec::Kind::kFixed)
    return FinishFixed(column, shape, spec, budget, owner_of_records);
  // Each new key would otherwise cost as much as there are records.
  const int64_t absent =
      shape.spec != nullptr
          ? 0
          : shape.rows - column.rows.size() /
                             static_cast<int64_t>(sizeof(RawColumn::Row));
  TW_RETURN_IF_ERROR(budget.Take(absent, sizeof(int64_t), [] {
    return "the empty rows of missing features";
  }));
  std::vector<Tensor> splits(shape.is_list ? 2 : 1);
  TW_ASSIGN_OR_RETURN(splits[0], column.TakeRowSplits(shape.rows));
  if (shape.is_list) {
    TW_ASSIGN_OR_RETURN(splits[1], column.TakeStepSplits());
  }
  TW_ASSIGN_OR_RETURN(Tensor values,
                      column.TakeValues({column.count}, owner_of_records));
  return spec.kind == FeatureSpec::Kind::kRagged
             ? Composite::Ragged(std::move(values), std::move(splits))
             : SparseOfRows(std::move(values), splits);
}

absl::StatusOr<NamedValues> FinishColumns(
    ColumnGatherer& gatherer, std::shared_ptr<const void> owner_of_records) {
  if (!gatherer.owners().empty()) {
    auto owners = std::make_shared<std::vector<std::shared_ptr<const void>>>(
        gatherer.owners().begin(), gatherer.owners().end());
    owners->push_back(std::move(owner_of_records));
    owner_of_records = std::move(owners);
  }
  std::vector<std::string> names = ColumnNames(gatherer.keys());
  NamedValues columns;
  for (size_t id = 0; id < names.size(); ++id) {
    const FeatureKey& key = gatherer.keys()[id];
    absl::StatusOr<Value> column = FinishColumn(
        gatherer.column(id), {gatherer.rows(), key.is_list, gatherer.spec(id)},
        gatherer.budget(), owner_of_records);
    if (!column.ok()) return Annotate(column.status(), key.Label());
    if (!columns.try_emplace(std::move(names[id]), *std::move(column)).second) {
      return Invalid(key.Label(), " would have the name of another column");
    }
  }
  return columns;
}

}  // namespace internal

absl::StatusOr<NamedValues> ParseExamples(
    std::span<const std::string_view> records, const ExampleOptions& options) {
  return internal::ParseEach(std::ssize(records), options, nullptr,
                             [&](int64_t number) { return records[number]; });
}

absl::StatusOr<NamedValues> ParseExamples(const Tensor& records,
                                          const ExampleOptions& options) {
  if (records.dtype() != DType::kString)
    return internal::Invalid("records are strings, not ", records.spec());
  return internal::ParseEach(records.view().num_elements(), options,
                             records.owner(), [&](int64_t number) {
                               return internal::Load<std::string_view>(
                                   internal::AddressAt(records, number));
                             });
}

}  // namespace tensorwire
