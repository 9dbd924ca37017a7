#include "tensorwire/testing/generators.h"

#include <algorithm>
#include <numeric>
#include <set>
#include <stdexcept>

#include "absl/cleanup/cleanup.h"
#include "core/base/errors.h"
#include "core/numeric/scalar.h"
#include "core/tensor/integer_type.h"
#include "core/tensor/string_elements.h"
#include "proto/composite/components.h"
#include "proto/example/feature_rules.h"
#include "proto/spec/structured_value.h"
#include "tensorwire/copy.h"
#include "tensorwire/example.h"

namespace tensorwire {
namespace {

void OkOrThrow(const absl::Status& status) {
  if (!status.ok()) throw std::invalid_argument(std::string(status.message()));
}

template <typename T>
T ValueOrThrow(absl::StatusOr<T> result) {
  OkOrThrow(result.status());
  return *std::move(result);
}

Tensor IndexVector(const std::vector<int64_t>& values, DType dtype) {
  return ValueOrThrow(
      internal::MakeIndices(values, {std::ssize(values)}, dtype));
}

// Any bit pattern that is a value of the dtype, with its edges well
// represented.
void StoreExtreme(std::mt19937_64& random, DType dtype, std::byte* element) {
  const DTypeInfo& info = GetDTypeInfo(dtype);
  const int size = info.kind == DTypeKind::kComplex ? info.size / 2 : info.size;
  const uint64_t top = uint64_t{1} << (8 * size - 1);
  for (int at = 0; at < info.size; at += size) {
    const uint64_t any = random();
    const auto choices = std::to_array<uint64_t>(
        {any, any, any >> (any % 64), 0, 1, top, top - 1, ~uint64_t{0}});
    uint64_t bits = choices[random() % choices.size()];
    if (info.size == 1) bits = internal::IntegerType::Of(dtype).Widen(bits);
    std::memcpy(element + at, &bits, size);
  }
}

}  // namespace

Tensor internal::CastOrThrow(const absl::StatusOr<Tensor>& values,
                             std::optional<DType> dtype) {
  OkOrThrow(Annotate(values.status(), "Literal"));
  return dtype ? ValueOrThrow(Annotate(Cast(*values, *dtype), "Literal"))
               : *values;
}

namespace testing {

// The standard's distributions differ between libraries; its engines do not.
int64_t Generator::NextInteger(int64_t low, int64_t high) {
  if (low > high) throw std::invalid_argument("NextInteger needs low <= high");
  const uint64_t count = static_cast<uint64_t>(high) - low + 1;
  return static_cast<int64_t>(low +
                              (count == 0 ? random_() : random_() % count));
}

DType Generator::NextDType() {
  // Not AllDTypes(), or a new dtype would change what every seed gives.
  constexpr auto kHighest = static_cast<uint64_t>(DType::kUInt4);
  while (true) {
    const auto dtype = static_cast<DType>(1 + random_() % kHighest);
    if (dtype != DType::kVariant && dtype != DType::kResource) return dtype;
  }
}

std::vector<int64_t> Generator::NextDims(const PartialShape& shape,
                                         int min_rank) {
  std::vector<int64_t> dims(
      shape.has_rank()
          ? shape.rank()
          : NextInteger(min_rank, std::max(min_rank, options_.max_rank)));
  for (int axis = 0; axis < std::ssize(dims); ++axis) {
    dims[axis] = shape.dim(axis);
    if (axis == 0 && shape.has_rank() && dims[0] == kUnknownDim) {
      dims[0] = batch_size_.value_or(kUnknownDim);
    }
    if (dims[axis] != kUnknownDim) continue;
    dims[axis] = NextInteger(0, 15) == 0
                     ? 0
                     : NextInteger(std::min<int64_t>(1, options_.max_dim),
                                   options_.max_dim);
  }
  return dims;
}

Tensor Generator::NextStrings(DType dtype, Dims dims) {
  Buffer buffer = ValueOrThrow(Buffer::Zeros(dtype, dims));
  if (dtype != DType::kString) return ValueOrThrow(std::move(buffer).Freeze());
  std::vector<std::string> words(buffer.view().num_elements());
  for (std::string& word : words) {
    const bool extreme = options_.extreme_values && NextInteger(0, 3) == 0;
    word.resize(extreme ? NextInteger(0, 200) : NextInteger(0, 12));
    for (char& c : word) {
      c = static_cast<char>(extreme ? NextInteger(0, 255)
                                    : NextInteger('a', 'z'));
    }
  }
  std::ranges::copy(words, internal::StringsOf(buffer).begin());
  return ValueOrThrow(std::move(buffer).Freeze());
}

Tensor Generator::NextTensor(const TensorSpec& spec) {
  const DType dtype = spec.dtype == DType::kInvalid ? NextDType() : spec.dtype;
  const std::vector<int64_t> dims = NextDims(spec.shape, 0);
  if (internal::HoldsViews(dtype)) return NextStrings(dtype, dims);
  Buffer buffer = ValueOrThrow(Buffer::Uninitialized(dtype, dims));
  const DTypeKind kind = GetDTypeInfo(dtype).kind;
  const bool fractional =
      kind == DTypeKind::kFloat || kind == DTypeKind::kComplex;
  internal::ForEachAddress(buffer.view(), [&](std::byte* element) {
    if (options_.extreme_values && NextInteger(0, 1) == 0) {
      StoreExtreme(random_, dtype, element);
      return true;
    }
    const double value =
        fractional ? static_cast<double>(NextInteger(-1024, 1024)) / 512
                   : static_cast<double>(
                         NextInteger(0, kind == DTypeKind::kBool ? 1 : 7));
    OkOrThrow(internal::StoreScalar(value, dtype, element));
    return true;
  });
  return ValueOrThrow(std::move(buffer).Freeze());
}

Tensor Generator::Rearrange(const TensorView& values) {
  const Tensor owned = ValueOrThrow(Tensor::CopyOf(values));
  if (values.num_elements() == 0) return owned;
  std::vector<int> order(values.rank());
  std::iota(order.begin(), order.end(), 0);
  for (int i = values.rank() - 1; i > 0; --i) {
    std::swap(order[i], order[NextInteger(0, i)]);
  }
  std::vector<int64_t> strides(order.size());
  int64_t offset = NextInteger(0, 7);
  int64_t size = values.element_size();
  for (const int axis : order) {
    const int64_t dim = values.shape().dim(axis);
    if (NextInteger(0, 3) == 0) {
      size += NextInteger(1, 2 * values.element_size());
    }
    const bool reversed = NextInteger(0, 2) == 0;
    strides[axis] = reversed ? -size : size;
    offset += reversed ? size * (dim - 1) : 0;
    size *= dim;
  }
  auto memory = std::make_shared<std::pair<std::vector<std::byte>, Tensor>>(
      std::vector<std::byte>(size + 7), owned);
  const MutableTensorView view = ValueOrThrow(MutableTensorView::FromBytes(
      memory->first, values.dtype(), values.shape().dims(), strides, offset));
  // Element by element, so that tests of Copy can rely on this.
  int64_t position = 0;
  internal::ForEachAddress(view, [&](std::byte* element) {
    std::memcpy(element, internal::AddressAt(owned, position++),
                view.element_size());
    return true;
  });
  return {view, memory};
}

Tensor Generator::NextSplits(int64_t rows, int64_t uniform_length, DType dtype,
                             int64_t& total) {
  std::vector<int64_t> splits = {0};
  for (int64_t row = 0; row < rows; ++row) {
    splits.push_back(splits.back() + (uniform_length != kUnknownDim
                                          ? uniform_length
                                          : NextInteger(0, options_.max_dim)));
  }
  total = splits.back();
  return IndexVector(splits, dtype);
}

std::vector<Tensor> Generator::NextComponents(const TypeSpec& spec) {
  std::vector<Tensor> parts;
  if (const auto ragged = spec.AsRagged(); ragged.ok()) {
    std::vector<int64_t> dims =
        NextDims(ragged->shape, ragged->ragged_rank + 1);
    parts.emplace_back();
    for (int level = 1; level <= ragged->ragged_rank; ++level) {
      parts.push_back(NextSplits(dims[level - 1], ragged->shape.dim(level),
                                 ragged->splits_dtype, dims[level]));
    }
    parts[0] = NextTensor(
        {ragged->dtype, PartialShape(Dims(dims).subspan(ragged->ragged_rank))});
  } else if (const auto sparse = spec.AsSparse(); sparse.ok()) {
    const std::vector<int64_t> dims = NextDims(sparse->shape, 1);
    std::set<std::vector<int64_t>> rows;
    const int64_t tries = std::ranges::count(dims, 0) > 0
                              ? 0
                              : NextInteger(0, 2 * options_.max_dim);
    for (int64_t i = 0; i < tries; ++i) {
      std::vector<int64_t> index = dims;
      for (int64_t& at : index) at = NextInteger(0, at - 1);
      rows.insert(std::move(index));
    }
    std::vector<int64_t> indices;
    for (const auto& index : rows) {
      indices.insert(indices.end(), index.begin(), index.end());
    }
    parts = {ValueOrThrow(internal::MakeIndices(
                 indices, {std::ssize(rows), std::ssize(dims)})),
             NextTensor({sparse->dtype, {std::ssize(rows)}}),
             IndexVector(dims, DType::kInt64)};
  } else if (const auto slices = spec.AsIndexedSlices(); slices.ok()) {
    std::vector<int64_t> dims = NextDims(slices->shape, 1);
    std::vector<int64_t> indices(
        NextDims({slices->indices_shape.dim(0)}, 1)[0]);
    if (slices->shape.dim(0) == 0) indices.clear();
    if (!indices.empty()) dims[0] = std::max<int64_t>(dims[0], 1);
    for (int64_t& index : indices) index = NextInteger(0, dims[0] - 1);
    parts = {Tensor(), IndexVector(indices, slices->indices_dtype)};
    if (slices->dense_shape_dtype) {
      parts.push_back(IndexVector(dims, *slices->dense_shape_dtype));
    }
    dims[0] = std::ssize(indices);
    parts[0] = NextTensor({slices->dtype, PartialShape(dims)});
  } else if (const auto rows = spec.AsRowPartition();
             rows.ok() && rows->nvals == kUnknownDim) {
    int64_t total = 0;
    parts = {NextSplits(NextDims({rows->nrows}, 1)[0], rows->uniform_row_length,
                        rows->dtype, total)};
  } else if (spec.AsExtension().ok()) {
    for (const internal::SpecLeaf& leaf : internal::NestedSpecs(spec.proto())) {
      std::ranges::move(
          Flatten(NextValue(ValueOrThrow(FromProto(*leaf.value)))),
          std::back_inserter(parts));
    }
  } else {
    throw std::invalid_argument("cannot generate a value of " + ToString(spec));
  }
  return parts;
}

Value Generator::NextValue(const ValueSpec& spec) {
  if (const auto* dense = std::get_if<TensorSpec>(&spec)) {
    return NextTensor(*dense);
  }
  const auto& composite = std::get<TypeSpec>(spec);
  return ValueOrThrow(Composite::Make(composite, NextComponents(composite)));
}

Composite Generator::NextComposite() {
  const DType dtype = NextDType();
  const DType index_dtype =
      NextInteger(0, 1) == 0 ? DType::kInt32 : DType::kInt64;
  const int64_t kind = NextInteger(0, 3);
  const PartialShape any_shape = PartialShape::UnknownRank();
  if (kind == 0) {
    std::vector<Tensor> parts = NextComponents(ValueOrThrow(TypeSpec::Make(
        RaggedSpec{dtype, any_shape, static_cast<int>(NextInteger(1, 3)),
                   index_dtype})));
    return ValueOrThrow(
        Composite::Ragged(parts[0], {parts.begin() + 1, parts.end()}));
  }
  if (kind == 1) {
    const std::vector<Tensor> parts = NextComponents(
        ValueOrThrow(TypeSpec::Make(SparseSpec{dtype, any_shape})));
    return ValueOrThrow(
        Composite::Sparse(parts[0], parts[1], internal::ReadIndices(parts[2])));
  }
  if (kind == 2) {
    const std::vector<Tensor> parts =
        NextComponents(ValueOrThrow(TypeSpec::Make(
            IndexedSlicesSpec{dtype, any_shape, index_dtype, DType::kInt64})));
    return ValueOrThrow(Composite::IndexedSlices(parts[0], parts[1], parts[2]));
  }
  return ValueOrThrow(Composite::Extension(
      "generated.Pair", {{"dense", NextTensor()}, {"inner", NextComposite()}}));
}

std::optional<Value> Generator::NextFeature(const FeatureSpec& spec,
                                            bool is_list) {
  const bool fixed = spec.kind == FeatureSpec::Kind::kFixed;
  if ((!fixed || spec.default_value) && NextInteger(0, 3) == 0)
    return std::nullopt;
  const int64_t item_size =
      fixed ? *internal::CountElements(internal::ItemDims(spec)) : 1;
  if (!is_list) {
    const bool open = !fixed || internal::IsPadded(spec, is_list);
    return NextTensor(
        {spec.dtype,
         {item_size * (open ? NextInteger(0, options_.max_dim) : 1)}});
  }
  int64_t total = 0;
  const Tensor steps =
      NextSplits(NextInteger(0, options_.max_dim),
                 fixed ? item_size : kUnknownDim, DType::kInt64, total);
  return ValueOrThrow(
      Composite::Ragged(NextTensor({spec.dtype, {total}}), {steps}));
}

Tensor Generator::NextExamples(const ExampleSpec& spec, int64_t count) {
  OkOrThrow(internal::CheckExampleSpec(spec));
  std::vector<std::string> records(count);
  for (std::string& record : records) {
    // Messages that are joined merge, so a list may share a feature's name.
    for (const bool is_list : {false, true}) {
      NamedValues row;
      for (const auto& [name, feature] :
           is_list ? spec.feature_lists : spec.features) {
        if (auto value = NextFeature(feature, is_list))
          row.emplace(name, *std::move(value));
      }
      if (!row.empty()) record += ValueOrThrow(EncodeExample(row));
    }
  }
  return ValueOrThrow(Tensor::CopyOf(records, {count}));
}

NamedValues Generator::NextInputs(const Signature& signature) {
  batch_size_ = NextDims({kUnknownDim}, 1)[0];
  const absl::Cleanup end_batch = [this] { batch_size_.reset(); };
  NamedValues values;
  for (const Parameter& input : signature.inputs) {
    const bool ambiguous = !FindInput(signature, input.name).ok();
    values.emplace(ambiguous ? input.keys[0] : input.name,
                   NextValue(input.spec));
  }
  return values;
}

}  // namespace testing
}  // namespace tensorwire
