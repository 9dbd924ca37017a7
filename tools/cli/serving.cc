// request and check.

#include <algorithm>
#include <filesystem>
#include <iostream>

#include "absl/strings/str_join.h"
#include "cli/support.h"

namespace tensorwire::cli {
namespace {

void WarnOfUnservableOutputs(const Signature& signature,
                             const std::vector<std::string>& filter) {
  for (const Parameter& output : signature.outputs) {
    if (output.servable ||
        (!filter.empty() && std::ranges::count(filter, output.name) == 0)) {
      continue;
    }
    std::cerr << "warning: TensorFlow Serving cannot return the output "
              << Quoted(output.name)
              << ", and fails the call unless output_filter leaves it out\n";
  }
}

bool HasOtherDType(const Signature& signature, const NamedValues& values) {
  return std::ranges::any_of(values, [&](const auto& named) {
    const auto input = FindInput(signature, named.first);
    const auto* const wanted =
        input.ok() ? std::get_if<TensorSpec>(&(*input)->spec) : nullptr;
    const auto* const given = std::get_if<Tensor>(&named.second);
    return wanted != nullptr && given != nullptr &&
           wanted->dtype != given->dtype();
  });
}

absl::StatusOr<NamedTensors> ReadInputs(const Arguments& arguments,
                                        const Signature& signature) {
  NamedValues values;
  std::vector<std::string> faults;
  Signature readable = signature;
  for (const std::string& assignment : arguments.named_files) {
    TW_ASSIGN_OR_RETURN(const auto named, SplitAssignment(assignment));
    const auto& [name, path] = named;
    ReadOptions options = arguments.read;
    options.tags.clear();  // Those are the model's.
    const absl::StatusOr<const Parameter*> input = FindInput(signature, name);
    if (input.ok()) options.spec = (*input)->spec;
    absl::StatusOr<Value> value =
        input.ok() ? ReadValue(path, options, name) : Value();
    if (!value.ok()) {
      faults.push_back("input " + Quoted(name) + ": " +
                       std::string(value.status().message()));
      // It is at fault once, and not missing as well.
      readable.inputs[*input - signature.inputs.data()].has_default = true;
    } else if (!values.emplace(name, *std::move(value)).second) {
      faults.push_back("input " + Quoted(name) + " is given twice");
    }
  }
  absl::StatusOr<NamedTensors> tensors = BindInputs(readable, values);
  if (!tensors.ok()) faults.emplace_back(tensors.status().message());
  if (HasOtherDType(signature, values)) {
    faults.emplace_back(
        "a typed file is never cast; convert --dtype does that");
  }
  if (faults.empty()) return tensors;
  return absl::InvalidArgumentError(absl::StrJoin(faults, "\n"));
}

// The records that are there stay byte for byte; the file is replaced whole.
absl::Status SaveWarmup(const PredictRequest& request,
                        const Signatures& signatures,
                        const Arguments& arguments) {
  StringSink records;
  if (std::error_code ignored;
      arguments.append && std::filesystem::exists(arguments.output, ignored)) {
    TW_ASSIGN_OR_RETURN(InputFile old, InputFile::Open(arguments.output));
    TW_ASSIGN_OR_RETURN(const SharedBytes bytes, std::move(old).ReadAll());
    TW_RETURN_IF_ERROR(records.Write(bytes.bytes));
  }
  TW_RETURN_IF_ERROR(
      WriteWarmup({&request, 1}, &records, arguments.write.encode));
  TW_ASSIGN_OR_RETURN(
      RecordReader reader,
      RecordReader::Open(InputFile(SharedBytes{records.bytes(), nullptr})));
  TW_RETURN_IF_ERROR(Annotate(
      CheckWarmup(signatures, &reader, {.limits = arguments.read.limits}),
      Printable(arguments.output)));
  const std::filesystem::path folder =
      std::filesystem::path(arguments.output).parent_path();
  if (std::error_code ignored; folder.filename() == "assets.extra") {
    std::filesystem::create_directory(folder, ignored);
  }
  TW_ASSIGN_OR_RETURN(const auto file, OutputFile::Create(arguments.output));
  TW_RETURN_IF_ERROR(file->Write(records.bytes()));
  return file->Commit();
}

absl::Status CheckDocument(const Signatures& signatures,
                           const Document& document,
                           const DecodeOptions& decode) {
  if (document.records != nullptr) {
    return CheckWarmup(signatures, document.records.get(), decode);
  }
  if (document.message == nullptr) {
    return absl::InvalidArgumentError("it is " + document.format +
                                      ", not a request or a warmup file");
  }
  TW_ASSIGN_OR_RETURN(
      const std::string bytes,
      SerializeMessage(*document.message, MessageFormat::kBinary));
  TW_ASSIGN_OR_RETURN(const PredictRequest request,
                      DecodeRequest(bytes, decode));
  if (const auto signature =
          FindSignature(signatures, request.model_spec.signature_name);
      signature.ok()) {
    WarnOfUnservableOutputs(**signature, request.output_filter);
  }
  return CheckRequest(signatures, request);
}

}  // namespace

absl::StatusOr<Verdict> Request(const Arguments& arguments) {
  TW_ASSIGN_OR_RETURN(const Signatures signatures, ReadSignatures(arguments));
  TW_ASSIGN_OR_RETURN(const Signature* found,
                      FindSignature(signatures, arguments.signature));
  TW_ASSIGN_OR_RETURN(const Signature signature,
                      arguments.flat
                          ? FromProto(found->definition, arguments.read.limits)
                          : *found);
  PredictRequest request = {
      .model_spec = {arguments.model_name,
                     arguments.signature.empty() ? "serving_default"
                                                 : arguments.signature,
                     arguments.model_version},
      .output_filter = arguments.output_filter};
  TW_ASSIGN_OR_RETURN(request.inputs, ReadInputs(arguments, signature));
  TW_RETURN_IF_ERROR(CheckRequest(signatures, request));
  WarnOfUnservableOutputs(signature, request.output_filter);
  if (arguments.warmup || IsWarmupPath(arguments.output)) {
    TW_RETURN_IF_ERROR(SaveWarmup(request, signatures, arguments));
    return Verdict::kYes;
  }
  TW_ASSIGN_OR_RETURN(const std::string bytes,
                      Encode(request, arguments.write.encode));
  auto message = std::make_shared<v1::PredictRequest>();
  TW_RETURN_IF_ERROR(
      ParseMessage(bytes, MessageFormat::kBinary, message.get()));
  return Save({.message = message}, arguments.output,
              {.format = arguments.write.format});
}

absl::StatusOr<Verdict> Check(const Arguments& arguments) {
  TW_ASSIGN_OR_RETURN(const Signatures signatures, ReadSignatures(arguments));
  const std::string& path = arguments.second_input;
  TW_ASSIGN_OR_RETURN(InputFile input, InputFile::Open(path));
  const ReadOptions options = {
      .format = IsWarmupPath(path) ? "tfrecord" : arguments.read.format,
      .type = "PredictRequest",
      .aliasing = Aliasing::kAlways,
      .lenient = arguments.read.lenient,
      .limits = arguments.read.limits};
  const absl::StatusOr<Document> document =
      ReadDocument(std::move(input), path, options);
  const absl::Status status =
      document.ok()
          ? CheckDocument(signatures, *document,
                          {Aliasing::kAlways, options.lenient, options.limits})
          : document.status();
  if (absl::IsResourceExhausted(status)) {
    return Annotate(status, Printable(path));
  }
  if (!status.ok()) return SayNo(path, status);
  std::cout << Printable(path) << ": OK"
            << (document->records != nullptr
                    ? ", " + Count(document->records->records_read(),
                                   "warmup record")
                    : ", a request")
            << "\n";
  return Verdict::kYes;
}

}  // namespace tensorwire::cli
