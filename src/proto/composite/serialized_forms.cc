// The variant and string tensors in which TensorFlow serializes composites.

#include <algorithm>

#include "core/base/errors.h"
#include "core/codec/decode.h"
#include "core/codec/message_plan.h"
#include "core/copy/concatenate.h"
#include "core/wire/wire_format.h"
#include "proto/composite/components.h"
#include "proto/composite/parts.h"
#include "proto/message/reflection.h"
#include "tensorwire/composite.h"
#include "tensorwire/message.h"

namespace tensorwire {
namespace {

using internal::BytesTag;
using internal::Cat;
using internal::Invalid;

constexpr std::string_view kCompositeType = "CompositeTensorVariant";
constexpr std::string_view kRaggedType = "RaggedTensorVariant";
constexpr std::string_view kTensorType = "tensorflow::Tensor";
enum VariantField { kTypeName = 1, kMetadata = 2, kTensors = 3 };

// A VariantTensorDataProto that views its bytes.
struct VariantData {
  std::string_view type_name;
  std::string_view metadata;
  std::vector<std::string_view> tensors;
};

absl::StatusOr<VariantData> ReadVariant(const TensorView& view,
                                        int64_t position,
                                        const Limits& limits) {
  internal::WireReader reader(
      internal::Load<std::string_view>(internal::AddressAt(view, position)),
      limits.max_depth);
  VariantData data;
  for (internal::WireField field; reader.Next(field);) {
    if (field.tag == BytesTag(kTypeName)) data.type_name = field.bytes;
    if (field.tag == BytesTag(kMetadata)) data.metadata = field.bytes;
    if (field.tag == BytesTag(kTensors)) data.tensors.push_back(field.bytes);
  }
  TW_RETURN_IF_ERROR(reader.status());
  return data;
}

// TensorFlow writes the tensors inside a variant with typed fields.
absl::StatusOr<std::string> WriteVariant(std::string_view type_name,
                                         std::string_view metadata,
                                         std::span<const Tensor> tensors) {
  internal::MessagePlan plan;
  plan.AddField(kTypeName, type_name);
  if (!metadata.empty()) plan.AddField(kMetadata, metadata);
  for (const Tensor& tensor : tensors) {
    internal::TensorEncoder encoder(tensor);
    TW_RETURN_IF_ERROR(encoder.Plan({.encoding = Encoding::kFields}));
    plan.AddHeader(kTensors, encoder.size());
    plan.Add(encoder);
  }
  return plan.ToBytes();
}

absl::StatusOr<Tensor> TensorOfElements(std::vector<std::string> elements,
                                        DType dtype, Dims dims) {
  auto owner = std::make_shared<
      std::pair<std::vector<std::string>, std::vector<std::string_view>>>();
  owner->first = std::move(elements);
  owner->second.assign(owner->first.begin(), owner->first.end());
  TW_ASSIGN_OR_RETURN(
      TensorView view,
      TensorView::FromBytes(std::as_bytes(std::span(owner->second)), dtype,
                            dims));
  return Tensor(std::move(view), std::move(owner));
}

// Row `row` of a ragged value, as its inner splits and then its values.
absl::StatusOr<std::vector<Tensor>> RaggedRow(const RaggedParts& parts,
                                              int64_t row) {
  int64_t begin = internal::IndexAt(parts.row_splits[0], row);
  int64_t end = internal::IndexAt(parts.row_splits[0], row + 1);
  std::vector<Tensor> tensors;
  for (const Tensor& level : std::span(parts.row_splits).subspan(1)) {
    TW_ASSIGN_OR_RETURN(const TensorView own,
                        level.view().Slice(0, begin, end + 1));
    std::vector<int64_t> splits = internal::ReadIndices(own);
    begin = splits.front();
    end = splits.back();
    for (int64_t& split : splits) split -= begin;
    TW_ASSIGN_OR_RETURN(
        tensors.emplace_back(),
        internal::MakeIndices(splits, {std::ssize(splits)}, level.dtype()));
  }
  TW_ASSIGN_OR_RETURN(tensors.emplace_back(),
                      parts.values.Slice(0, begin, end));
  return tensors;
}

absl::StatusOr<std::vector<std::string>> SerializeElements(
    const Composite& composite, CompositeForm form) {
  const std::vector<Tensor>& parts = composite.components();
  std::vector<std::string> elements;
  if (form == CompositeForm::kVariant) {
    v1::CompositeTensorVariantMetadata metadata;
    *metadata.mutable_type_spec_proto() = composite.spec().proto();
    TW_ASSIGN_OR_RETURN(
        elements.emplace_back(),
        WriteVariant(kCompositeType, internal::Deterministic(metadata), parts));
    return elements;
  }
  if (form == CompositeForm::kSparseStrings ||
      form == CompositeForm::kSparseVariants) {
    TW_RETURN_IF_ERROR(composite.spec().AsSparse().status());
    for (const Tensor& part : parts) {
      TW_ASSIGN_OR_RETURN(elements.emplace_back(),
                          form == CompositeForm::kSparseStrings
                              ? Encode(part, {.encoding = Encoding::kContent})
                              : WriteVariant(kTensorType, "", {&part, 1}));
    }
    return elements;
  }
  TW_ASSIGN_OR_RETURN(const RaggedParts ragged, composite.AsRagged());
  if (form == CompositeForm::kRaggedVariant) {
    std::vector<Tensor> tensors = ragged.row_splits;
    tensors.push_back(ragged.values);
    TW_ASSIGN_OR_RETURN(elements.emplace_back(),
                        WriteVariant(kRaggedType, "", tensors));
    return elements;
  }
  if (ragged.row_splits.empty())
    return Invalid("a ragged_rank of 0 has no rows");
  for (int64_t row = 0; row + 1 < ragged.row_splits[0].shape().dim(0); ++row) {
    TW_ASSIGN_OR_RETURN(const auto tensors, RaggedRow(ragged, row));
    TW_ASSIGN_OR_RETURN(elements.emplace_back(),
                        WriteVariant(kRaggedType, "", tensors));
  }
  return elements;
}

class FormReader {
 public:
  FormReader(const Tensor& tensor, const DecodeOptions& options)
      : tensor_(tensor), options_(options), budget_(options.limits) {}

  absl::StatusOr<Composite> ReadComposite() {
    TW_ASSIGN_OR_RETURN(const VariantData data,
                        ReadVariant(tensor_, 0, options_.limits));
    v1::CompositeTensorVariantMetadata metadata;
    TW_RETURN_IF_ERROR(ParseMessage(data.metadata, MessageFormat::kBinary,
                                    &metadata, {.limits = options_.limits}));
    TW_ASSIGN_OR_RETURN(TypeSpec spec,
                        FromProto(metadata.type_spec_proto(), options_.limits));
    TW_ASSIGN_OR_RETURN(auto parts, ReadTensors(0, kCompositeType));
    return Composite::Make(std::move(spec), std::move(parts));
  }

  absl::StatusOr<Composite> ReadRagged() {
    TW_ASSIGN_OR_RETURN(auto tensors, ReadTensors(0, kRaggedType));
    Tensor values = std::move(tensors.back());
    tensors.pop_back();
    if (!tensors.empty()) {
      return Composite::Ragged(std::move(values), std::move(tensors));
    }
    TW_ASSIGN_OR_RETURN(
        TypeSpec spec, TypeSpec::Make(RaggedSpec{values.dtype(), values.shape(),
                                                 /*ragged_rank=*/0}));
    return Composite::Make(std::move(spec), {std::move(values)});
  }

  absl::StatusOr<Composite> ReadRaggedRows() {
    std::vector<Tensor> values;
    std::vector<std::vector<int64_t>> levels;
    DType splits_dtype = DType::kInt64;
    for (int64_t row = 0; row < tensor_.view().num_elements(); ++row) {
      TW_RETURN_IF_ERROR(Annotate(AppendRow(row, values, levels, splits_dtype),
                                  Cat("row ", row)));
    }
    // A batch of rank 2 or more has uniform outer rows.
    std::vector<Tensor> row_splits;
    int64_t rows = tensor_.shape().dim(0);
    for (const int64_t length : tensor_.shape().dims().subspan(1)) {
      std::vector<int64_t> splits(rows + 1);
      for (int64_t row = 0; row <= rows; ++row) splits[row] = row * length;
      rows *= length;
      levels.insert(levels.begin() + std::ssize(row_splits), std::move(splits));
      row_splits.emplace_back();
    }
    row_splits.resize(levels.size());
    for (size_t i = 0; i < levels.size(); ++i) {
      TW_ASSIGN_OR_RETURN(
          row_splits[i], internal::MakeIndices(
                             levels[i], {std::ssize(levels[i])}, splits_dtype));
    }
    TW_ASSIGN_OR_RETURN(Tensor joined, internal::Concatenate(values, 0));
    return Composite::Ragged(std::move(joined), std::move(row_splits));
  }

  // serialize_many_sparse: the outer dims become those of the sparse value.
  absl::StatusOr<Composite> ReadSparseBatch() {
    const Dims batch = tensor_.shape().dims().first(tensor_.shape().rank() - 1);
    std::vector<Tensor> values;
    std::vector<int64_t> indices;
    std::vector<int64_t> dims(batch.begin(), batch.end());
    for (int64_t row = 0; row < tensor_.view().num_elements() / 3; ++row) {
      TW_ASSIGN_OR_RETURN(const Composite one,
                          Annotate(ReadSparse(3 * row), Cat("row ", row)));
      const SparseParts parts = internal::SparseIn(one.components());
      const std::vector<int64_t> own = internal::ReadIndices(parts.dense_shape);
      if (row == 0) dims.resize(batch.size() + own.size());
      if (dims.size() != batch.size() + own.size()) {
        return Invalid("row ", row, " has another rank than the first");
      }
      const auto inner = dims.begin() + std::ssize(batch);
      std::transform(own.begin(), own.end(), inner, inner, std::ranges::max);
      const internal::DimVector outer = internal::Unravel(row, batch);
      for (int64_t i = 0; i < parts.values.shape().dim(0); ++i) {
        indices.insert(indices.end(), outer.begin(), outer.end());
        for (int64_t axis = 0; axis < std::ssize(own); ++axis) {
          indices.push_back(
              internal::IndexAt(parts.indices, i * std::ssize(own) + axis));
        }
      }
      values.push_back(parts.values);
    }
    TW_ASSIGN_OR_RETURN(Tensor joined, internal::Concatenate(values, 0));
    TW_ASSIGN_OR_RETURN(Tensor index_tensor,
                        internal::MakeIndices(indices, {joined.shape().dim(0),
                                                        std::ssize(dims)}));
    return Composite::Sparse(std::move(index_tensor), std::move(joined), dims);
  }

  absl::StatusOr<Composite> ReadSparse(int64_t first) {
    std::vector<Tensor> parts;
    for (int64_t i = first; i < first + 3; ++i) {
      if (tensor_.dtype() == DType::kString) {
        const auto bytes =
            internal::Load<std::string_view>(internal::AddressAt(tensor_, i));
        TW_ASSIGN_OR_RETURN(parts.emplace_back(), ReadTensor(bytes, i - first));
      } else {
        TW_ASSIGN_OR_RETURN(const auto tensors, ReadTensors(i, kTensorType));
        parts.insert(parts.end(), tensors.begin(), tensors.end());
      }
    }
    if (parts.size() == 3) {
      const auto [indices, values, dense_shape] = internal::SparseIn(parts);
      if (dense_shape.spec().IsCompatibleWith({DType::kInt64, {kUnknownDim}})) {
        return Composite::Sparse(indices, values,
                                 internal::ReadIndices(dense_shape));
      }
    }
    return Invalid("expected indices, values and an int64 dense_shape");
  }

 private:
  absl::StatusOr<Tensor> ReadTensor(std::string_view bytes, int64_t number) {
    return Annotate(
        internal::DecodeWithin(budget_, {bytes, tensor_.owner()}, options_),
        Cat("component ", number));
  }

  absl::StatusOr<std::vector<Tensor>> ReadTensors(int64_t position,
                                                  std::string_view type_name) {
    TW_ASSIGN_OR_RETURN(const VariantData data,
                        ReadVariant(tensor_, position, options_.limits));
    if (data.type_name != type_name) {
      return Invalid("the variant is a ", internal::Quote(data.type_name),
                     ", not a ", type_name);
    }
    std::vector<Tensor> tensors;
    for (const std::string_view bytes : data.tensors) {
      TW_ASSIGN_OR_RETURN(Tensor tensor,
                          ReadTensor(bytes, std::ssize(tensors)));
      tensors.push_back(std::move(tensor));
    }
    return tensors;
  }

  absl::Status AppendRow(int64_t row, std::vector<Tensor>& values,
                         std::vector<std::vector<int64_t>>& levels,
                         DType& splits_dtype) {
    TW_ASSIGN_OR_RETURN(auto splits, ReadTensors(row, kRaggedType));
    if (row == 0) levels.assign(splits.size(), {0});
    if (splits.empty() || splits.size() != levels.size() ||
        splits.back().shape().rank() == 0) {
      return Invalid(
          "its ragged_rank differs from the first row's, or it has "
          "no values with an axis");
    }
    values.push_back(std::move(splits.back()));
    splits.pop_back();
    int64_t length = values.back().shape().dim(0);
    if (!splits.empty()) {
      TW_RETURN_IF_ERROR(Composite::Ragged(values.back(), splits).status());
      splits_dtype = splits[0].dtype();
      length = splits[0].shape().dim(0) - 1;
    }
    bool overflow = false;
    const auto append = [&](std::vector<int64_t>& level, int64_t step) {
      const int64_t last = level.back();
      overflow |= __builtin_add_overflow(last, step, &level.emplace_back());
    };
    append(levels[0], length);
    for (size_t level = 0; level < splits.size(); ++level) {
      for (int64_t i = 1; i < splits[level].shape().dim(0); ++i) {
        append(levels[level + 1], internal::IndexAt(splits[level], i) -
                                      internal::IndexAt(splits[level], i - 1));
      }
    }
    return overflow ? Invalid("the row splits overflow int64")
                    : absl::OkStatus();
  }

  const Tensor& tensor_;
  DecodeOptions options_;
  internal::FillBudget budget_;
};

}  // namespace

absl::StatusOr<Tensor> SerializeComposite(const Composite& composite,
                                          CompositeForm form) {
  return internal::CatchOutOfMemory([&]() -> absl::StatusOr<Tensor> {
    TW_ASSIGN_OR_RETURN(auto elements, SerializeElements(composite, form));
    internal::DimVector dims = {std::ssize(elements)};
    if (form == CompositeForm::kVariant ||
        form == CompositeForm::kRaggedVariant) {
      dims.clear();
    }
    return TensorOfElements(std::move(elements),
                            form == CompositeForm::kSparseStrings
                                ? DType::kString
                                : DType::kVariant,
                            dims);
  });
}

std::optional<CompositeForm> DetectCompositeForm(const TensorView& view) {
  if (view.dtype() != DType::kVariant || view.num_elements() == 0) {
    return std::nullopt;
  }
  const absl::StatusOr<VariantData> data = ReadVariant(view, 0, {});
  if (!data.ok()) return std::nullopt;
  if (data->type_name == kCompositeType && view.rank() == 0) {
    return CompositeForm::kVariant;
  }
  if (data->type_name != kRaggedType) return std::nullopt;
  if (view.rank() > 0) return CompositeForm::kRaggedRows;
  if (data->tensors.empty()) return std::nullopt;
  return CompositeForm::kRaggedVariant;
}

absl::StatusOr<Composite> DeserializeComposite(const Tensor& tensor,
                                               const DecodeOptions& options) {
  return internal::CatchOutOfMemory([&]() -> absl::StatusOr<Composite> {
    FormReader reader(tensor, options);
    const std::optional<CompositeForm> form = DetectCompositeForm(tensor);
    if (form == CompositeForm::kVariant) return reader.ReadComposite();
    if (form == CompositeForm::kRaggedVariant) return reader.ReadRagged();
    if (form == CompositeForm::kRaggedRows) return reader.ReadRaggedRows();
    if (internal::MayBeSerializedSparse(tensor)) {
      return tensor.shape().rank() == 1 ? reader.ReadSparse(0)
                                        : reader.ReadSparseBatch();
    }
    return Invalid(
        tensor.spec(),
        " is not a CompositeTensorVariant, a RaggedTensorVariant, or "
        "the three elements of serialize_sparse");
  });
}

}  // namespace tensorwire
