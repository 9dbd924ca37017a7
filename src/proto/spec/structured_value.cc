#include "proto/spec/structured_value.h"

#include "absl/strings/str_join.h"
#include "core/base/errors.h"
#include "proto/message/reflection.h"
#include "tensorwire/compare.h"
#include "tensorwire/proto.h"

namespace tensorwire::internal {
namespace {

using v1::StructuredValue;
using v1::TypeSpecProto;

// The members of a container, in flattening order, each with its key.
std::vector<SpecLeaf> Members(const StructuredValue& value) {
  std::vector<SpecLeaf> members;
  for (const auto* sequence :
       {&value.list_value().values(), &value.tuple_value().values()}) {
    for (const StructuredValue& member : *sequence) {
      members.push_back({Cat(members.size()), &member});
    }
  }
  for (const std::string& key : SortedKeys(value.dict_value().fields())) {
    members.push_back({key, &value.dict_value().fields().at(key)});
  }
  for (const v1::PairValue& pair : value.named_tuple_value().values()) {
    members.push_back({pair.key(), &pair.value()});
  }
  return members;
}

// For members of a value that is itself mutable.
StructuredValue& Mutable(const SpecLeaf& member) {
  return const_cast<StructuredValue&>(*member.value);
}

// Counts message levels, as protobuf's parsers do.
bool IsWithinDepth(const StructuredValue& value, int levels) {
  if (levels <= 0) return false;
  if (value.has_type_spec_value()) {
    return IsWithinDepth(value.type_spec_value().type_state(), levels - 2);
  }
  return std::ranges::all_of(Members(value), [&](const SpecLeaf& member) {
    return IsWithinDepth(*member.value, levels - 2);
  });
}

bool MergeShapes(v1::TensorShapeProto& into,
                 const v1::TensorShapeProto& other) {
  const absl::StatusOr<PartialShape> a = FromProto(into);
  const absl::StatusOr<PartialShape> b = FromProto(other);
  const absl::StatusOr<PartialShape> merged =
      a.ok() && b.ok() ? a->Merge(*b) : absl::UnknownError("");
  if (merged.ok()) into = ToProto(*merged);
  return merged.ok();
}

bool MergeValues(StructuredValue& into, const StructuredValue& other) {
  if (into.kind_case() != other.kind_case()) return false;
  if (into.has_tensor_shape_value()) {
    return MergeShapes(*into.mutable_tensor_shape_value(),
                       other.tensor_shape_value());
  }
  if (into.has_tensor_spec_value()) {
    return into.tensor_spec_value().dtype() ==
               other.tensor_spec_value().dtype() &&
           MergeShapes(*into.mutable_tensor_spec_value()->mutable_shape(),
                       other.tensor_spec_value().shape());
  }
  if (into.has_type_spec_value()) {
    return MergeSpecs(*into.mutable_type_spec_value(), other.type_spec_value());
  }
  const std::vector<SpecLeaf> members = Members(into);
  if (members.empty()) return Deterministic(into) == Deterministic(other);
  return into.named_tuple_value().name() == other.named_tuple_value().name() &&
         std::ranges::equal(
             members, Members(other), [](const SpecLeaf& a, const SpecLeaf& b) {
               return a.path == b.path && MergeValues(Mutable(a), *b.value);
             });
}

bool IsNamedByClassName(const TypeSpecProto& proto) {
  return proto.type_spec_class() < TypeSpecProto::SPARSE_TENSOR_SPEC ||
         proto.type_spec_class() > TypeSpecProto::ROW_PARTITION_SPEC;
}

void CanonicalizeValue(StructuredValue& value) {
  const auto drop_names = [](v1::TensorShapeProto& shape) {
    for (auto& dim : *shape.mutable_dim()) dim.clear_name();
  };
  if (value.has_tensor_shape_value()) {
    drop_names(*value.mutable_tensor_shape_value());
  } else if (value.has_tensor_spec_value()) {
    value.mutable_tensor_spec_value()->clear_name();
    drop_names(*value.mutable_tensor_spec_value()->mutable_shape());
  } else if (value.has_type_spec_value()) {
    Canonicalize(*value.mutable_type_spec_value());
  }
  for (const SpecLeaf& member : Members(value)) {
    CanonicalizeValue(Mutable(member));
  }
}

template <typename T>
std::string PrintResult(const absl::StatusOr<T>& result) {
  return result.ok() ? ToString(*result) : "<invalid>";
}

std::string PrintMembers(const StructuredValue& value, bool with_keys) {
  return absl::StrJoin(Members(value), ", ",
                       [&](std::string* out, const SpecLeaf& member) {
                         if (with_keys) *out += Printable(member.path) + ": ";
                         *out += PrintStructure(*member.value);
                       });
}

}  // namespace

void CollectSpecs(const StructuredValue& value, std::string_view full_path,
                  std::vector<SpecLeaf>& leaves) {
  // Every leaf holds its path, so one long name must not be copied into each.
  constexpr size_t kLongestPath = 256;
  size_t size = std::min(full_path.size(), kLongestPath);
  while (size > 0 && size < full_path.size() &&
         (full_path[size] & 0xC0) == 0x80) {
    --size;
  }
  const std::string path(full_path.substr(0, size));
  if (value.has_tensor_spec_value() || value.has_type_spec_value() ||
      value.has_bounded_tensor_spec_value()) {
    leaves.push_back({path, &value});
  }
  for (const SpecLeaf& member : Members(value)) {
    CollectSpecs(*member.value,
                 path.empty() ? member.path : Cat(path, ".", member.path),
                 leaves);
  }
}

std::vector<SpecLeaf> NestedSpecs(const TypeSpecProto& proto) {
  std::vector<SpecLeaf> leaves;
  if (proto.type_spec_class() == TypeSpecProto::PER_REPLICA_SPEC) {
    CollectSpecs(proto.type_state(), "", leaves);
  } else if (proto.type_spec_class() == TypeSpecProto::EXTENSION_TYPE_SPEC) {
    for (const StructuredValue& field :
         proto.type_state().tuple_value().values()) {
      const auto& pair = field.tuple_value().values();
      if (pair.size() == 2) {
        CollectSpecs(pair[1], pair[0].string_value(), leaves);
      }
    }
  }
  return leaves;
}

absl::StatusOr<ValueSpec> ReadSpec(const StructuredValue& value,
                                   const Limits& limits) {
  const auto read = [](const auto& spec) -> absl::StatusOr<ValueSpec> {
    TW_ASSIGN_OR_RETURN(PartialShape shape, FromProto(spec.shape()));
    return TensorSpec{static_cast<DType>(spec.dtype()), std::move(shape),
                      spec.name()};
  };
  if (value.has_tensor_spec_value()) return read(value.tensor_spec_value());
  if (value.has_bounded_tensor_spec_value()) {
    return read(value.bounded_tensor_spec_value());
  }
  if (!value.has_type_spec_value()) return Invalid("the value is not a spec");
  return FromProto(value.type_spec_value(), limits);
}

absl::Status CheckNesting(const TypeSpecProto& proto, const Limits& limits) {
  if (IsWithinDepth(proto.type_state(), limits.max_depth)) {
    return absl::OkStatus();
  }
  return OverLimit("the type spec nests too deeply", "max_depth",
                   limits.max_depth);
}

bool MergeSpecs(TypeSpecProto& into, const TypeSpecProto& other) {
  return into.type_spec_class() == other.type_spec_class() &&
         (!IsNamedByClassName(into) ||
          into.type_spec_class_name() == other.type_spec_class_name()) &&
         MergeValues(*into.mutable_type_state(), other.type_state());
}

void Canonicalize(TypeSpecProto& proto) {
  if (!IsNamedByClassName(proto)) proto.clear_type_spec_class_name();
  proto.clear_num_flat_components();
  CanonicalizeValue(*proto.mutable_type_state());
}

std::string PrintStructure(const StructuredValue& value) {
  switch (value.kind_case()) {
    case StructuredValue::kFloat64Value:
      return Cat(value.float64_value());
    case StructuredValue::kInt64Value:
      return Cat(value.int64_value());
    case StructuredValue::kStringValue:
      return Quote(value.string_value());
    case StructuredValue::kBoolValue:
      return value.bool_value() ? "True" : "False";
    case StructuredValue::kTensorShapeValue:
      return PrintResult(FromProto(value.tensor_shape_value()));
    case StructuredValue::kTensorDtypeValue:
      return ToString(static_cast<DType>(value.tensor_dtype_value()));
    case StructuredValue::kTensorSpecValue:
    case StructuredValue::kBoundedTensorSpecValue:
    case StructuredValue::kTypeSpecValue:
      return PrintResult(ReadSpec(value, {}));
    case StructuredValue::kListValue:
      return Cat("[", PrintMembers(value, false), "]");
    case StructuredValue::kTupleValue:
      return Cat("(", PrintMembers(value, false), ")");
    case StructuredValue::kDictValue:
      return Cat("{", PrintMembers(value, true), "}");
    case StructuredValue::kNamedTupleValue:
      return Cat(Printable(value.named_tuple_value().name()), "(",
                 PrintMembers(value, true), ")");
    case StructuredValue::kTensorValue:
    case StructuredValue::kNumpyValue:
      return PrintResult(FromProto(
          value.has_tensor_value() ? value.tensor_value() : value.numpy_value(),
          {.limits = {.max_fill_bytes = 1 << 16}}));
    default:
      return "None";
  }
}

bool Accepts(const ValueSpec& wide, const ValueSpec& narrow) {
  StructuredValue merged = ToStructuredValue(wide);
  StructuredValue expected = ToStructuredValue(narrow);
  if (!MergeValues(merged, expected)) return false;
  CanonicalizeValue(merged);
  CanonicalizeValue(expected);
  return Deterministic(merged) == Deterministic(expected);
}

}  // namespace tensorwire::internal
