#include "core/base/errors.h"
#include "core/codec/decode.h"
#include "core/codec/message_plan.h"
#include "core/codec/tensor_scan.h"
#include "core/wire/scattered_message.h"
#include "proto/serving/model_spec.h"
#include "tensorwire/serving.h"

namespace tensorwire {
namespace {

using internal::BytesFieldSize;
using internal::BytesTag;
using internal::Invalid;
using internal::MessagePlan;
using internal::Quote;

constexpr int kMapKey = 1;
constexpr int kMapValue = 2;

// With a `width`, the length is padded to that many bytes.
void AppendHeader(int number, int64_t size, int width, MessagePlan& plan) {
  if (width == 0) return plan.AddHeader(number, size);
  std::string header(1, static_cast<char>(BytesTag(number)));
  for (int i = 1; i <= width; ++i, size >>= 7) {
    header += static_cast<char>((size & 0x7F) | (i < width ? 0x80 : 0));
  }
  plan.AddBytes(header);
}

absl::Status AppendTensors(int number, const NamedTensors& tensors,
                           const EncodeOptions& options, MessagePlan& plan) {
  // The padding depends on the lengths before it, and they on the padding. A
  // fixed width breaks the circle.
  const int width = options.payload_alignment > 1 ? 5 : 0;
  for (const auto& [name, tensor] : tensors) {
    const int64_t key_size = BytesFieldSize(kMapKey, std::ssize(name));
    internal::TensorEncoder encoder(tensor);
    if (const absl::Status status = encoder.Plan(
            options, plan.size() + key_size + int64_t{2} * (1 + width));
        !status.ok()) {
      return Annotate(status, Quote(name));
    }
    const int64_t value_size = width == 0
                                   ? BytesFieldSize(kMapValue, encoder.size())
                                   : 1 + width + encoder.size();
    AppendHeader(number, key_size + value_size, width, plan);
    TW_RETURN_IF_ERROR(AppendText(kMapKey, name, plan));
    AppendHeader(kMapValue, encoder.size(), width, plan);
    plan.Add(encoder, &tensor.owner());
  }
  return absl::OkStatus();
}

absl::Status AppendOtherFields(const std::string& fields, MessagePlan& plan) {
  if (fields.empty()) return absl::OkStatus();
  plan.AddBytes(fields);
  return Annotate(internal::CheckWhole(fields, Limits().max_depth),
                  "other_fields");
}

absl::Status PlanMessage(const PredictRequest& request,
                         const EncodeOptions& options, MessagePlan& plan) {
  using Fields = v1::PredictRequest;
  TW_RETURN_IF_ERROR(
      AppendModelSpec(Fields::kModelSpecFieldNumber, request.model_spec, plan));
  TW_RETURN_IF_ERROR(
      AppendTensors(Fields::kInputsFieldNumber, request.inputs, options, plan));
  for (const std::string& output : request.output_filter) {
    TW_RETURN_IF_ERROR(
        AppendText(Fields::kOutputFilterFieldNumber, output, plan));
  }
  return AppendOtherFields(request.other_fields, plan);
}

absl::Status PlanMessage(const PredictResponse& response,
                         const EncodeOptions& options, MessagePlan& plan) {
  using Fields = v1::PredictResponse;
  TW_RETURN_IF_ERROR(AppendTensors(Fields::kOutputsFieldNumber,
                                   response.outputs, options, plan));
  TW_RETURN_IF_ERROR(AppendModelSpec(Fields::kModelSpecFieldNumber,
                                     response.model_spec, plan));
  return AppendOtherFields(response.other_fields, plan);
}

// A log has no field that a request or a response would refuse: its Predict
// call even has the number of client_id.
bool HoldsLoggedCall(const std::string& fields, const Limits& limits) {
  v1::PredictionLog log;
  if (!ParseMessage(fields, MessageFormat::kBinary, &log, {.limits = limits})
           .ok()) {
    return false;
  }
  return !log.predict_log().request().inputs().empty() ||
         !log.predict_log().response().outputs().empty() ||
         log.predict_log().request().has_model_spec() ||
         log.multi_inference_log().has_request() ||
         log.session_run_log().has_request() ||
         !log.predict_streamed_log().request().empty();
}

// Reads either message. They differ in their field numbers.
class PredictReader {
 public:
  struct Numbers {
    int model_spec;
    int tensors;
    int output_filter;
  };

  PredictReader(Numbers numbers, const DecodeOptions& options)
      : numbers_(numbers),
        aliasing_(options.aliasing),
        options_(options),
        budget_(options.limits) {}

  absl::StatusOr<PredictRequest> Read(std::span<const SharedBytes> pieces) && {
    const int64_t size = internal::TotalSize(pieces);
    TW_RETURN_IF_ERROR(internal::CheckMessageSize(size, options_.limits));
    TW_RETURN_IF_ERROR(internal::CatchOutOfMemory([&] {
      return internal::ForEachWholeRun(pieces, [&](const SharedBytes& run,
                                                   bool joined) {
        // Memory that was joined here is nobody else's to change.
        options_.aliasing =
            joined ? std::max(aliasing_, Aliasing::kWhenAligned) : aliasing_;
        return ReadFields(run);
      });
    }));
    if (result_.inputs.empty() &&
        HoldsLoggedCall(result_.other_fields, options_.limits)) {
      return internal::Advise(
          Invalid("it is a PredictionLog, not the call in it"),
          Remedy::Kind::kSetType, {"PredictionLog"});
    }
    result_.model_spec = internal::NativeModelSpec(model_spec_);
    return std::move(result_);
  }

 private:
  absl::Status ReadFields(const SharedBytes& run) {
    internal::WireReader reader(run.bytes, options_.limits.max_depth);
    for (internal::WireField field; reader.Next(field);) {
      const bool is_tensor = field.tag == BytesTag(numbers_.tensors);
      TW_RETURN_IF_ERROR(internal::CountCallField(
          is_tensor ? 0 : reader.position() - field.start, options_.limits,
          index_bytes_));
      if (is_tensor) {
        TW_RETURN_IF_ERROR(ReadEntry(reader.Nested(field), run.owner));
      } else if (field.tag == BytesTag(numbers_.model_spec)) {
        TW_RETURN_IF_ERROR(
            ParseMessage(field.bytes, MessageFormat::kBinary, &model_spec_,
                         {.merge = true, .limits = options_.limits}));
      } else if (field.tag == BytesTag(numbers_.output_filter)) {
        TW_RETURN_IF_ERROR(internal::CheckUtf8(reader, field));
        result_.output_filter.emplace_back(field.bytes);
      } else {
        result_.other_fields.append(field.start, reader.position());
      }
    }
    return reader.status();
  }

  absl::Status ReadEntry(internal::WireReader reader,
                         const std::shared_ptr<const void>& owner) {
    std::string name;
    absl::InlinedVector<std::string_view, 1> parts;
    for (internal::WireField field; reader.Next(field);) {
      if (field.tag == BytesTag(kMapKey)) {
        TW_RETURN_IF_ERROR(internal::CheckUtf8(reader, field));
        name = field.bytes;
      } else if (field.tag == BytesTag(kMapValue)) {
        parts.push_back(field.bytes);
      }
    }
    TW_RETURN_IF_ERROR(reader.status());
    SharedBytes value = {parts.empty() ? "" : parts[0], owner};
    if (parts.size() > 1) {
      // Messages that repeat are merged, which is what joining them does.
      std::string merged;
      for (const std::string_view part : parts) {
        TW_RETURN_IF_ERROR(
            Annotate(internal::CheckWhole(part, options_.limits.max_depth),
                     "tensor " + Quote(name)));
        merged += part;
      }
      value = SharedBytes::FromString(std::move(merged));
    }
    absl::StatusOr<Tensor> tensor =
        internal::DecodeWithin(budget_, value, options_);
    if (!tensor.ok()) return Annotate(tensor.status(), "tensor " + Quote(name));
    result_.inputs.insert_or_assign(std::move(name), *std::move(tensor));
    return absl::OkStatus();
  }

  Numbers numbers_;
  Aliasing aliasing_;
  DecodeOptions options_;
  internal::FillBudget budget_;
  int64_t index_bytes_ = 0;
  v1::ModelSpec model_spec_;
  PredictRequest result_;
};

// Calls `finish`, a member of MessagePlan, on the plan of `message`.
template <typename Call, typename Finish, typename... Arguments>
std::invoke_result_t<Finish, MessagePlan&, Arguments...> PlanAndFinish(
    const Call& message, const EncodeOptions& options, Finish finish,
    Arguments... arguments) {
  MessagePlan plan;
  TW_RETURN_IF_ERROR(PlanMessage(message, options, plan));
  return (plan.*finish)(arguments...);
}

}  // namespace

absl::StatusOr<std::string> Encode(const PredictRequest& request,
                                   const EncodeOptions& options) {
  return PlanAndFinish(request, options, &MessagePlan::ToBytes);
}

absl::StatusOr<std::string> Encode(const PredictResponse& response,
                                   const EncodeOptions& options) {
  return PlanAndFinish(response, options, &MessagePlan::ToBytes);
}

absl::StatusOr<size_t> EncodedSize(const PredictRequest& request,
                                   const EncodeOptions& options) {
  return PlanAndFinish(request, options, &MessagePlan::CheckedSize);
}

absl::StatusOr<size_t> EncodedSize(const PredictResponse& response,
                                   const EncodeOptions& options) {
  return PlanAndFinish(response, options, &MessagePlan::CheckedSize);
}

absl::StatusOr<size_t> EncodeTo(const PredictRequest& request,
                                std::span<char> out,
                                const EncodeOptions& options) {
  return PlanAndFinish(request, options, &MessagePlan::WriteTo, out);
}

absl::StatusOr<size_t> EncodeTo(const PredictResponse& response,
                                std::span<char> out,
                                const EncodeOptions& options) {
  return PlanAndFinish(response, options, &MessagePlan::WriteTo, out);
}

absl::StatusOr<Segments> EncodeSegments(const PredictRequest& request,
                                        const EncodeOptions& options) {
  return PlanAndFinish(request, options, &MessagePlan::ToSegments);
}

absl::StatusOr<Segments> EncodeSegments(const PredictResponse& response,
                                        const EncodeOptions& options) {
  return PlanAndFinish(response, options, &MessagePlan::ToSegments);
}

absl::StatusOr<PredictRequest> DecodeRequest(
    std::span<const SharedBytes> pieces, const RequestDecodeOptions& options) {
  using Fields = v1::PredictRequest;
  TW_ASSIGN_OR_RETURN(
      PredictRequest request,
      PredictReader({Fields::kModelSpecFieldNumber, Fields::kInputsFieldNumber,
                     Fields::kOutputFilterFieldNumber},
                    {options.aliasing, options.lenient, options.limits})
          .Read(pieces));
  if (!request.other_fields.empty()) {
    v1::PredictRequest rest;
    TW_RETURN_IF_ERROR(ParseMessage(request.other_fields,
                                    MessageFormat::kBinary, &rest,
                                    {.limits = options.limits}));
  }
  return request;
}

absl::StatusOr<PredictResponse> DecodeResponse(
    std::span<const SharedBytes> pieces, const DecodeOptions& options) {
  using Fields = v1::PredictResponse;
  TW_ASSIGN_OR_RETURN(PredictRequest read,
                      PredictReader({Fields::kModelSpecFieldNumber,
                                     Fields::kOutputsFieldNumber, 0},
                                    options)
                          .Read(pieces));
  return PredictResponse{std::move(read.model_spec), std::move(read.inputs),
                         std::move(read.other_fields)};
}

absl::StatusOr<PredictRequest> DecodeRequest(
    std::string_view bytes, const RequestDecodeOptions& options) {
  return DecodeRequest(std::array{SharedBytes{bytes, nullptr}}, options);
}

absl::StatusOr<PredictResponse> DecodeResponse(std::string_view bytes,
                                               const DecodeOptions& options) {
  return DecodeResponse(std::array{SharedBytes{bytes, nullptr}}, options);
}

}  // namespace tensorwire
