// Reads ModelInferRequest and ModelInferResponse. It takes the bytes that
// libprotobuf takes, and gives them the same meaning.

#include <algorithm>
#include <array>
#include <map>
#include <memory>
#include <optional>
#include <ranges>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "core/base/errors.h"
#include "core/codec/exact_decoder.h"
#include "core/codec/tensor_scan.h"
#include "core/tensor/layout.h"
#include "core/wire/scattered_message.h"
#include "core/wire/wire_format.h"
#include "proto/serving/model_spec.h"
#include "proto/serving/oip/schema.h"
#include "tensorwire/oip.h"

namespace tensorwire {
namespace internal {
namespace {

template <typename Text>
absl::Status ReadOipText(const WireReader& reader, const WireField& field,
                         Text& text) {
  text = field.bytes;
  return CheckUtf8(reader, field);
}

absl::Status MergeOipParameter(WireReader reader, OipParameter& parameter) {
  using Fields = v1::InferParameter;
  for (WireField field; reader.Next(field);) {
    if (field.tag == VarintTag(Fields::kBoolParamFieldNumber)) {
      parameter = field.varint != 0;
    } else if (field.tag == VarintTag(Fields::kInt64ParamFieldNumber)) {
      parameter = static_cast<int64_t>(field.varint);
    } else if (field.tag == BytesTag(Fields::kStringParamFieldNumber)) {
      TW_RETURN_IF_ERROR(
          ReadOipText(reader, field, parameter.emplace<std::string>()));
    } else if (field.tag ==
               Tag(Fields::kDoubleParamFieldNumber, WireType::kFixed64)) {
      parameter = Load<double>(field.bytes.data());
    } else if (field.tag == VarintTag(Fields::kUint64ParamFieldNumber)) {
      parameter = field.varint;
    }
  }
  return reader.status();
}

// Where the values of an InferTensorContents are, as in kOipContentsFields.
using TypedContents = std::array<FieldValues, kOipContentsFields.size()>;

absl::Status LocateContents(WireReader reader, TypedContents& contents) {
  for (WireField field; reader.Next(field);) {
    if (field.number() > std::ssize(contents)) continue;
    const TypedField& typed = kOipContentsFields[field.number() - 1];
    FieldValues& values = contents[field.number() - 1];
    if (typed.kind == FieldKind::kViews && field.type() == WireType::kBytes) {
      reader = LocateStrings(reader, field, values);
    } else {
      TW_RETURN_IF_ERROR(LocateValues(reader, field, typed, values));
    }
  }
  return reader.status();
}

// Reads either message, as a request. Raw contents come after all the tensors,
// so it notes where everything is, and then makes the tensors.
class InferReader {
 public:
  InferReader(const InferSide& side, const DecodeOptions& options)
      : side_(side), options_(options) {}

  absl::StatusOr<PredictRequest> Read(std::span<const SharedBytes> pieces) && {
    TW_RETURN_IF_ERROR(CheckMessageSize(TotalSize(pieces), options_.limits));
    TW_RETURN_IF_ERROR(CatchOutOfMemory([&] {
      TW_RETURN_IF_ERROR(
          ForEachWholeRun(pieces, [&](const SharedBytes& run, bool joined) {
            // Memory that was joined here is nobody else's to change.
            const Aliasing asked = options_.aliasing;
            return ReadFields(
                run, joined ? std::max(asked, Aliasing::kWhenAligned) : asked);
          }));
      result_.model_spec = ModelSpecOfOip(name_, version_);
      return MakeTensors();
    }));
    return std::move(result_);
  }

 private:
  struct Located {
    SharedBytes bytes;
    Aliasing aliasing;
  };
  struct Header {
    Located contents;  // Its owner also keeps `name` and `datatype`.
    std::string_view name = {};
    std::string_view datatype = {};
    DimVector dims = {};
    OipParameters parameters = {};
  };

  absl::Status Count(int64_t bytes_kept) {
    return CountCallField(bytes_kept, options_.limits, index_bytes_);
  }

  absl::Status ReadFields(const SharedBytes& run, Aliasing aliasing) {
    WireReader reader(run.bytes, options_.limits.max_depth);
    for (WireField field; reader.Next(field);) {
      if (field.type() != WireType::kBytes) continue;
      const int number = field.number();
      const bool is_tensor = number == InferFields::kInputsFieldNumber;
      TW_RETURN_IF_ERROR(Count(
          is_tensor || number == side_.raw ? 0 : std::ssize(field.bytes)));
      if (is_tensor) {
        Header& header =
            headers_.emplace_back(Header{{{{}, run.owner}, aliasing}});
        TW_RETURN_IF_ERROR(
            Blame(ReadHeader(reader.Nested(field), header), header));
      } else if (number == side_.raw) {
        raw_.push_back({{field.bytes, run.owner}, aliasing});
      } else {
        TW_RETURN_IF_ERROR(ReadOtherField(reader, field));
      }
    }
    return reader.status();
  }

  absl::Status ReadOtherField(const WireReader& reader,
                              const WireField& field) {
    switch (field.number()) {
      case InferFields::kModelNameFieldNumber:
        return ReadOipText(reader, field, name_);
      case InferFields::kModelVersionFieldNumber:
        return ReadOipText(reader, field, version_);
      case InferFields::kIdFieldNumber:
        return ReadOipText(reader, field, result_.oip.id);
      case InferFields::kParametersFieldNumber:
        return ReadParameter(reader.Nested(field), result_.oip.parameters);
      default:
        return field.number() == side_.requested_outputs
                   ? ReadRequestedOutput(reader.Nested(field))
                   : absl::OkStatus();
    }
  }

  // One entry of a map.
  static absl::Status ReadParameter(WireReader reader,
                                    OipParameters& parameters) {
    std::string name;
    OipParameter value;
    for (WireField field; reader.Next(field);) {
      if (field.tag == BytesTag(kOipMapKey)) {
        TW_RETURN_IF_ERROR(ReadOipText(reader, field, name));
      } else if (field.tag == BytesTag(kOipMapValue)) {
        TW_RETURN_IF_ERROR(MergeOipParameter(reader.Nested(field), value));
      }
    }
    parameters.insert_or_assign(std::move(name), std::move(value));
    return reader.status();
  }

  absl::Status ReadRequestedOutput(WireReader reader) {
    std::string& name = result_.output_filter.emplace_back();
    OipParameters parameters;
    for (WireField field; reader.Next(field);) {
      if (field.tag == BytesTag(InferOutputFields::kNameFieldNumber)) {
        TW_RETURN_IF_ERROR(ReadOipText(reader, field, name));
      } else if (field.tag ==
                 BytesTag(InferOutputFields::kParametersFieldNumber)) {
        TW_RETURN_IF_ERROR(Count(0));
        TW_RETURN_IF_ERROR(ReadParameter(reader.Nested(field), parameters));
      }
    }
    if (!parameters.empty())
      result_.oip.output_parameters[name] = std::move(parameters);
    return reader.status();
  }

  absl::Status ReadHeader(WireReader reader, Header& header) {
    using Fields = InferTensorFields;
    absl::InlinedVector<std::string_view, 1> parts;
    for (WireField field; reader.Next(field);) {
      if (field.tag == BytesTag(Fields::kNameFieldNumber)) {
        TW_RETURN_IF_ERROR(ReadOipText(reader, field, header.name));
      } else if (field.tag == BytesTag(Fields::kDatatypeFieldNumber)) {
        TW_RETURN_IF_ERROR(ReadOipText(reader, field, header.datatype));
      } else if (field.number() == Fields::kShapeFieldNumber) {
        TW_RETURN_IF_ERROR(ScanDims(reader, field, header.dims));
      } else if (field.tag == BytesTag(Fields::kParametersFieldNumber)) {
        TW_RETURN_IF_ERROR(Count(std::ssize(field.bytes)));
        TW_RETURN_IF_ERROR(
            ReadParameter(reader.Nested(field), header.parameters));
      } else if (field.tag == BytesTag(Fields::kContentsFieldNumber)) {
        if (!parts.empty()) TW_RETURN_IF_ERROR(Count(0));
        parts.push_back(field.bytes);
      }
    }
    TW_RETURN_IF_ERROR(reader.status());
    return JoinContents(parts, header.contents.bytes);
  }

  // Messages that repeat are merged, which is what joining them does.
  absl::Status JoinContents(std::span<const std::string_view> parts,
                            SharedBytes& contents) const {
    if (parts.size() == 1) contents.bytes = parts[0];
    if (parts.size() <= 1) return absl::OkStatus();
    using Owners = std::pair<std::string, std::shared_ptr<const void>>;
    const auto owners = std::make_shared<Owners>("", contents.owner);
    for (const std::string_view part : parts) {
      TW_RETURN_IF_ERROR(CheckWhole(part, contents_depth()));
      owners->first += part;
    }
    contents = {owners->first, owners};
    return absl::OkStatus();
  }

  // The contents are inside a tensor, which is inside the call.
  int contents_depth() const { return options_.limits.max_depth - 2; }

  absl::Status Blame(const absl::Status& status, const Header& header) const {
    if (status.ok()) return status;
    return Annotate(status, Cat(side_.tensors_name, " ", Quote(header.name)));
  }

  absl::Status MakeTensors() {
    for (const Header& header : headers_) {
      // In this extension of Triton's, the message does not hold the values.
      if (header.parameters.contains("shared_memory_region")) {
        return Blame(absl::UnimplementedError("shared memory is not supported"),
                     header);
      }
    }
    if (!raw_.empty() && raw_.size() != headers_.size()) {
      return Invalid(side_.raw_name, " has ",
                     Counted(std::ssize(raw_), "buffer"),
                     ", but needs one for each of the ",
                     Counted(std::ssize(headers_), side_.tensors_name), ": ",
                     QuoteAll(headers_ | std::views::transform(&Header::name)));
    }
    for (size_t i = 0; i < headers_.size(); ++i) {
      TW_RETURN_IF_ERROR(
          Blame(MakeTensor(headers_[i], raw_.empty() ? nullptr : &raw_[i]),
                headers_[i]));
    }
    return absl::OkStatus();
  }

  absl::Status MakeTensor(Header& header, const Located* raw) {
    const auto [entry, is_new] =
        result_.inputs.try_emplace(std::string(header.name));
    if (!is_new) return Invalid("the name is used twice");
    if (!header.parameters.empty())
      result_.oip.input_parameters[entry->first] = std::move(header.parameters);
    TW_ASSIGN_OR_RETURN(const OipDatatype* datatype,
                        FindOipDatatype(header.datatype));
    TypedContents contents = {};
    TW_RETURN_IF_ERROR(LocateContents(
        {header.contents.bytes.bytes, contents_depth()}, contents));
    const auto& [source, aliasing] = raw != nullptr ? *raw : header.contents;
    const ExactFields fields = {
        .dtype = datatype->dtype,
        .dims = header.dims,
        .raw = raw != nullptr ? std::optional(source.bytes) : std::nullopt,
        .raw_name = side_.raw_name,
        .typed_fields = kOipContentsFields,
        .values = contents,
        .own = datatype->contents};
    TW_ASSIGN_OR_RETURN(entry->second,
                        DecodeExact(fields, source.owner, aliasing));
    return absl::OkStatus();
  }

  const InferSide& side_;
  DecodeOptions options_;
  int64_t index_bytes_ = 0;
  std::string name_;
  std::string version_;
  absl::InlinedVector<Header, 4> headers_;
  absl::InlinedVector<Located, 4> raw_;
  PredictRequest result_;
};

}  // namespace
}  // namespace internal

absl::StatusOr<PredictRequest> DecodeOipRequest(
    std::span<const SharedBytes> pieces, const RequestDecodeOptions& options) {
  return internal::InferReader(
             internal::kInferRequest,
             {.aliasing = options.aliasing, .limits = options.limits})
      .Read(pieces);
}

absl::StatusOr<PredictResponse> DecodeOipResponse(
    std::span<const SharedBytes> pieces, const DecodeOptions& options) {
  TW_ASSIGN_OR_RETURN(
      PredictRequest read,
      internal::InferReader(internal::kInferResponse, options).Read(pieces));
  read.oip.output_parameters = std::exchange(read.oip.input_parameters, {});
  return PredictResponse{.model_spec = std::move(read.model_spec),
                         .outputs = std::move(read.inputs),
                         .oip = std::move(read.oip)};
}

absl::StatusOr<PredictRequest> DecodeOipRequest(
    std::string_view bytes, const RequestDecodeOptions& options) {
  return DecodeOipRequest(std::array{SharedBytes{bytes, nullptr}}, options);
}

absl::StatusOr<PredictResponse> DecodeOipResponse(
    std::string_view bytes, const DecodeOptions& options) {
  return DecodeOipResponse(std::array{SharedBytes{bytes, nullptr}}, options);
}

}  // namespace tensorwire
