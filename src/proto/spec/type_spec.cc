#include "tensorwire/type_spec.h"

#include "absl/strings/str_join.h"
#include "core/base/errors.h"
#include "core/base/unicode.h"
#include "proto/message/reflection.h"
#include "proto/spec/structured_value.h"
#include "proto/spec/type_state.h"
#include "tensorwire/proto.h"

namespace tensorwire {
namespace {

using internal::Cat;

absl::Status CheckDType(DType dtype) {
  return DTypeFromNumber(static_cast<int32_t>(dtype)).status();
}

// Writes a state tuple from left to right.
class StateWriter {
 public:
  StateWriter(v1::TypeSpecProto::TypeSpecClass type, const std::string& name) {
    proto_.set_type_spec_class(type);
    proto_.set_type_spec_class_name(name);
    proto_.mutable_type_state()->mutable_tuple_value();
  }

  v1::StructuredValue& Next() {
    return *proto_.mutable_type_state()->mutable_tuple_value()->add_values();
  }
  void Add(const PartialShape& shape) {
    *Next().mutable_tensor_shape_value() = ToProto(shape);
  }
  void Add(std::optional<DType> dtype) {
    if (!dtype) {
      Next().mutable_none_value();
      return;
    }
    status_.Update(CheckDType(*dtype));
    Next().set_tensor_dtype_value(static_cast<v1::DataType>(*dtype));
  }

  absl::StatusOr<TypeSpec> Finish() {
    TW_RETURN_IF_ERROR(status_);
    TW_ASSIGN_OR_RETURN(const TypeSpec draft, FromProto(proto_));
    size_t count = internal::CountComponents(draft).value_or(0);
    if (!draft.components()) {
      for (const internal::SpecLeaf& leaf : internal::NestedSpecs(proto_)) {
        TW_ASSIGN_OR_RETURN(const ValueSpec spec,
                            internal::ReadSpec(*leaf.value, {}));
        count += internal::CountComponents(spec).value_or(0);
      }
    }
    proto_.set_num_flat_components(static_cast<int32_t>(count));
    return FromProto(proto_);
  }

 private:
  v1::TypeSpecProto proto_;
  absl::Status status_;
};

template <typename Spec>
absl::StatusOr<Spec> WithKnownDType(absl::StatusOr<Spec> spec) {
  if (spec.ok()) TW_RETURN_IF_ERROR(CheckDType(spec->dtype));
  return spec;
}

}  // namespace

absl::StatusOr<TypeSpec> FromProto(const v1::TypeSpecProto& proto,
                                   const Limits& limits) {
  TW_RETURN_IF_ERROR(internal::CheckNesting(proto, limits));
  TW_ASSIGN_OR_RETURN(auto components,
                      internal::DeriveComponents(proto, limits));
  const int declared = proto.num_flat_components();
  if (components && declared != 0 && declared != std::ssize(*components)) {
    if (proto.type_spec_class() != v1::TypeSpecProto::EXTENSION_TYPE_SPEC) {
      return internal::Invalid("num_flat_components is ", declared,
                               ", but the type spec has ", components->size());
    }
    components.reset();  // Its Python class flattens in a way of its own.
  }
  return TypeSpec({proto, std::move(components)});
}

absl::StatusOr<TypeSpec> TypeSpec::Make(const SparseSpec& spec) {
  StateWriter state(v1::TypeSpecProto::SPARSE_TENSOR_SPEC, "SparseTensorSpec");
  state.Add(spec.shape);
  state.Add(spec.dtype);
  return state.Finish();
}

absl::StatusOr<TypeSpec> TypeSpec::Make(const RaggedSpec& spec) {
  if (spec.ragged_rank == -1 && !spec.shape.has_rank()) {
    return internal::Invalid(
        "a RaggedSpec needs a ragged_rank, or a shape of known rank");
  }
  StateWriter state(v1::TypeSpecProto::RAGGED_TENSOR_SPEC, "RaggedTensorSpec");
  state.Add(spec.shape);
  state.Add(spec.dtype);
  state.Next().set_int64_value(spec.ragged_rank == -1 ? spec.shape.rank() - 1
                                                      : spec.ragged_rank);
  state.Add(spec.splits_dtype);
  return state.Finish();
}

absl::StatusOr<TypeSpec> TypeSpec::Make(const IndexedSlicesSpec& spec) {
  StateWriter state(v1::TypeSpecProto::INDEXED_SLICES_SPEC,
                    "IndexedSlicesSpec");
  state.Add(spec.shape);
  state.Add(spec.dtype);
  state.Add(spec.indices_dtype);
  state.Add(spec.dense_shape_dtype);
  state.Add(spec.indices_shape);
  return state.Finish();
}

absl::StatusOr<TypeSpec> TypeSpec::Make(const RowPartitionSpec& spec) {
  StateWriter state(v1::TypeSpecProto::ROW_PARTITION_SPEC, "RowPartitionSpec");
  for (const int64_t size : {spec.nrows, spec.nvals, spec.uniform_row_length}) {
    state.Add(PartialShape{size});
  }
  state.Add(spec.dtype);
  return state.Finish();
}

absl::StatusOr<TypeSpec> TypeSpec::Make(const OptionalSpec& spec) {
  StateWriter state(v1::TypeSpecProto::OPTIONAL_SPEC, "OptionalSpec");
  state.Next() = spec.element;
  return state.Finish();
}

absl::StatusOr<TypeSpec> TypeSpec::Make(const ExtensionSpec& spec) {
  StateWriter state(v1::TypeSpecProto::EXTENSION_TYPE_SPEC,
                    spec.name + ".Spec");
  for (const auto& [name, value] : spec.fields) {
    if (!internal::IsUtf8(spec.name + name) ||
        std::ranges::count(spec.fields, name,
                           [](const auto& field) { return field.first; }) > 1) {
      return internal::Invalid("field ", internal::Quote(name), " of ",
                               internal::Quote(spec.name),
                               " needs a name of its own, in UTF-8");
    }
    v1::TupleValue& pair = *state.Next().mutable_tuple_value();
    pair.add_values()->set_string_value(name);
    *pair.add_values() = value;
  }
  return state.Finish();
}

absl::StatusOr<SparseSpec> TypeSpec::AsSparse() const {
  return WithKnownDType(internal::ReadSparse(proto()));
}
absl::StatusOr<RaggedSpec> TypeSpec::AsRagged() const {
  return WithKnownDType(internal::ReadRagged(proto()));
}
absl::StatusOr<IndexedSlicesSpec> TypeSpec::AsIndexedSlices() const {
  return WithKnownDType(internal::ReadIndexedSlices(proto()));
}
absl::StatusOr<RowPartitionSpec> TypeSpec::AsRowPartition() const {
  return internal::ReadRowPartition(proto());
}
absl::StatusOr<OptionalSpec> TypeSpec::AsOptional() const {
  return internal::ReadOptional(proto());
}
absl::StatusOr<ExtensionSpec> TypeSpec::AsExtension() const {
  return internal::ReadExtension(proto());
}

bool TypeSpec::IsCompatibleWith(const TypeSpec& other) const {
  v1::TypeSpecProto merged = proto();
  return internal::MergeSpecs(merged, other.proto());
}

absl::StatusOr<TypeSpec> TypeSpec::Merge(const TypeSpec& other) const {
  v1::TypeSpecProto merged = proto();
  if (!internal::MergeSpecs(merged, other.proto())) {
    return internal::Invalid(*this, " and ", other, " are incompatible");
  }
  return FromProto(merged, {.max_depth = std::numeric_limits<int>::max()});
}

std::string TypeSpec::Canonical() const {
  v1::TypeSpecProto canonical = proto();
  internal::Canonicalize(canonical);
  return internal::Deterministic(canonical);
}

v1::TensorSpecProto ToProto(const TensorSpec& spec) {
  v1::TensorSpecProto message;
  message.set_name(spec.name);
  *message.mutable_shape() = ToProto(spec.shape);
  message.set_dtype(static_cast<v1::DataType>(spec.dtype));
  return message;
}

absl::StatusOr<TensorSpec> FromProto(const v1::TensorSpecProto& proto) {
  v1::StructuredValue value;
  *value.mutable_tensor_spec_value() = proto;
  TW_ASSIGN_OR_RETURN(ValueSpec spec, FromProto(value));
  return std::get<TensorSpec>(std::move(spec));
}

v1::StructuredValue ToStructuredValue(const ValueSpec& spec) {
  v1::StructuredValue value;
  if (const auto* dense = std::get_if<TensorSpec>(&spec)) {
    *value.mutable_tensor_spec_value() = ToProto(*dense);
  } else {
    *value.mutable_type_spec_value() = std::get<TypeSpec>(spec).proto();
  }
  return value;
}

absl::StatusOr<ValueSpec> FromProto(const v1::StructuredValue& value,
                                    const Limits& limits) {
  TW_ASSIGN_OR_RETURN(ValueSpec spec, internal::ReadSpec(value, limits));
  if (const auto* dense = std::get_if<TensorSpec>(&spec)) {
    TW_RETURN_IF_ERROR(CheckDType(dense->dtype));
  }
  return spec;
}

bool AreCompatible(const ValueSpec& a, const ValueSpec& b) {
  return a.index() == b.index() &&
         std::visit(
             [&]<typename Spec>(const Spec& spec) {
               return spec.IsCompatibleWith(std::get<Spec>(b));
             },
             a);
}

std::string ToString(const TypeSpec& spec) {
  const v1::TypeSpecProto& proto = spec.proto();
  if (const auto sparse = internal::ReadSparse(proto); sparse.ok()) {
    return Cat("sparse ", sparse->dtype, sparse->shape);
  }
  if (const auto ragged = internal::ReadRagged(proto); ragged.ok()) {
    return Cat("ragged ", ragged->dtype, ragged->shape, " (ragged_rank ",
               ragged->ragged_rank, ", ", ragged->splits_dtype, " splits)");
  }
  if (const auto slices = internal::ReadIndexedSlices(proto); slices.ok()) {
    return Cat(
        "IndexedSlices ", slices->dtype, slices->shape, " (",
        slices->indices_dtype, slices->indices_shape, " indices, ",
        slices->dense_shape_dtype ? ToString(*slices->dense_shape_dtype) : "no",
        " dense_shape)");
  }
  if (const auto extension = internal::ReadExtension(proto); extension.ok()) {
    const auto print = [](std::string* out, const auto& field) {
      *out += Cat(Printable(field.first), ": ",
                  internal::PrintStructure(field.second));
    };
    return Cat(Printable(extension->name), "(",
               absl::StrJoin(extension->fields, ", ", print), ")");
  }
  std::string name = Printable(proto.type_spec_class_name());
  if (name.empty()) {
    name = v1::TypeSpecProto::TypeSpecClass_Name(proto.type_spec_class());
  }
  if (name.empty()) name = Cat("TypeSpec<", proto.type_spec_class(), ">");
  return name + internal::PrintStructure(proto.type_state());
}

std::string ToString(const ValueSpec& spec) {
  return std::visit([](const auto& one) { return ToString(one); }, spec);
}

}  // namespace tensorwire
