// Plain JSON to dense, ragged and sparse values.

#include <map>

#include "core/base/errors.h"
#include "core/base/unicode.h"
#include "io/json/list_reader.h"
#include "proto/composite/components.h"
#include "tensorwire/json.h"

namespace tensorwire {
namespace internal {
namespace {

class ValuesReader {
 public:
  ValuesReader(std::string_view json, const Limits& limits)
      : json_(json), cursor_(limits) {}

  absl::Status Expect(const ValueSpec& spec) {
    if (const auto* dense = std::get_if<TensorSpec>(&spec)) {
      dtype_ = dense->dtype;
      layout_ = {dense->shape};
    } else if (const auto ragged = std::get<TypeSpec>(spec).AsRagged();
               ragged.ok()) {
      dtype_ = ragged->dtype;
      layout_ = {ragged->shape, ragged->ragged_rank, ragged->splits_dtype};
    } else if (const auto sparse = std::get<TypeSpec>(spec).AsSparse();
               sparse.ok()) {
      dtype_ = sparse->dtype;
    } else {
      return Advise(Invalid("values JSON cannot hold ", spec),
                    Remedy::Kind::kFlatKeys);
    }
    guessed_ = false;
    return DTypeFromNumber(static_cast<int32_t>(dtype_)).status();
  }

  // Starts again for each better guess of the dtype, of which there are few.
  absl::StatusOr<Value> Read() {
    while (true) {
      cursor_.Start(json_);
      ListReader values({dtype_, guessed_}, layout_);
      absl::StatusOr<Value> value = ReadWith(values);
      if (value.ok() || !values.elements().better_guess()) return value;
      dtype_ = *values.elements().better_guess();
    }
  }

 private:
  absl::StatusOr<Value> ReadWith(ListReader& values) {
    const JsonToken first = cursor_.Next();
    if (first.kind == JsonToken::Kind::kObjectStart) {
      const std::string_view key = cursor_.Peek().text;
      if (key != "b64" && key != "real" && key != "imag")
        return ReadSparse(values);
    }
    TW_RETURN_IF_ERROR(values.Read(first, cursor_));
    TW_RETURN_IF_ERROR(cursor_.ExpectEnd());
    return std::move(values).Finish();
  }

  static absl::StatusOr<Tensor> FinishPart(ListReader& reader,
                                           std::string_view key,
                                           const PartialShape& shape) {
    reader.layout() = {shape};
    TW_ASSIGN_OR_RETURN(const Value value,
                        Annotate(std::move(reader).Finish(), key));
    const auto* const dense = std::get_if<Tensor>(&value);
    if (dense != nullptr && shape.IsCompatibleWith(dense->shape()))
      return *dense;
    return Invalid(key, " is ", SpecOf(value), ", but must have shape ", shape);
  }

  absl::StatusOr<Value> ReadSparse(ListReader& values) {
    ListReader indices({DType::kInt64, /*guessed=*/false}, {});
    ListReader dense_shape({DType::kInt64, /*guessed=*/false}, {});
    std::map<std::string, ListReader*> unread = {{"indices", &indices},
                                                 {"values", &values},
                                                 {"dense_shape", &dense_shape}};
    constexpr std::string_view kKeys =
        R"(a sparse value has "indices", "values" and "dense_shape", once each)";
    while (cursor_.Peek().kind == JsonToken::Kind::kKey) {
      const std::string key(cursor_.Next().text);
      const auto part = unread.extract(key);
      if (!part) return Invalid(kKeys, "; found ", Quote(key));
      TW_RETURN_IF_ERROR(
          Annotate(part.mapped()->Read(cursor_.Next(), cursor_), key));
    }
    cursor_.Next();
    TW_RETURN_IF_ERROR(cursor_.ExpectEnd());
    if (!unread.empty()) return Invalid(kKeys);
    TW_ASSIGN_OR_RETURN(const Tensor dims,
                        FinishPart(dense_shape, "dense_shape", {kUnknownDim}));
    TW_ASSIGN_OR_RETURN(
        Tensor positions,
        FinishPart(indices, "indices", {kUnknownDim, dims.shape().dim(0)}));
    TW_ASSIGN_OR_RETURN(Tensor elements,
                        FinishPart(values, "values", {kUnknownDim}));
    return Composite::Sparse(std::move(positions), std::move(elements),
                             ReadIndices(dims));
  }

  std::string_view json_;
  JsonCursor cursor_;
  DType dtype_ = DType::kInvalid;
  bool guessed_ = true;
  ListLayout layout_;
};

absl::StatusOr<Value> ReadValuesJson(std::string_view json,
                                     const FromJsonOptions& options) {
  std::string decoded;
  TW_ASSIGN_OR_RETURN(json, DecodeSavedText(json, decoded));
  ValuesReader reader(json, options.limits);
  if (options.spec || options.dtype) {
    TW_RETURN_IF_ERROR(reader.Expect(
        options.spec ? *options.spec : TensorSpec{*options.dtype}));
  }
  TW_ASSIGN_OR_RETURN(Value value, reader.Read());
  if (!options.spec) return value;
  const auto* const composite = std::get_if<TypeSpec>(&*options.spec);
  // Lists cannot say that they are a ragged value without ragged dims.
  if (composite != nullptr && composite->components()->size() == 1)
    return Unflatten(*options.spec, Flatten(value));
  if (!AreCompatible(*options.spec, SpecOf(value)))
    return Invalid("it is ", SpecOf(value), ", but must be ", *options.spec);
  // The spec may know more, such as a uniform dim.
  TW_RETURN_IF_ERROR(Unflatten(*options.spec, Flatten(value)).status());
  return value;
}

}  // namespace
}  // namespace internal

absl::StatusOr<Value> FromJson(std::string_view json,
                               const FromJsonOptions& options) {
  return internal::CatchOutOfMemory(
      [&] { return internal::ReadValuesJson(json, options); });
}

}  // namespace tensorwire
