// Inputs that are made up from a signature.

#include <algorithm>
#include <array>

#include "core/base/errors.h"
#include "core/tensor/fill_budget.h"
#include "core/tensor/layout.h"
#include "proto/composite/components.h"
#include "proto/example/columns.h"
#include "proto/example/feature_rules.h"
#include "proto/serving/fields.h"
#include "tensorwire/batch.h"
#include "tensorwire/example.h"

namespace tensorwire {
namespace internal {
namespace {

class ZeroMaker {
 public:
  ZeroMaker(int64_t batch_size, const Limits& limits)
      : batch_size_(batch_size), budget_(limits) {}

  absl::StatusOr<Value> Make(const Parameter& input) {
    if (const auto* dense = std::get_if<TensorSpec>(&input.spec)) {
      const DimVector dims = DimsFor(dense->shape, 1);
      return input.examples ? Examples(*input.examples, dims)
                            : Zeros(dense->dtype, dims);
    }
    const auto& spec = std::get<TypeSpec>(input.spec);
    if (const auto ragged = spec.AsRagged(); ragged.ok())
      return Ragged(*ragged);
    if (const auto sparse = spec.AsSparse(); sparse.ok())
      return Sparse(*sparse);
    return Invalid("cannot make up a value of ", spec);
  }

 private:
  DimVector DimsFor(const PartialShape& shape, int open_rank) const {
    DimVector dims(shape.has_rank() ? shape.rank() : open_rank);
    for (int axis = 0; axis < std::ssize(dims); ++axis) {
      dims[axis] = shape.dim(axis) != kUnknownDim ? shape.dim(axis)
                   : axis == 0                    ? batch_size_
                                                  : 1;
    }
    return dims;
  }

  absl::StatusOr<Tensor> Zeros(DType dtype, Dims dims) {
    TW_RETURN_IF_ERROR(budget_.TakeTensor(dtype, dims, 0));
    TW_ASSIGN_OR_RETURN(Buffer zeros, Buffer::Zeros(dtype, dims));
    return std::move(zeros).Freeze();
  }

  // Zeros, but that the rows start with 0, step, 2 * step and so on.
  absl::StatusOr<Tensor> Steps(Dims dims, int64_t step, DType dtype) {
    TW_RETURN_IF_ERROR(budget_.TakeTensor(DType::kInt64, dims, 0));
    std::vector<int64_t> numbers(*CountElements(dims));
    for (int64_t i = 0; i < dims[0]; ++i)
      numbers[i * (std::ssize(numbers) / dims[0])] = i * step;
    return MakeIndices(numbers, dims, dtype);
  }

  absl::StatusOr<Value> Ragged(const RaggedSpec& spec) {
    DimVector dims = DimsFor(spec.shape, spec.ragged_rank + 1);
    TW_RETURN_IF_ERROR(
        CountBytes(DType::kInt64, Dims(dims).first(spec.ragged_rank + 1))
            .status());
    std::vector<Tensor> splits;
    for (int level = 0; level < spec.ragged_rank; ++level) {
      TW_ASSIGN_OR_RETURN(
          splits.emplace_back(),
          Steps({dims[level] + 1}, dims[level + 1], spec.splits_dtype));
      dims[level + 1] *= dims[level];
    }
    TW_ASSIGN_OR_RETURN(
        Tensor values, Zeros(spec.dtype, Dims(dims).subspan(spec.ragged_rank)));
    if (splits.empty()) return values;
    return Composite::Ragged(std::move(values), std::move(splits));
  }

  // One value at the start of each row.
  absl::StatusOr<Value> Sparse(const SparseSpec& spec) {
    const DimVector dims = DimsFor(spec.shape, 2);
    const int64_t count =
        dims.empty() || std::ranges::count(dims, 0) > 0 ? 0 : dims[0];
    TW_ASSIGN_OR_RETURN(Tensor indices,
                        Steps({count, std::ssize(dims)}, 1, DType::kInt64));
    TW_ASSIGN_OR_RETURN(Tensor values, Zeros(spec.dtype, {count}));
    return Composite::Sparse(std::move(indices), std::move(values), dims);
  }

  // Every feature has one item, and every feature list one step.
  absl::StatusOr<Tensor> Examples(const ExampleSpec& spec, Dims dims) {
    std::vector<std::string> halves;
    for (const bool is_list : {false, true}) {
      NamedValues row;
      for (const auto& [name, feature] :
           is_list ? spec.feature_lists : spec.features) {
        TW_ASSIGN_OR_RETURN(const int64_t count,
                            CountElements(ItemDims(feature)));
        TW_ASSIGN_OR_RETURN(const Tensor values, Zeros(feature.dtype, {count}));
        TW_ASSIGN_OR_RETURN(const Tensor step,
                            MakeIndices(std::array<int64_t, 2>{0, count}, {2}));
        TW_ASSIGN_OR_RETURN(row[name], is_list
                                           ? Composite::Ragged(values, {step})
                                           : absl::StatusOr<Value>(values));
      }
      TW_ASSIGN_OR_RETURN(halves.emplace_back(),
                          row.empty() ? "" : EncodeExample(row));
    }
    const std::string record = halves[0] + halves[1];
    TW_ASSIGN_OR_RETURN(const int64_t count, CountElements(dims));
    TW_RETURN_IF_ERROR(budget_.Take(count, std::ssize(record) + 16,
                                    [] { return "the Examples"; }));
    return Tensor::CopyOf(std::vector<std::string_view>(count, record), dims);
  }

  int64_t batch_size_;
  FillBudget budget_;
};

absl::StatusOr<Value> RepeatToBatch(const Value& given, int64_t batch_size,
                                    const Limits& limits) {
  const int64_t rows = CountRows(given).value_or(batch_size);
  if (rows == batch_size) return given;
  if (rows != 1)
    return Invalid("it has ", rows, " rows, but the batch has ", batch_size);
  int64_t bytes = sizeof(Value);
  for (const Tensor& part : Flatten(given)) bytes += Summarize(part).bytes;
  TW_RETURN_IF_ERROR(FillBudget(limits).Take(
      batch_size, bytes, [] { return "the repeated rows"; }));
  return Concat(std::vector(batch_size, given));
}

}  // namespace
}  // namespace internal

absl::StatusOr<NamedTensors> FillInputs(const Signature& signature,
                                        const NamedTensors& given,
                                        std::optional<int64_t> batch_size,
                                        const Limits& limits) {
  if (batch_size.value_or(1) < 1)
    return internal::Invalid("a batch cannot have ", *batch_size, " rows");
  Signature lax;
  const std::vector<Parameter> inputs = lax.inputs =
      internal::InputsByField(signature);
  for (Parameter& input : lax.inputs) input.has_default = true;
  TW_ASSIGN_OR_RETURN(const NamedValues values, AssembleInputs(lax, given));
  const bool needs_some = !std::ranges::all_of(inputs, &Parameter::has_default);
  int64_t most_rows = 1;
  for (const Parameter& input : inputs) {
    if (values.contains(input.name) && internal::HasOpenRows(input.spec))
      most_rows = std::max(
          most_rows, internal::CountRows(values.at(input.name)).value_or(1));
  }
  return internal::CatchOutOfMemory([&]() -> absl::StatusOr<NamedTensors> {
    NamedTensors filled = given;
    internal::ZeroMaker zeros(batch_size.value_or(most_rows), limits);
    for (const Parameter& input : inputs) {
      const bool is_given = values.contains(input.name);
      const bool has_rows = internal::HasOpenRows(input.spec);
      const bool keeps_default = input.has_default && !has_rows && needs_some;
      if (is_given ? !batch_size || !has_rows : keeps_default) continue;
      TW_ASSIGN_OR_RETURN(
          const Value value,
          Annotate(is_given ? internal::RepeatToBatch(values.at(input.name),
                                                      *batch_size, limits)
                            : zeros.Make(input),
                   "input " + internal::Quote(input.name)));
      internal::PutUnderKeys(input, value, filled);
    }
    return filled;
  });
}

}  // namespace tensorwire
