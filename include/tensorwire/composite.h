#ifndef TENSORWIRE_COMPOSITE_H_
#define TENSORWIRE_COMPOSITE_H_

// Sparse, ragged and other values that are made of several tensors. They are
// immutable, share their tensors, and are safe to use from many threads.

#include <concepts>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"
#include "tensorwire/compare.h"
#include "tensorwire/tensor.h"
#include "tensorwire/type_spec.h"
#include "tensorwire/wire.h"

namespace tensorwire {

class Composite;
using Value = std::variant<Tensor, Composite>;

// Use Tensor::Borrow to pass a view without a copy.
using NamedTensors = std::map<std::string, Tensor>;
using NamedValues = std::map<std::string, Value>;

struct DenseOptions {
  // The scalar for positions that have no value. The default is zero.
  std::optional<Tensor> padding = {};
  Limits limits = {};
};

// The components of a composite, by their roles.

struct SparseParts {
  Tensor indices;  // int64[count, rank]
  Tensor values;
  Tensor dense_shape;  // int64[rank]
};

struct RaggedParts {
  Tensor values;
  std::vector<Tensor> row_splits;  // From the outermost dim inwards.
};

struct IndexedSlicesParts {
  Tensor values;
  Tensor indices;
  std::optional<Tensor> dense_shape;
};

// A TypeSpec with its flat components. Every factory validates its arguments,
// and an error names the component and the position.
class Composite {
 public:
  static absl::StatusOr<Composite> Make(TypeSpec spec,
                                        std::vector<Tensor> components);

  // `indices` is int64[count, rank], in any order.
  static absl::StatusOr<Composite> Sparse(Tensor indices, Tensor values,
                                          Dims dense_shape);
  // `row_splits` go from the outermost dim inwards, all int32 or all int64.
  static absl::StatusOr<Composite> Ragged(Tensor values,
                                          std::vector<Tensor> row_splits);
  // A copy of nested containers of numbers, bools or strings, such as a
  // std::vector<std::vector<int>>. Each level but the outermost is ragged.
  template <std::ranges::sized_range Rows>
  static absl::StatusOr<Composite> RaggedFromRows(const Rows& rows);
  static absl::StatusOr<Composite> IndexedSlices(
      Tensor values, Tensor indices, std::optional<Tensor> dense_shape = {});
  // An ExtensionType whose fields all hold values. For static fields, give Make
  // an ExtensionSpec.
  static absl::StatusOr<Composite> Extension(
      std::string name,
      const std::vector<std::pair<std::string, Value>>& fields);

  // Leaves out the elements that equal the padding.
  static absl::StatusOr<Composite> SparseFromDense(
      const TensorView& dense, const DenseOptions& options = {});
  // With a padding, the innermost ragged rows lose the padding at their ends.
  static absl::StatusOr<Composite> RaggedFromDense(
      const TensorView& dense, int ragged_rank = 1,
      const DenseOptions& options = {});

  const TypeSpec& spec() const { return spec_; }
  const std::vector<Tensor>& components() const { return components_; }

  // These fail for another class.
  absl::StatusOr<SparseParts> AsSparse() const;
  absl::StatusOr<RaggedParts> AsRagged() const;
  absl::StatusOr<IndexedSlicesParts> AsIndexedSlices() const;

  // A field of an ExtensionType, by a path such as "mask" or "extras.ids".
  // TensorFlow may flatten the fields in any order. So unless this value was
  // made by Extension, the call fails if the components fit in several orders
  // that disagree about the field.
  absl::StatusOr<Value> Field(std::string_view path) const;

  // For sparse and ragged values. A repeated sparse index is an error.
  absl::StatusOr<Tensor> ToDense(const DenseOptions& options = {}) const;

 private:
  using Fields = std::vector<std::pair<std::string, Value>>;

  Composite(TypeSpec spec, std::vector<Tensor> components)
      : spec_(std::move(spec)), components_(std::move(components)) {}

  TypeSpec spec_;
  std::vector<Tensor> components_;
  std::shared_ptr<const Fields> given_fields_;  // Null unless from Extension.
};

namespace internal {

// The values and the row splits of nested containers.
template <typename T>
struct RowFlattener {
  using Leaf = std::conditional_t<std::is_convertible_v<T, std::string_view>,
                                  std::string_view, T>;
  static constexpr int kDepth = 0;
};

template <std::ranges::sized_range Rows>
  requires(!std::is_convertible_v<Rows, std::string_view>)
struct RowFlattener<Rows> {
  using Inner = RowFlattener<std::ranges::range_value_t<Rows>>;
  using Leaf = typename Inner::Leaf;
  static constexpr int kDepth = Inner::kDepth + 1;
  static_assert(
      !std::is_same_v<Leaf, std::string_view> ||
          std::is_reference_v<std::ranges::range_reference_t<const Rows>>,
      "these strings are temporaries; put them in a container first");

  // `splits` points to those of this level, and the deeper ones follow.
  static void Append(const Rows& rows, std::vector<Leaf>& values,
                     std::vector<int64_t>* splits) {
    if constexpr (kDepth == 1) {
      values.insert(values.end(), std::ranges::begin(rows),
                    std::ranges::end(rows));
    } else {
      for (const auto& row : rows) {
        splits->push_back(splits->back() + std::ranges::ssize(row));
        Inner::Append(row, values, splits + 1);
      }
    }
  }
};

}  // namespace internal

template <std::ranges::sized_range Rows>
absl::StatusOr<Composite> Composite::RaggedFromRows(const Rows& rows) {
  using Flattener = internal::RowFlattener<Rows>;
  using Leaf = typename Flattener::Leaf;
  static_assert(Flattener::kDepth > 1 && Element<Leaf>,
                "expected containers of containers of numbers or strings");
  std::vector<Leaf> values;
  std::vector<std::vector<int64_t>> splits(Flattener::kDepth - 1,
                                           std::vector<int64_t>{0});
  Flattener::Append(rows, values, splits.data());
  const auto to_tensor = []<typename T>(std::vector<T>& elements) {
    const int64_t count = std::ssize(elements);
    if constexpr (requires { Tensor::Adopt(std::move(elements), {count}); }) {
      return Tensor::Adopt(std::move(elements), {count});
    } else {
      return Tensor::CopyOf(elements, {count});
    }
  };
  std::vector<Tensor> row_splits;
  for (std::vector<int64_t>& level : splits) {
    TW_ASSIGN_OR_RETURN(row_splits.emplace_back(), to_tensor(level));
  }
  TW_ASSIGN_OR_RETURN(Tensor flat_values, to_tensor(values));
  return Ragged(std::move(flat_values), std::move(row_splits));
}

ValueSpec SpecOf(const Value& value);
// Flatten gives a value's tensors, and Unflatten rebuilds the value from them
// and its spec.
std::vector<Tensor> Flatten(const Value& value);
absl::StatusOr<Value> Unflatten(const ValueSpec& spec,
                                std::vector<Tensor> components);

// As in compare.h. Sparse values compare entry by entry, in their stored order.
std::optional<std::string> FindDifference(const Composite& actual,
                                          const Composite& expected,
                                          const Tolerance& tolerance = {});
std::string ToString(const Composite& composite);

namespace internal {
std::optional<std::string> FindValueDifference(const Value& actual,
                                               const Value& expected,
                                               const Tolerance& tolerance);
absl::StatusOr<Value> CastValue(const Value& value, DType dtype);
}  // namespace internal

// Templates, so that a Tensor still chooses the overload for views. They are
// inline because compilers disagree about the symbol of a constrained template.
template <std::same_as<Value> V>
std::string ToString(const V& value) {
  return std::visit([](const auto& one) { return ToString(one); }, value);
}
template <std::same_as<Value> V>
std::optional<std::string> FindDifference(const V& actual, const V& expected,
                                          const Tolerance& tolerance = {}) {
  return internal::FindValueDifference(actual, expected, tolerance);
}

// As Cast in copy.h, for the values of a dense, sparse, ragged or IndexedSlices
// value. One that has the dtype already is shared, not copied.
template <std::same_as<Value> V>
absl::StatusOr<Value> Cast(const V& value, DType dtype) {
  return internal::CastValue(value, dtype);
}

// The tensors in which TensorFlow serializes a composite.
enum class CompositeForm {
  kVariant,         // CompositeTensorVariant: any composite.
  kRaggedVariant,   // RaggedTensorToVariant, whole.
  kRaggedRows,      // RaggedTensorToVariant, batched: a variant for each row.
  kSparseStrings,   // serialize_sparse, as string[3].
  kSparseVariants,  // serialize_sparse, as variant[3].
};

// Packs a composite into one tensor, which you can then Encode.
absl::StatusOr<Tensor> SerializeComposite(
    const Composite& composite, CompositeForm form = CompositeForm::kVariant);

// Reads any of the forms. With `aliasing`, the result keeps the memory of
// `tensor` alive.
absl::StatusOr<Composite> DeserializeComposite(
    const Tensor& tensor, const DecodeOptions& options = {});

// Recognizes a serialized composite. The two sparse forms cannot be recognized,
// and give nullopt.
std::optional<CompositeForm> DetectCompositeForm(const TensorView& view);

}  // namespace tensorwire

#endif  // TENSORWIRE_COMPOSITE_H_
