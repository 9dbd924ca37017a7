// Plain JSON to dense, ragged and sparse values.

#include <algorithm>
#include <cmath>
#include <deque>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "core/base/errors.h"
#include "core/codec/tensor_scan.h"
#include "core/numeric/scalar.h"
#include "io/json/json.h"
#include "io/json/values.h"
#include "proto/composite/components.h"

namespace tensorwire::internal {
namespace {

using Splits = std::vector<int64_t>;

// Nested lists, level by level. Level 0 divides the root into its rows.
struct Nesting {
  // The index of item `position` among those that `depth` levels lead to.
  std::string PathTo(size_t depth, int64_t position) const {
    DimVector index(depth);
    while (depth-- > 0) {
      const auto row = std::ranges::upper_bound(levels[depth], position) - 1;
      index[depth] = position - *row;
      position = row - levels[depth].begin();
    }
    return ListToString(index);
  }

  // The length that all rows of a level share, if they do and there is one.
  std::optional<int64_t> UniformLength(size_t level) const {
    const Splits& splits = levels[level];
    for (size_t i = 1; i < splits.size(); ++i) {
      if (splits[i] - splits[i - 1] != splits[1]) return std::nullopt;
    }
    return splits.size() > 1 ? std::optional(splits[1]) : std::nullopt;
  }

  std::vector<Splits> levels;
  std::vector<const Json*> leaves;
};

absl::StatusOr<Nesting> Unnest(const Json& root) {
  Nesting nesting = {{}, {&root}};
  const auto is_list = [](const Json* item) { return item->is_array(); };
  while (std::ranges::any_of(nesting.leaves, is_list)) {
    const auto stray = std::ranges::find_if_not(nesting.leaves, is_list);
    if (stray != nesting.leaves.end()) {
      return Invalid(
          "values are at different depths: ",
          nesting.PathTo(nesting.levels.size(), stray - nesting.leaves.begin()),
          " is a value, but others at its depth are lists");
    }
    Splits splits = {0};
    std::vector<const Json*> items;
    for (const Json* list : nesting.leaves) {
      for (const Json& item : *list) items.push_back(&item);
      splits.push_back(std::ssize(items));
    }
    nesting.levels.push_back(std::move(splits));
    nesting.leaves = std::move(items);
  }
  return nesting;
}

std::optional<double> RealOf(const Json& item) {
  if (item.is_number()) return item.get<double>();
  if (item == "NaN") return std::nan("");
  if (item == "Infinity") return HUGE_VAL;
  if (item == "-Infinity") return -HUGE_VAL;
  return std::nullopt;
}

DType InferDType(const Nesting& nesting, bool has_bare_floats) {
  const auto any = [&](auto test) {
    return std::ranges::any_of(nesting.leaves, test);
  };
  if (any([](const Json* item) { return item->contains("real"); })) {
    return DType::kComplex128;
  }
  if (nesting.leaves.empty() || has_bare_floats ||
      any(&Json::is_number_float)) {
    return DType::kFloat64;
  }
  if (!any(&Json::is_number)) {
    return nesting.leaves[0]->is_boolean() ? DType::kBool : DType::kString;
  }
  if (any(&Json::is_string)) return DType::kFloat64;
  const bool beyond_int64 = any([](const Json* item) {
    return item->is_number_unsigned() && item->get<uint64_t>() > INT64_MAX;
  });
  return beyond_int64 ? DType::kUInt64 : DType::kInt64;
}

// `decoded` keeps the strings that are not in the JSON as they are.
std::optional<Scalar> ScalarOf(const Json& item, DTypeKind kind,
                               std::deque<std::string>& decoded) {
  if (kind == DTypeKind::kBytes) {
    if (item.is_string()) {
      return std::string_view(item.get_ref<const std::string&>());
    }
    if (item.size() == 1 && item.contains("b64") && item["b64"].is_string() &&
        absl::Base64Unescape(item["b64"].get<std::string>(),
                             &decoded.emplace_back())) {
      return std::string_view(decoded.back());
    }
    return std::nullopt;
  }
  if (item.is_boolean() && kind == DTypeKind::kBool) return item.get<bool>();
  if (item.is_number_unsigned()) return item.get<uint64_t>();
  if (item.is_number_integer()) return item.get<int64_t>();
  if (item.size() == 2 && item.contains("real") && item.contains("imag")) {
    const std::optional<double> real = RealOf(item["real"]);
    const std::optional<double> imaginary = RealOf(item["imag"]);
    if (real && imaginary) return std::complex(*real, *imaginary);
  }
  const std::optional<double> real = RealOf(item);
  // From 2^53 on, the parser may already have rounded what was written.
  const bool exact = kind == DTypeKind::kFloat || kind == DTypeKind::kComplex ||
                     (real && std::abs(*real) < 0x1p53);
  return real && exact ? std::optional<Scalar>(*real) : std::nullopt;
}

absl::StatusOr<Tensor> ReadLeaves(const Nesting& nesting, DType dtype,
                                  Dims dims) {
  TW_ASSIGN_OR_RETURN(Buffer buffer, Buffer::Uninitialized(dtype, dims));
  const DTypeInfo& info = GetDTypeInfo(dtype);
  std::deque<std::string> decoded;
  for (int64_t i = 0; i < std::ssize(nesting.leaves); ++i) {
    const Json& item = *nesting.leaves[i];
    const std::optional<Scalar> value = ScalarOf(item, info.kind, decoded);
    absl::Status status =
        value ? StoreScalar(*value, dtype, buffer.view().data() + i * info.size)
              : Invalid(dtype, " cannot hold ",
                        Printable(item.dump().substr(0, 100)));
    if (status.ok() &&
        (dtype == DType::kVariant || dtype == DType::kResource)) {
      status = CheckElementMessage(
          dtype,
          WireReader(std::get<std::string_view>(*value), Limits().max_depth));
    }
    if (!status.ok()) {
      return Annotate(status,
                      "element " + nesting.PathTo(nesting.levels.size(), i));
    }
  }
  return std::move(buffer).Freeze();
}

// What the reader was told to expect.
struct Expected {
  std::optional<DType> dtype;
  PartialShape shape = PartialShape::UnknownRank();
  int ragged_rank = 0;
  DType splits_dtype = DType::kInt64;
};

Expected ExpectedOf(const ReadOptions& options) {
  if (!options.spec) return {options.dtype};
  if (const auto* dense = std::get_if<TensorSpec>(&*options.spec)) {
    return {dense->dtype, dense->shape};
  }
  const auto& spec = std::get<TypeSpec>(*options.spec);
  if (const auto ragged = spec.AsRagged(); ragged.ok()) {
    return {ragged->dtype, ragged->shape, ragged->ragged_rank,
            ragged->splits_dtype};
  }
  if (const auto sparse = spec.AsSparse(); sparse.ok()) return {sparse->dtype};
  return {options.dtype};
}

absl::StatusOr<Value> ReadLists(const Json& root, const Expected& expected,
                                bool has_bare_floats) {
  TW_ASSIGN_OR_RETURN(Nesting nesting, Unnest(root));
  // Empty lists end before they can show how deep they are.
  const int wanted = std::max(expected.shape.rank(), expected.ragged_rank + 1);
  while (nesting.leaves.empty() && std::ssize(nesting.levels) < wanted) {
    nesting.levels.push_back({0});
  }
  const int rank = static_cast<int>(nesting.levels.size());
  int ragged_rank = expected.ragged_rank < rank ? expected.ragged_rank : 0;
  DimVector dims;
  for (int level = 0; level < rank; ++level) {
    const std::optional<int64_t> length = nesting.UniformLength(level);
    dims.push_back(
        length.value_or(std::max<int64_t>(0, expected.shape.dim(level))));
    // As tf.ragged.constant does, this makes every inner dim ragged.
    if (!length && nesting.levels[level].size() > 1 && level > ragged_rank) {
      ragged_rank = rank - 1;
    }
  }
  const DType dtype =
      expected.dtype ? *expected.dtype : InferDType(nesting, has_bare_floats);
  if (ragged_rank == 0) return ReadLeaves(nesting, dtype, dims);
  std::vector<Tensor> row_splits;
  for (const Splits& splits :
       std::span(nesting.levels).subspan(1, ragged_rank)) {
    TW_ASSIGN_OR_RETURN(
        row_splits.emplace_back(),
        MakeIndices(splits, {std::ssize(splits)}, expected.splits_dtype));
  }
  dims[ragged_rank] = nesting.levels[ragged_rank].back();
  TW_ASSIGN_OR_RETURN(
      Tensor values,
      ReadLeaves(nesting, dtype, Dims(dims).subspan(ragged_rank)));
  return Composite::Ragged(std::move(values), std::move(row_splits));
}

absl::StatusOr<Value> ReadSparseObject(const Json& root,
                                       const Expected& expected,
                                       bool has_bare_floats) {
  const auto part = [&](const char* key,
                        const Expected& wanted) -> absl::StatusOr<Tensor> {
    if (root.size() != 3 || !root.contains(key)) {
      return Invalid(
          R"(a sparse value has exactly "indices", "values" and "dense_shape")");
    }
    TW_ASSIGN_OR_RETURN(
        const Value value,
        Annotate(ReadLists(root[key], wanted, has_bare_floats), key));
    const auto* const dense = std::get_if<Tensor>(&value);
    if (dense != nullptr && wanted.shape.IsCompatibleWith(dense->shape())) {
      return *dense;
    }
    return Invalid(key, " is ", SpecOf(value), ", but must have shape ",
                   wanted.shape);
  };
  TW_ASSIGN_OR_RETURN(const Tensor dims,
                      part("dense_shape", {DType::kInt64, {kUnknownDim}}));
  TW_ASSIGN_OR_RETURN(
      Tensor indices,
      part("indices", {DType::kInt64, {kUnknownDim, dims.shape().dim(0)}}));
  TW_ASSIGN_OR_RETURN(Tensor values,
                      part("values", {expected.dtype, {kUnknownDim}}));
  return Composite::Sparse(std::move(indices), std::move(values),
                           ReadIndices(dims));
}

}  // namespace

absl::StatusOr<Value> ParseValues(std::string_view json,
                                  const ReadOptions& options) {
  const auto* const wanted =
      options.spec ? std::get_if<TypeSpec>(&*options.spec) : nullptr;
  if (wanted != nullptr && !wanted->AsRagged().ok() &&
      !wanted->AsSparse().ok()) {
    return Advise(Invalid("values JSON cannot hold ", *wanted),
                  Remedy::Kind::kFlatKeys);
  }
  bool has_bare_floats = false;
  TW_ASSIGN_OR_RETURN(const Json root,
                      ParsePlainJson(json, options.limits, &has_bare_floats));
  const bool sparse =
      root.is_object() && !root.contains("b64") && !root.contains("real");
  return (sparse ? ReadSparseObject : ReadLists)(root, ExpectedOf(options),
                                                 has_bare_floats);
}

}  // namespace tensorwire::internal
