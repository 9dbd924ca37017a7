// A request or a warmup file, from the files of its inputs.

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "io/document/format.h"
#include "io/formats/message.h"
#include "io/jobs/request/write.h"
#include "proto/serving/request_checker.h"
#include "tensorwire/proto.h"
#include "tensorwire/request.h"

namespace tensorwire {
namespace internal {
namespace {

class RequestMaker {
 public:
  RequestMaker(const Signatures& signatures, const RequestPlan& plan,
               const std::string& path, const ReadOptions& read,
               const WriteOptions& write)
      : signatures_(signatures),
        plan_(plan),
        path_(path),
        read_(read),
        write_(write),
        warmup_(plan.warmup || IsWarmupPath(path)),
        request_{plan.model_spec, {}, plan.output_filter},
        checker_(signatures, warmup_ ? Route::kWarmup : Route::kDirect,
                 read.limits) {}

  absl::Status Run() {
    if (plan_.batch_sizes.size() > 1 && !warmup_)
      return Invalid("only a warmup file holds several batch sizes");
    TW_RETURN_IF_ERROR(GatherInputs());
    TW_ASSIGN_OR_RETURN(const std::vector<PredictRequest> requests, Fill());
    if (warmup_) WarnAboutWarmupFile();
    if (plan_.call != RequestPlan::Call::kPredict)
      return WriteExampleCalls(requests);
    for (const PredictRequest& request : requests)
      TW_RETURN_IF_ERROR(checker_.Check(request));
    PassWarningsOn();
    return warmup_ ? WriteWarmup(requests) : WritePredict(requests[0]);
  }

 private:
  void Warn(std::string_view warning) const {
    if (plan_.on_warning) plan_.on_warning(warning);
  }

  void PassWarningsOn() {
    for (const std::string& warning : checker_.remarks().warnings)
      Warn(warning);
  }

  void WarnAboutWarmupFile() const {
    const auto format = FormatNamed(write_.format);
    if (format.ok() && *format != &kRecordsFormat)
      Warn("a warmup file is a TFRecord, whatever format is asked for");
    if (CompressionOf(path_) != Compression::kNone)
      Warn(
          "TensorFlow Serving reads a warmup file only once it is "
          "decompressed");
  }

  const Signature& signature() const {
    return signatures_.at(request_.model_spec.signature_name);
  }

  // The signatures as one source of inputs sees them, which need not give all.
  Signatures ForOneSource() const {
    const bool shares =
        plan_.fill || (!plan_.body.empty() && !plan_.inputs.empty());
    Signatures partial = signatures_;
    for (auto& [name, one] : partial) {
      if (plan_.flat)
        one = FromProto(one.definition, read_.limits).value_or(one);
      for (Parameter& input : one.inputs) input.has_default |= shares;
    }
    return partial;
  }

  absl::Status ReadBody(Signatures signatures) {
    TW_ASSIGN_OR_RETURN(InputFile file, InputFile::Open(plan_.body));
    TW_ASSIGN_OR_RETURN(const SharedBytes json,
                        std::move(file).ReadAll(read_.aliasing));
    std::string& name = request_.model_spec.signature_name;
    if (signatures.contains(name))
      signatures["serving_default"] = signatures[name];
    std::string named_in_body;
    if (plan_.call == RequestPlan::Call::kPredict) {
      TW_ASSIGN_OR_RETURN(
          RestRequest body,
          ReadRestRequest(json.bytes, signatures, read_.limits));
      request_.inputs = std::move(body.request.inputs);
      named_in_body = body.request.model_spec.signature_name;
    } else {
      TW_ASSIGN_OR_RETURN(
          const ExampleRequest body,
          ReadRestExamples(json.bytes, signatures, read_.limits));
      TW_ASSIGN_OR_RETURN(request_.inputs["inputs"],
                          MergeContext(body.input, read_.limits));
      named_in_body = body.model_spec.signature_name;
    }
    if (name.empty()) name = named_in_body;
    if (named_in_body.empty() || named_in_body == name) return absl::OkStatus();
    return Invalid("it is for the signature ", Quote(named_in_body), ", not ",
                   Quote(name));
  }

  // Puts the given inputs, and the name of their signature, in `request_`.
  absl::Status GatherInputs() {
    const Signatures partial = ForOneSource();
    if (!plan_.body.empty())
      TW_RETURN_IF_ERROR(Annotate(ReadBody(partial), Printable(plan_.body)));
    std::string& name = request_.model_spec.signature_name;
    if (name.empty()) name = "serving_default";
    TW_ASSIGN_OR_RETURN(const Signature* wanted, FindSignature(partial, name));
    if (!plan_.body.empty() && plan_.inputs.empty()) return absl::OkStatus();
    TW_ASSIGN_OR_RETURN(NamedTensors tensors,
                        ReadInputs(*wanted, plan_.inputs, read_));
    request_.inputs.merge(tensors);
    if (tensors.empty()) return absl::OkStatus();
    return Invalid("input ", Quote(tensors.begin()->first),
                   " is in the body too");
  }

  absl::StatusOr<std::vector<PredictRequest>> Fill() const {
    if (!plan_.fill) return std::vector{request_};
    if (!signature().inputs_recovered && signature().inputs.size() > 1) {
      Warn(
          "the model has flat keys only: if some are the parts of a ragged or "
          "sparse value, zeros will not be valid for them");
    }
    std::vector<std::optional<int64_t>> sizes(plan_.batch_sizes.begin(),
                                              plan_.batch_sizes.end());
    if (sizes.empty()) sizes.emplace_back();
    std::vector<PredictRequest> requests;
    for (const std::optional<int64_t>& size : sizes) {
      TW_ASSIGN_OR_RETURN(
          requests.emplace_back(request_).inputs,
          FillInputs(signature(), request_.inputs, size, read_.limits));
    }
    return requests;
  }

  template <typename Request>
  absl::Status WriteWarmup(const std::vector<Request>& requests) const {
    return WriteWarmupFile(signatures_, requests, path_,
                           {plan_.append, write_.encode, read_.limits});
  }

  absl::Status WriteAcceptedBody(std::string_view json) const {
    TW_RETURN_IF_ERROR(CheckServingAccepts(json, signatures_, read_.limits));
    return WriteRestBody(json, path_, write_);
  }

  absl::Status WritePredict(PredictRequest request) const {
    TW_ASSIGN_OR_RETURN(const Format* format, FormatOfRequest(path_, write_));
    const std::optional<RestForm> form = format->rest_form;
    if (!form) {
      if (request.model_spec.name.empty())
        Warn("the request has no model name, so a server cannot route it");
      return WriteRequest(request, path_, write_);
    }
    std::set<std::string> defaults;
    for (const auto& [key, proto] : signature().definition.defaults()) {
      if (request.inputs.contains(key)) continue;
      TW_ASSIGN_OR_RETURN(request.inputs[key],
                          Annotate(FromProto(proto, {.limits = read_.limits}),
                                   "the default of " + Quote(key)));
      defaults.insert(key);
    }
    const absl::StatusOr<std::string> json = RestBodyOf(request, *form, write_);
    if (json.ok()) return WriteAcceptedBody(*json);
    if (form != RestForm::kRows || defaults.empty() ||
        !absl::IsInvalidArgument(json.status()))
      return json.status();
    return Advise(Invalid(json.status().message(),
                          "; TensorFlow Serving needs every input in a body, "
                          "so the default of ",
                          QuoteAll(defaults), " must go in"),
                  Remedy::Kind::kSetOutputFormat, {"rest-columns"});
  }

  absl::Status WriteExampleCalls(const std::vector<PredictRequest>& requests) {
    const ExampleCall call = plan_.call == RequestPlan::Call::kClassify
                                 ? ExampleCall::kClassify
                                 : ExampleCall::kRegress;
    TW_RETURN_IF_ERROR(FindExampleInput(signature(), call).status());
    std::vector<ExampleRequest> calls;
    for (const PredictRequest& request : requests) {
      TW_RETURN_IF_ERROR(CheckRequest(signatures_, request));
      const auto examples = request.inputs.find("inputs");
      if (examples == request.inputs.end())
        return Invalid("the call has no Examples");
      calls.push_back({request.model_spec, {examples->second}});
      TW_RETURN_IF_ERROR(checker_.Check(calls.back(), call));
    }
    if (warmup_) return WriteWarmup(calls);
    TW_ASSIGN_OR_RETURN(const Format* format, FormatOfRequest(path_, write_));
    if (!format->rest_form) return WriteExampleRequest(calls[0], path_, write_);
    TW_ASSIGN_OR_RETURN(const std::string json, ToRestJson(calls[0]));
    return WriteAcceptedBody(json);
  }

  const Signatures& signatures_;
  const RequestPlan& plan_;
  const std::string& path_;
  const ReadOptions& read_;
  const WriteOptions& write_;
  const bool warmup_;
  PredictRequest request_;
  RequestChecker checker_;
};

}  // namespace
}  // namespace internal

absl::Status MakeRequestFile(const Signatures& signatures,
                             const RequestPlan& plan, const std::string& path,
                             const ReadOptions& read,
                             const WriteOptions& write) {
  return internal::CatchOutOfMemory([&] {
    return internal::RequestMaker(signatures, plan, path, read, write).Run();
  });
}

}  // namespace tensorwire
