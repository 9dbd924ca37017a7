// Requests and warmup files, held against a model.

#include "io/document/format.h"
#include "io/records/feed.h"
#include "io/records/warmup.h"
#include "io/rest/body.h"
#include "proto/example/feature_rules.h"
#include "proto/example/gatherer.h"
#include "proto/message/reflection.h"
#include "proto/serving/serving_rules.h"
#include "tensorwire/request.h"

namespace tensorwire {
namespace {

// Empty if the message is no call with Examples.
std::optional<absl::StatusOr<std::string>> CheckExampleMessage(
    const Signatures& signatures, const Document& document,
    const Limits& limits, internal::Remarks& remarks) {
  const std::string type =
      document.message != nullptr ? internal::TypeName(*document.message) : "";
  const auto check = [&](const auto& request) -> absl::StatusOr<std::string> {
    TW_RETURN_IF_ERROR(request.status());
    TW_RETURN_IF_ERROR(CheckExamples(signatures, *request, limits));
    return "a request of " +
           internal::Counted(request->input.examples.shape().dim(0), "Example");
  };
  if (type == "MultiInferenceRequest") {
    const auto request =
        DecodeMultiInferenceRequest(internal::Deterministic(*document.message));
    for (const InferenceTask& task :
         request.value_or(MultiInferenceRequest()).tasks)
      AddRemarks(signatures, task.model_spec, remarks);
    return check(request);
  }
  if (type != "ClassificationRequest") return std::nullopt;
  const auto request =
      DecodeExampleRequest(internal::Deterministic(*document.message));
  if (request.ok()) AddRemarks(signatures, request->model_spec, remarks);
  return check(request);
}

absl::StatusOr<std::string> CheckRestBody(const Signatures& signatures,
                                          std::string_view json,
                                          const Limits& limits,
                                          internal::Remarks& remarks) {
  TW_ASSIGN_OR_RETURN(const auto keys,
                      internal::RestBody(json, limits).Survey());
  if (keys.contains("examples")) {
    TW_ASSIGN_OR_RETURN(const ExampleRequest request,
                        ReadRestExamples(json, signatures, limits));
    AddRemarks(signatures, request.model_spec, remarks);
    TW_RETURN_IF_ERROR(CheckExamples(signatures, request, limits));
  } else {
    TW_ASSIGN_OR_RETURN(const RestRequest body,
                        ReadRestRequest(json, signatures, limits));
    AddRemarks(signatures, body.request, remarks);
    TW_RETURN_IF_ERROR(CheckExamples(signatures, body.request, limits));
  }
  return "a REST body";
}

// As the default signature would parse them.
absl::StatusOr<std::string> CheckDataset(const Signatures& signatures,
                                         RecordReader& records,
                                         const Limits& limits) {
  TW_ASSIGN_OR_RETURN(const Signature* signature, FindSignature(signatures));
  const auto parses = [](const Parameter& input) {
    return input.examples.has_value();
  };
  if (std::ranges::count_if(signature->inputs, parses) != 1) {
    return internal::Invalid(
        "it holds Examples, not warmup records, and the model shows no one "
        "input that parses them");
  }
  const ExampleSpec& spec =
      *std::ranges::find_if(signature->inputs, parses)->examples;
  TW_RETURN_IF_ERROR(internal::CheckExampleSpec(spec));
  constexpr int64_t kRowsKept = 256;
  std::optional<internal::ColumnGatherer> gatherer;
  TW_RETURN_IF_ERROR(
      internal::ForEachRecord(records, [&](std::string_view record) {
        if (!gatherer || gatherer->rows() == kRowsKept)
          gatherer.emplace(internal::ColumnGatherer::Options{.spec = &spec,
                                                             .limits = limits});
        return gatherer->Add(record);
      }));
  return internal::Counted(records.records_read(), "Example");
}

// Returns what passed.
absl::StatusOr<std::string> CheckBytes(const Signatures& signatures,
                                       const SharedBytes& bytes,
                                       const std::string& path,
                                       const ReadOptions& options,
                                       internal::Remarks& remarks) {
  const DecodeOptions decode = {Aliasing::kAlways, options.lenient,
                                options.limits};
  internal::Source source(InputFile(bytes), path);
  TW_ASSIGN_OR_RETURN(const internal::Format* format,
                      DetectFormat(source, {.format = options.format}));
  if (format->name.starts_with("rest-"))
    return CheckRestBody(signatures, bytes.bytes, options.limits, remarks);
  // A sound binary request is checked where it lies, with no message between.
  absl::StatusOr<PredictRequest> request = absl::UnknownError("");
  if (format == internal::FormatTable()[0])
    request = DecodeRequest(bytes.bytes, decode);
  if (absl::IsInvalidArgument(request.status()) &&
      internal::Advises(request.status(), Remedy::Kind::kSetType)) {
    return internal::Invalid(
        "it is a PredictionLog, without the TFRecord around it that a warmup "
        "file needs");
  }
  if (!request.ok() || request->inputs.empty()) {
    ReadOptions untyped = options;
    untyped.type.clear();
    if (const auto other = ReadDocument(InputFile(bytes), path, untyped);
        other.ok()) {
      if (auto verdict =
              CheckExampleMessage(signatures, *other, options.limits, remarks))
        return *verdict;
      if (other->record_type == "Example" && !IsWarmupPath(path))
        return CheckDataset(signatures, *other->records, options.limits);
    }
    TW_ASSIGN_OR_RETURN(const Document document,
                        ReadDocument(InputFile(bytes), path, options));
    if (document.kind() == Document::Kind::kRecords) {
      TW_RETURN_IF_ERROR(internal::CheckWarmupRecords(
          signatures, *document.records, decode, remarks));
      return internal::Counted(document.records->records_read(),
                               "warmup record");
    }
    if (document.kind() != Document::Kind::kMessage) {
      return internal::Invalid("it is ", document.format,
                               ", not a request or a warmup file");
    }
    TW_ASSIGN_OR_RETURN(
        std::string binary,
        SerializeMessage(*document.message, MessageFormat::kBinary));
    TW_ASSIGN_OR_RETURN(request, DecodeRequest(std::move(binary), decode));
  }
  internal::Faults faults;
  faults.Check(internal::CheckRoutable(*request));
  if (faults.Check(CheckRequest(signatures, *request)))
    faults.Check(CheckExamples(signatures, *request, options.limits));
  internal::AddRemarks(signatures, *request, remarks);
  // A server of one's own can return a composite.
  if (const absl::Status fetched =
          internal::CheckFetchable(signatures, *request);
      !fetched.ok()) {
    remarks.warnings.emplace_back(fetched.message());
  }
  return faults.Finish(std::string("a request"));
}

}  // namespace

absl::StatusOr<CheckReport> CheckRequestFile(const Signatures& signatures,
                                             const std::string& path,
                                             const ReadOptions& options) {
  TW_ASSIGN_OR_RETURN(InputFile input, InputFile::Open(path));
  return CheckRequestFile(signatures, std::move(input), path, options);
}

absl::StatusOr<CheckReport> CheckRequestFile(const Signatures& signatures,
                                             InputFile input,
                                             const std::string& file_name,
                                             const ReadOptions& options) {
  if (!options.format.empty())
    TW_RETURN_IF_ERROR(FormatInfoOf(options.format).status());
  TW_ASSIGN_OR_RETURN(const SharedBytes bytes,
                      Annotate(std::move(input).ReadAll(options.aliasing),
                               Printable(file_name)));
  internal::Remarks remarks;
  const absl::StatusOr<std::string> subject = internal::CatchOutOfMemory([&] {
    return CheckBytes(
        signatures, bytes, file_name,
        {.format = IsWarmupPath(file_name) ? "tfrecord" : options.format,
         .type = "PredictRequest",
         .aliasing = Aliasing::kAlways,
         .lenient = options.lenient,
         .limits = options.limits},
        remarks);
  });
  if (absl::IsResourceExhausted(subject.status())) {
    return Annotate(subject.status(), Printable(file_name));
  }
  return CheckReport{subject.status(), subject.value_or(""),
                     std::move(remarks.warnings), std::move(remarks.unchecked)};
}

}  // namespace tensorwire
