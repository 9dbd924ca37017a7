#include "proto/spec/type_state.h"

#include "core/base/errors.h"
#include "core/tensor/layout.h"
#include "proto/spec/structured_value.h"
#include "tensorwire/proto.h"

namespace tensorwire::internal {
namespace {

using Spec = v1::TypeSpecProto;
using Components = std::vector<TensorSpec>;

// Reads a state tuple from left to right, and keeps the first mismatch.
class StateReader {
 public:
  StateReader(const Spec& proto, Spec::TypeSpecClass expected, int size)
      : values_(proto.type_state().tuple_value().values()) {
    const std::string name(Spec::TypeSpecClass_Name(expected));
    if (proto.type_spec_class() != expected) {
      status_ = Invalid("the spec is not a ", name);
    } else if (values_.size() != size) {
      status_ = Invalid("the type_state of a ", name, " is a tuple of ", size,
                        ", not of ", values_.size());
    }
  }

  PartialShape TakeShape() {
    auto shape =
        FromProto(Take(v1::StructuredValue::kTensorShapeValue, "a shape")
                      .tensor_shape_value());
    status_.Update(shape.status());
    return shape.value_or(PartialShape::UnknownRank());
  }
  DType TakeDType() {
    return static_cast<DType>(
        Take(v1::StructuredValue::kTensorDtypeValue, "a dtype")
            .tensor_dtype_value());
  }
  DType TakeIndexDType() {
    const DType dtype = TakeDType();
    Require(dtype == DType::kInt32 || dtype == DType::kInt64,
            "splits, indices and dense shapes are int32 or int64");
    return dtype;
  }
  int64_t TakeInteger() {
    return Take(v1::StructuredValue::kInt64Value, "an integer").int64_value();
  }
  bool SkipNone() {
    const bool none = status_.ok() && values_[next_].has_none_value();
    next_ += none ? 1 : 0;
    return none;
  }
  void Require(bool condition, std::string_view rule) {
    if (!condition) status_.Update(Invalid("invalid type spec: ", rule));
  }

  template <typename T>
  absl::StatusOr<T> Finish(T result) const {
    if (!status_.ok()) return status_;
    return result;
  }

 private:
  const v1::StructuredValue& Take(v1::StructuredValue::KindCase kind,
                                  std::string_view what) {
    if (status_.ok() && values_[next_].kind_case() != kind) {
      status_ = Invalid("member ", next_, " of type_state is not ", what);
    }
    return status_.ok() ? values_[next_++]
                        : v1::StructuredValue::default_instance();
  }

  const google::protobuf::RepeatedPtrField<v1::StructuredValue>& values_;
  int next_ = 0;
  absl::Status status_;
};

// `head`, then the dims of `shape` from `first` on.
PartialShape Prefixed(const PartialShape& head, const PartialShape& shape,
                      int first) {
  if (!head.has_rank() || !shape.has_rank()) return PartialShape::UnknownRank();
  DimVector dims = ToVector(head.dims());
  dims.insert(dims.end(), shape.dims().begin() + first, shape.dims().end());
  return PartialShape(dims);
}

PartialShape SplitsShape(int64_t rows) {
  const bool known = rows >= 0 && rows < std::numeric_limits<int64_t>::max();
  return {known ? rows + 1 : kUnknownDim};
}

absl::StatusOr<Components> SparseComponents(const Spec& proto) {
  TW_ASSIGN_OR_RETURN(const SparseSpec spec, ReadSparse(proto));
  const int64_t rank = spec.shape.rank();
  return Components{{DType::kInt64, {kUnknownDim, rank}, "indices"},
                    {spec.dtype, {kUnknownDim}, "values"},
                    {DType::kInt64, {rank}, "dense_shape"}};
}

absl::StatusOr<Components> RaggedComponents(const Spec& proto) {
  TW_ASSIGN_OR_RETURN(const RaggedSpec spec, ReadRagged(proto));
  if (spec.ragged_rank == 0) {
    return Components{{spec.dtype, spec.shape, "values"}};
  }
  Components components = {
      {spec.dtype, Prefixed({kUnknownDim}, spec.shape, spec.ragged_rank + 1),
       "values"}};
  for (int level = 0; level < spec.ragged_rank; ++level) {
    components.push_back(
        {spec.splits_dtype,
         SplitsShape(level == 0 ? spec.shape.dim(0) : kUnknownDim),
         Cat("row_splits_", level)});
  }
  return components;
}

absl::StatusOr<Components> IndexedSlicesComponents(const Spec& proto) {
  TW_ASSIGN_OR_RETURN(const IndexedSlicesSpec spec, ReadIndexedSlices(proto));
  Components components = {
      {spec.dtype, Prefixed(spec.indices_shape, spec.shape, 1), "values"},
      {spec.indices_dtype, spec.indices_shape, "indices"}};
  if (spec.dense_shape_dtype) {
    components.push_back(
        {*spec.dense_shape_dtype, {spec.shape.rank()}, "dense_shape"});
  }
  return components;
}

absl::StatusOr<std::optional<Components>> NestedComponents(
    const Spec& proto, const Limits& limits) {
  Components components;
  bool known = true;
  for (const SpecLeaf& leaf : NestedSpecs(proto)) {
    TW_ASSIGN_OR_RETURN(
        const ValueSpec spec,
        Annotate(ReadSpec(*leaf.value, limits), Quote(leaf.path)));
    if (const auto* dense = std::get_if<TensorSpec>(&spec)) {
      components.push_back({dense->dtype, dense->shape, leaf.path});
      continue;
    }
    const auto& inner = std::get<TypeSpec>(spec).components();
    known = known && inner.has_value();
    for (const TensorSpec& part : inner.value_or(Components())) {
      components.push_back(
          {part.dtype, part.shape, Cat(leaf.path, ".", part.name)});
    }
  }
  if (!known) return std::nullopt;
  return components;
}

}  // namespace

absl::StatusOr<SparseSpec> ReadSparse(const Spec& proto) {
  StateReader state(proto, Spec::SPARSE_TENSOR_SPEC, 2);
  SparseSpec spec;
  spec.shape = state.TakeShape();
  spec.dtype = state.TakeDType();
  return state.Finish(spec);
}

absl::StatusOr<RaggedSpec> ReadRagged(const Spec& proto) {
  StateReader state(proto, Spec::RAGGED_TENSOR_SPEC, 4);
  RaggedSpec spec;
  spec.shape = state.TakeShape();
  spec.dtype = state.TakeDType();
  const int64_t ragged_rank = state.TakeInteger();
  spec.splits_dtype = state.TakeIndexDType();
  const int rank = spec.shape.has_rank() ? spec.shape.rank() : kMaxRank;
  state.Require(ragged_rank >= 0 && ragged_rank < std::max(rank, 1),
                "ragged_rank must be below the rank");
  spec.ragged_rank = static_cast<int>(ragged_rank);
  return state.Finish(spec);
}

absl::StatusOr<IndexedSlicesSpec> ReadIndexedSlices(const Spec& proto) {
  StateReader state(proto, Spec::INDEXED_SLICES_SPEC, 5);
  IndexedSlicesSpec spec;
  spec.shape = state.TakeShape();
  spec.dtype = state.TakeDType();
  spec.indices_dtype = state.TakeIndexDType();
  if (!state.SkipNone()) spec.dense_shape_dtype = state.TakeIndexDType();
  spec.indices_shape = state.TakeShape();
  state.Require(spec.shape.rank() != 0, "IndexedSlices cannot be a scalar");
  state.Require(spec.indices_shape.IsCompatibleWith({kUnknownDim}),
                "the indices of IndexedSlices are a vector");
  return state.Finish(spec);
}

absl::StatusOr<RowPartitionSpec> ReadRowPartition(const Spec& proto) {
  StateReader state(proto, Spec::ROW_PARTITION_SPEC, 4);
  RowPartitionSpec spec;
  for (int64_t* size : {&spec.nrows, &spec.nvals, &spec.uniform_row_length}) {
    *size = state.TakeShape().dim(0);
  }
  spec.dtype = state.TakeIndexDType();
  return state.Finish(spec);
}

absl::StatusOr<OptionalSpec> ReadOptional(const Spec& proto) {
  TW_RETURN_IF_ERROR(
      StateReader(proto, Spec::OPTIONAL_SPEC, 1).Finish(0).status());
  return OptionalSpec{proto.type_state().tuple_value().values(0)};
}

absl::StatusOr<ExtensionSpec> ReadExtension(const Spec& proto) {
  const auto& fields = proto.type_state().tuple_value().values();
  StateReader state(proto, Spec::EXTENSION_TYPE_SPEC, fields.size());
  ExtensionSpec spec = {proto.type_spec_class_name(), {}};
  if (spec.name.ends_with(".Spec")) spec.name.resize(spec.name.rfind('.'));
  for (const v1::StructuredValue& field : fields) {
    const auto& pair = field.tuple_value().values();
    const bool named = pair.size() == 2 && pair[0].has_string_value();
    state.Require(named,
                  "the state of an ExtensionType is (name, value) pairs");
    if (named) spec.fields.emplace_back(pair[0].string_value(), pair[1]);
  }
  return state.Finish(std::move(spec));
}

absl::StatusOr<std::optional<Components>> DeriveComponents(
    const Spec& proto, const Limits& limits) {
  const auto& state = proto.type_state().tuple_value().values();
  switch (proto.type_spec_class()) {
    case Spec::SPARSE_TENSOR_SPEC:
      return SparseComponents(proto);
    case Spec::RAGGED_TENSOR_SPEC:
      // A fifth member says that the values are a composite of their own.
      if (state.size() == 5) return std::nullopt;
      return RaggedComponents(proto);
    case Spec::INDEXED_SLICES_SPEC:
      return IndexedSlicesComponents(proto);
    case Spec::ROW_PARTITION_SPEC: {
      TW_ASSIGN_OR_RETURN(const RowPartitionSpec spec, ReadRowPartition(proto));
      return Components{{spec.dtype, SplitsShape(spec.nrows), "row_splits"}};
    }
    case Spec::OPTIONAL_SPEC:
      TW_RETURN_IF_ERROR(ReadOptional(proto).status());
      [[fallthrough]];
    case Spec::TENSOR_ARRAY_SPEC:
    case Spec::DATA_DATASET_SPEC:
      return Components{
          {DType::kVariant, PartialShape::UnknownRank(), "handle"}};
    case Spec::DATA_ITERATOR_SPEC:
    case Spec::VARIABLE_SPEC:
      return Components{
          {DType::kResource, PartialShape::UnknownRank(), "handle"}};
    case Spec::EXTENSION_TYPE_SPEC:
      // A class may override how its state is laid out.
      if (!ReadExtension(proto).ok()) return std::nullopt;
      return NestedComponents(proto, limits);
    case Spec::PER_REPLICA_SPEC:
      return NestedComponents(proto, limits);
    case Spec::UNKNOWN:
      return Invalid("the type spec has no type_spec_class");
    default:
      return std::nullopt;
  }
}

std::optional<size_t> CountComponents(const ValueSpec& spec) {
  const auto* const composite = std::get_if<TypeSpec>(&spec);
  if (composite == nullptr) return 1;
  if (const auto& components = composite->components()) {
    return components->size();
  }
  const int count = composite->proto().num_flat_components();
  return count > 0 ? std::optional<size_t>(count) : std::nullopt;
}

}  // namespace tensorwire::internal
