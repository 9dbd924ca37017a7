#ifndef TENSORWIRE_TYPE_SPEC_H_
#define TENSORWIRE_TYPE_SPEC_H_

// The types of composite tensors. All are immutable values that own their
// contents, and are safe to share between threads.

#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"
#include "tensorwire/limits.h"
#include "tensorwire/message.h"
#include "tensorwire/spec.h"
#include "tensorwire/v1/type_spec.pb.h"

namespace tensorwire {

class TypeSpec;
// The type of a dense or a composite value.
using ValueSpec = std::variant<TensorSpec, TypeSpec>;

struct SparseSpec {
  DType dtype = DType::kFloat32;
  PartialShape shape = PartialShape::UnknownRank();
};

struct RaggedSpec {
  DType dtype = DType::kFloat32;
  // A known ragged dim is uniform.
  PartialShape shape = PartialShape::UnknownRank();
  int ragged_rank = -1;  // -1 means rank - 1, as in TensorFlow.
  DType splits_dtype = DType::kInt64;
};

struct IndexedSlicesSpec {
  DType dtype = DType::kFloat32;
  PartialShape shape = PartialShape::UnknownRank();
  DType indices_dtype = DType::kInt64;
  std::optional<DType> dense_shape_dtype = {};  // Empty if it has none.
  PartialShape indices_shape = {kUnknownDim};
};

struct RowPartitionSpec {
  int64_t nrows = kUnknownDim;
  int64_t nvals = kUnknownDim;
  int64_t uniform_row_length = kUnknownDim;
  DType dtype = DType::kInt64;
};

struct OptionalSpec {
  v1::StructuredValue element;  // See ToStructuredValue.
};

struct ExtensionSpec {
  std::string name;  // The Python class's __name__, without ".Spec".
  // Specs for the fields that hold tensors, and values for the static ones.
  std::vector<std::pair<std::string, v1::StructuredValue>> fields;
};

// A validated TypeSpecProto. Classes without a struct above are carried through
// unchanged. Cheap to copy.
class TypeSpec {
 public:
  static absl::StatusOr<TypeSpec> Make(const SparseSpec& spec);
  static absl::StatusOr<TypeSpec> Make(const RaggedSpec& spec);
  static absl::StatusOr<TypeSpec> Make(const IndexedSlicesSpec& spec);
  static absl::StatusOr<TypeSpec> Make(const RowPartitionSpec& spec);
  static absl::StatusOr<TypeSpec> Make(const OptionalSpec& spec);
  static absl::StatusOr<TypeSpec> Make(const ExtensionSpec& spec);

  // These fail for another class, and for a dtype that no value can have.
  absl::StatusOr<SparseSpec> AsSparse() const;
  absl::StatusOr<RaggedSpec> AsRagged() const;
  absl::StatusOr<IndexedSlicesSpec> AsIndexedSlices() const;
  absl::StatusOr<RowPartitionSpec> AsRowPartition() const;
  absl::StatusOr<OptionalSpec> AsOptional() const;
  absl::StatusOr<ExtensionSpec> AsExtension() const;

  const v1::TypeSpecProto& proto() const { return state_->proto; }

  // The flat components in order, named such as "values" or "row_splits_0".
  // Unset for a class that defines them only in Python.
  const std::optional<std::vector<TensorSpec>>& components() const {
    return state_->components;
  }

  // Whether some value fits both.
  bool IsCompatibleWith(const TypeSpec& other) const;
  // The spec with everything that either one knows. Fails if they are
  // incompatible.
  absl::StatusOr<TypeSpec> Merge(const TypeSpec& other) const;

  // Compares by meaning, ignoring what a writer may leave out of the message.
  friend bool operator==(const TypeSpec& a, const TypeSpec& b) {
    return a.Canonical() == b.Canonical();
  }
  template <typename H>
  friend H AbslHashValue(H state, const TypeSpec& spec) {
    return H::combine(std::move(state), spec.Canonical());
  }

 private:
  struct State {
    v1::TypeSpecProto proto;
    std::optional<std::vector<TensorSpec>> components;
  };
  friend absl::StatusOr<TypeSpec> FromProto(const v1::TypeSpecProto&,
                                            const Limits&);
  explicit TypeSpec(State state)
      : state_(std::make_shared<State>(std::move(state))) {}
  std::string Canonical() const;

  std::shared_ptr<const State> state_;
};

absl::StatusOr<TypeSpec> FromProto(const v1::TypeSpecProto& proto,
                                   const Limits& limits = {});

// TypeSpecProto has no class for dense tensors; this is their message.
v1::TensorSpecProto ToProto(const TensorSpec& spec);
absl::StatusOr<TensorSpec> FromProto(const v1::TensorSpecProto& proto);

v1::StructuredValue ToStructuredValue(const ValueSpec& spec);
// Fails unless `value` is one spec.
absl::StatusOr<ValueSpec> FromProto(const v1::StructuredValue& value,
                                    const Limits& limits = {});

// Whether some value fits both.
bool AreCompatible(const ValueSpec& a, const ValueSpec& b);

// "ragged float32[?, ?] (ragged_rank 1, int64 splits)".
std::string ToString(const TypeSpec& spec);
std::string ToString(const ValueSpec& spec);

// For ToProto and FromProto in message.h: the message, its native type, and the
// options of FromProto and of ToProto.
namespace internal {
TW_INTERNAL_ROW(TensorSpecProto, TensorSpec, NoOptions, NoOptions);
TW_INTERNAL_ROW(TypeSpecProto, TypeSpec, Limits, NoOptions);
TW_INTERNAL_ROW(StructuredValue, ValueSpec, Limits, NoOptions);
}  // namespace internal

}  // namespace tensorwire

#endif  // TENSORWIRE_TYPE_SPEC_H_
