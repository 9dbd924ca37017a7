// Requests, warmup files and datasets, held against a model.

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/str_split.h"
#include "io/document/format.h"
#include "io/document/message_type.h"
#include "io/document/record_source.h"
#include "io/jobs/check/request_kind.h"
#include "io/records/compression.h"
#include "io/records/reading.h"
#include "io/records/warmup.h"
#include "io/rest/body.h"
#include "proto/message/reflection.h"
#include "proto/model/feature_demand.h"
#include "proto/serving/examples/example_checker.h"
#include "proto/serving/oip/schema.h"
#include "proto/serving/warmup_rules.h"
#include "tensorwire/request.h"

namespace tensorwire {
namespace internal {
namespace {

bool ParsesExamples(const Parameter& input) {
  return !ParsersOf(input).empty() || !input.unread_parsers.empty();
}

absl::Status UnframedLog() {
  return Invalid(
      "it is a PredictionLog, without the TFRecord around it that a warmup "
      "file needs");
}

absl::Status NothingToCheck() {
  return Invalid("it has no records, so nothing was checked");
}

// Each Check function returns what passed, such as "3 Examples".
class FileCheck {
 public:
  FileCheck(const Signatures& signatures, const ReadOptions& options)
      : signatures_(signatures),
        read_{.format = options.format,
              .aliasing = options.aliasing,
              .lenient = options.lenient,
              .limits = options.limits,
              .on_progress = options.on_progress} {
    read_.threads = options.threads;
  }

  absl::StatusOr<CheckReport> Run(Source source, const std::string& name) {
    const absl::StatusOr<std::string> subject =
        CatchOutOfMemory([&] { return CheckSource(std::move(source)); });
    // These say nothing about the request.
    if (absl::IsResourceExhausted(subject.status()) || unreadable_)
      return Annotate(subject.status(), Printable(name));
    Remarks remarks = checker_ ? std::move(checker_->remarks()) : Remarks();
    return CheckReport{subject.status(), subject.value_or(""),
                       std::move(remarks.warnings),
                       std::move(remarks.unchecked)};
  }

 private:
  RequestChecker& StartChecker(Route route) {
    return checker_.emplace(signatures_, route, read_.limits);
  }

  DecodeOptions InPlaceOptions() const {
    return {Aliasing::kAlways, read_.lenient, read_.limits};
  }

  absl::StatusOr<SharedBytes> ReadBytes(Source& source) {
    absl::StatusOr<SharedBytes> bytes = source.ReadAll();
    unreadable_ = !bytes.ok();
    return bytes;
  }

  absl::StatusOr<std::string> CheckSource(Source source) {
    source.set_aliasing(read_.aliasing);
    if (source.is_folder()) return ReadBytes(source).status();
    if (IsWarmupPath(source.path())) return CheckWarmupFile(source);
    TW_ASSIGN_OR_RETURN(const Format* format, DetectFormat(source, read_));
    read_.format = format->name;
    if (format->holds == Holds::kRecords) return CheckStream(std::move(source));
    TW_ASSIGN_OR_RETURN(const SharedBytes bytes, ReadBytes(source));
    if (format->rest_form) return CheckRestBody(bytes.bytes);
    if (format == FormatTable()[0]) return CheckBinary(bytes.bytes);
    return CheckOtherEncoding(bytes, source.path());
  }

  // Serving reads that file as records, whatever it holds.
  absl::StatusOr<std::string> CheckWarmupFile(Source& source) {
    TW_ASSIGN_OR_RETURN(const SharedBytes file, ReadBytes(source));
    if (!StartsWithRecord(file.bytes) && IsLogOfCall(file.bytes, read_.limits))
      return UnframedLog();
    TW_ASSIGN_OR_RETURN(RecordReader records,
                        RecordReader::Open(InputFile(file), {read_.limits}));
    return CheckWarmupStream(records);
  }

  absl::StatusOr<std::string> CheckWarmupStream(RecordReader& records) {
    RequestChecker& checker = StartChecker(Route::kWarmup);
    TW_RETURN_IF_ERROR(CheckWarmupRecords(records, InPlaceOptions(), checker));
    if (records.records_read() == 0)
      checker.remarks().NoteUnchecked("any request: the file has no records");
    return Counted(records.records_read(), "warmup record");
  }

  // The input of the default signature that takes a dataset's records.
  absl::StatusOr<const Parameter*> DatasetInput() const {
    TW_ASSIGN_OR_RETURN(const Signature* signature, FindSignature(signatures_));
    if (std::ranges::count_if(signature->inputs, ParsesExamples) != 1) {
      return Invalid(
          "it holds Examples, not warmup records, and the model does not have "
          "exactly one input that parses them");
    }
    return &*std::ranges::find_if(signature->inputs, ParsesExamples);
  }

  absl::StatusOr<std::string> CheckStream(Source source) {
    if (read_.aliasing != Aliasing::kNever && source.can_reopen() &&
        source.shards().empty()) {
      // One warmup record can be as large as a request.
      TW_ASSIGN_OR_RETURN(SharedBytes mapped, ReadBytes(source));
      source = Source(InputFile(std::move(mapped)), source.path());
    }
    const absl::StatusOr<const Parameter*> input = DatasetInput();
    if (input.ok()) read_.features = AllFeaturesOf(**input);
    TW_ASSIGN_OR_RETURN(const Document stream,
                        ReadSource(std::move(source), read_, ""));
    RecordSource& records = stream.records()->source();
    if (records.batches() == nullptr) {
      TW_ASSIGN_OR_RETURN(std::string subject,
                          CheckWarmupStream(*records.stored()));
      if (records.stored()->records_read() == 0) return NothingToCheck();
      return subject;
    }
    TW_RETURN_IF_ERROR(input.status());
    NoteWhatDatasetSkips(**input, StartChecker(Route::kDirect).remarks());
    ExampleChecker checker(**input, read_.limits);
    int64_t count = 0;
    TW_RETURN_IF_ERROR(ForEachRecord(records, [&](std::string_view record) {
      ++count;
      return checker.Check(record);
    }));
    if (count == 0) return NothingToCheck();
    return Counted(count, "Example");
  }

  void NoteWhatDatasetSkips(const Parameter& input, Remarks& remarks) const {
    remarks.NoteUnreadParsers(input);
    std::vector<std::string> others;
    for (const auto& [name, signature] : signatures_) {
      const auto asks_for_more = [&](const Parameter& other) {
        return ParsesExamples(other) &&
               (other.unread_parsers != input.unread_parsers ||
                !CompareFeatures(input, other).empty());
      };
      if (std::ranges::any_of(signature.inputs, asks_for_more))
        others.push_back(name);
    }
    if (!others.empty()) {
      remarks.NoteUnchecked("the signatures that parse other features: " +
                            QuoteAll(others));
    }
  }

  absl::StatusOr<std::string> CheckRestBody(std::string_view json) {
    const Limits& limits = read_.limits;
    RequestChecker& checker = StartChecker(Route::kDirect);
    TW_ASSIGN_OR_RETURN(const auto keys, RestBody(json, limits).Survey());
    if (keys.contains("examples")) {
      TW_ASSIGN_OR_RETURN(const ExampleRequest request,
                          ReadRestExamples(json, signatures_, limits));
      TW_RETURN_IF_ERROR(checker.Check(request));
    } else {
      TW_ASSIGN_OR_RETURN(const RestRequest body,
                          ReadRestRequest(json, signatures_, limits));
      TW_RETURN_IF_ERROR(checker.Check(body.request));
    }
    const absl::Status serving = CheckServingAccepts(json, signatures_, limits);
    if (serving.ok()) return "a REST body";
    for (const auto line : absl::StrSplit(serving.message(), '\n'))
      checker.remarks().Warn(std::string(line));
    return "a REST body for tensorwire's reader only: TensorFlow Serving "
           "refuses it";
  }

  template <typename Request>
  absl::StatusOr<std::string> CheckExampleCall(
      const absl::StatusOr<Request>& request) {
    TW_RETURN_IF_ERROR(request.status());
    TW_RETURN_IF_ERROR(StartChecker(Route::kGrpc).Check(*request));
    return "a request of " +
           Counted(request->input.examples.shape().dim(0), "Example");
  }

  absl::StatusOr<std::string> CheckOip(std::string_view bytes,
                                       OipMessage kind) {
    if (kind == OipMessage::kResponse || kind == OipMessage::kMetadata) {
      return Invalid(
          "it is a reply of the Open Inference Protocol, not a request");
    }
    TW_ASSIGN_OR_RETURN(
        const PredictRequest request,
        DecodeOipRequest(bytes, {Aliasing::kAlways, false, read_.limits}));
    TW_RETURN_IF_ERROR(StartChecker(Route::kGrpc).Check(request));
    return "a request of the Open Inference Protocol";
  }

  // It is decoded where it lies, with no generated message between.
  absl::StatusOr<std::string> CheckBinary(std::string_view bytes) {
    if (const OipMessage oip = RecognizeOip(bytes); oip != OipMessage::kNone)
      return CheckOip(bytes, oip);
    if (IsLogOfCall(bytes, read_.limits)) return UnframedLog();
    const RequestKind kind = KindOfRequest(bytes);
    if (kind == RequestKind::kClassifyOrRegress)
      return CheckExampleCall(DecodeExampleRequest(bytes, InPlaceOptions()));
    if (kind == RequestKind::kMultiInference)
      return CheckExampleCall(
          DecodeMultiInferenceRequest(bytes, InPlaceOptions()));
    const absl::StatusOr<PredictRequest> request =
        DecodeRequest(bytes, {Aliasing::kAlways, read_.lenient, read_.limits});
    if (!request.ok()) {
      TW_RETURN_IF_ERROR(RefuseUnsupportedWhole(bytes));
      return request.status();
    }
    TW_RETURN_IF_ERROR(StartChecker(Route::kGrpc).Check(*request));
    return "a request";
  }

  absl::StatusOr<std::string> CheckOtherEncoding(const SharedBytes& bytes,
                                                 const std::string& name) {
    absl::StatusOr<Document> document =
        ReadDocument(InputFile(bytes), name, read_);
    if (!document.ok()) {
      // Read as the likeliest type, it shows where its fault is.
      read_.type = "PredictRequest";
      TW_ASSIGN_OR_RETURN(document,
                          ReadDocument(InputFile(bytes), name, read_));
    }
    const std::string type = document->message() != nullptr
                                 ? document->message()->type
                                 : document->format;
    if (type == "PredictionLog") return UnframedLog();
    if (!type.ends_with("Request"))
      return Invalid("it is ", type, ", not a request or a warmup file");
    return CheckBinary(Deterministic(*ParsedIn(*document)));
  }

  const Signatures& signatures_;
  ReadOptions read_;
  std::optional<RequestChecker> checker_;
  bool unreadable_ = false;
};

}  // namespace
}  // namespace internal

absl::StatusOr<CheckReport> CheckRequestFile(const Signatures& signatures,
                                             const std::string& path,
                                             const ReadOptions& options) {
  if (!options.format.empty())
    TW_RETURN_IF_ERROR(FormatInfoOf(options.format).status());
  absl::StatusOr<internal::Source> source = internal::Source::Open(path);
  if (absl::IsDataLoss(source.status())) return CheckReport{source.status()};
  TW_RETURN_IF_ERROR(source.status());
  return internal::FileCheck(signatures, options).Run(*std::move(source), path);
}

absl::StatusOr<CheckReport> CheckRequestFile(const Signatures& signatures,
                                             InputFile input,
                                             const std::string& file_name,
                                             const ReadOptions& options) {
  if (!options.format.empty())
    TW_RETURN_IF_ERROR(FormatInfoOf(options.format).status());
  return internal::FileCheck(signatures, options)
      .Run({std::move(input), file_name}, file_name);
}

}  // namespace tensorwire
