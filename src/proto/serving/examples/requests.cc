#include "core/base/errors.h"
#include "core/base/memory.h"
#include "core/codec/tensor_scan.h"
#include "core/tensor/fill_budget.h"
#include "core/tensor/layout.h"
#include "core/tensor/tensor_builder.h"
#include "proto/serving/model_spec.h"
#include "tensorwire/example_calls.h"

namespace tensorwire {
namespace internal {
namespace {

// All three requests have their Input there, after one ModelSpec or some tasks.
constexpr int kInputField = v1::ClassificationRequest::kInputFieldNumber;
using ListFields = v1::ExampleListWithContext;

absl::Status CheckAreStrings(const Tensor& examples) {
  if (examples.dtype() == DType::kString && examples.shape().rank() == 1)
    return absl::OkStatus();
  return Invalid("the Examples must be string[?], not ", examples.spec());
}

absl::StatusOr<std::string> FinishWithInput(const MessagePlan& head,
                                            const ExampleInput& input) {
  TW_RETURN_IF_ERROR(CheckAreStrings(input.examples));
  int64_t size = input.context ? BytesFieldSize(ListFields::kContextFieldNumber,
                                                std::ssize(*input.context))
                               : 0;
  ForEachAddress(input.examples.view(), [&](const std::byte* element) {
    size += BytesFieldSize(ListFields::kExamplesFieldNumber,
                           std::ssize(Load<std::string_view>(element)));
    return true;
  });
  const int kind = input.context ? v1::Input::kExampleListWithContext
                                 : v1::Input::kExampleList;
  const int64_t total =
      head.size() + BytesFieldSize(kInputField, BytesFieldSize(kind, size));
  if (total > kMaxMessageBytes)
    return Invalid("the request needs ", total,
                   " bytes, and a message holds less than 2 GiB");
  TW_ASSIGN_OR_RETURN(std::string bytes, head.ToBytes());
  TW_RETURN_IF_ERROR(Reserve(bytes, total));
  AppendBytesHeader(kInputField, BytesFieldSize(kind, size), bytes);
  AppendBytesHeader(kind, size, bytes);
  ForEachAddress(input.examples.view(), [&](const std::byte* element) {
    AppendBytesField(ListFields::kExamplesFieldNumber,
                     Load<std::string_view>(element), bytes);
    return true;
  });
  if (input.context)
    AppendBytesField(ListFields::kContextFieldNumber, *input.context, bytes);
  return bytes;
}

class InputReader {
 public:
  explicit InputReader(bool aliases) : aliases_(aliases) {}

  absl::Status Merge(WireReader input) {
    for (WireField member; input.Next(member);) {
      if (member.tag != BytesTag(v1::Input::kExampleList) &&
          member.tag != BytesTag(v1::Input::kExampleListWithContext))
        continue;
      // Of the members of a oneof, the last one wins.
      if (std::exchange(kind_, member.number()) != member.number()) {
        examples_ = TensorBuilder(DType::kString);
        context_ = kind_ == v1::Input::kExampleList
                       ? std::nullopt
                       : std::optional<std::string>("");
      }
      TW_RETURN_IF_ERROR(MergeList(input.Nested(member)));
    }
    return input.status();
  }

  absl::StatusOr<ExampleInput> Finish() && {
    const int64_t count = examples_.count();
    TW_ASSIGN_OR_RETURN(Tensor examples, std::move(examples_).Finish({count}));
    return ExampleInput{std::move(examples), std::move(context_)};
  }

 private:
  absl::Status MergeList(WireReader list) {
    for (WireField field; list.Next(field);) {
      if (field.tag == BytesTag(ListFields::kExamplesFieldNumber)) {
        aliases_ ? examples_.Append(field.bytes)
                 : examples_.AppendCopy(field.bytes);
      } else if (field.tag == BytesTag(ListFields::kContextFieldNumber) &&
                 context_) {
        *context_ += field.bytes;
      }
    }
    return list.status();
  }

  bool aliases_;
  int kind_ = 0;
  TensorBuilder examples_{DType::kString};
  std::optional<std::string> context_;
};

// Parses all but the Input into `rest`.
absl::StatusOr<ExampleInput> SplitOffInput(std::string_view bytes,
                                           const DecodeOptions& options,
                                           google::protobuf::Message& rest) {
  TW_RETURN_IF_ERROR(CheckMessageSize(std::ssize(bytes), options.limits));
  return CatchOutOfMemory([&]() -> absl::StatusOr<ExampleInput> {
    InputReader input(options.aliasing != Aliasing::kNever);
    std::string others;
    int64_t index_bytes = 0;
    WireReader reader(bytes, options.limits.max_depth);
    for (WireField field; reader.Next(field);) {
      if (field.tag == BytesTag(kInputField)) {
        TW_RETURN_IF_ERROR(input.Merge(reader.Nested(field)));
      } else {
        others.append(field.start, reader.position());
        TW_RETURN_IF_ERROR(CountCallField(reader.position() - field.start,
                                          options.limits, index_bytes));
      }
    }
    TW_RETURN_IF_ERROR(reader.status());
    TW_RETURN_IF_ERROR(ParseMessage(others, MessageFormat::kBinary, &rest,
                                    {.limits = options.limits}));
    return std::move(input).Finish();
  });
}

}  // namespace
}  // namespace internal

absl::StatusOr<std::string> EncodeExampleRequest(
    const ExampleRequest& request) {
  internal::MessagePlan head;
  TW_RETURN_IF_ERROR(
      AppendModelSpec(v1::ClassificationRequest::kModelSpecFieldNumber,
                      request.model_spec, head));
  return internal::FinishWithInput(head, request.input);
}

absl::StatusOr<std::string> EncodeMultiInferenceRequest(
    const MultiInferenceRequest& request) {
  internal::MessagePlan head;
  for (const InferenceTask& task : request.tasks) {
    internal::MessagePlan fields;
    TW_RETURN_IF_ERROR(AppendModelSpec(v1::InferenceTask::kModelSpecFieldNumber,
                                       task.model_spec, fields));
    if (!task.method_name.empty()) {
      TW_RETURN_IF_ERROR(AppendText(v1::InferenceTask::kMethodNameFieldNumber,
                                    task.method_name, fields));
    }
    TW_ASSIGN_OR_RETURN(const std::string bytes, fields.ToBytes());
    head.AddField(v1::MultiInferenceRequest::kTasksFieldNumber, bytes);
  }
  return internal::FinishWithInput(head, request.input);
}

absl::StatusOr<ExampleRequest> DecodeExampleRequest(
    std::string_view bytes, const DecodeOptions& options) {
  v1::ClassificationRequest rest;
  TW_ASSIGN_OR_RETURN(ExampleInput input,
                      internal::SplitOffInput(bytes, options, rest));
  return ExampleRequest{internal::NativeModelSpec(rest.model_spec()),
                        std::move(input)};
}

absl::StatusOr<MultiInferenceRequest> DecodeMultiInferenceRequest(
    std::string_view bytes, const DecodeOptions& options) {
  v1::MultiInferenceRequest rest;
  MultiInferenceRequest request;
  TW_ASSIGN_OR_RETURN(request.input,
                      internal::SplitOffInput(bytes, options, rest));
  for (const v1::InferenceTask& task : rest.tasks()) {
    request.tasks.push_back(
        {internal::NativeModelSpec(task.model_spec()), task.method_name()});
  }
  return request;
}

absl::StatusOr<Tensor> MergeContext(const ExampleInput& input,
                                    const Limits& limits) {
  TW_RETURN_IF_ERROR(internal::CheckAreStrings(input.examples));
  const int64_t count = input.examples.shape().dim(0);
  if (!input.context || input.context->empty()) return input.examples;
  TW_RETURN_IF_ERROR(internal::FillBudget(limits).Take(
      count, std::ssize(*input.context),
      [] { return "the copies of the context"; }));
  return internal::CatchOutOfMemory([&] {
    internal::TensorBuilder merged(DType::kString);
    for (int64_t i = 0; i < count; ++i) {
      // Messages that are joined are merged.
      merged.AppendCopy(internal::Cat(
          *input.context, *input.examples.view().At<std::string_view>({i})));
    }
    return std::move(merged).Finish({count});
  });
}

}  // namespace tensorwire
