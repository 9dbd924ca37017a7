#include "tensorwire/request.h"

#include <algorithm>
#include <filesystem>

#include "io/document/entries.h"

namespace tensorwire {
namespace {

using internal::Quote;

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

absl::Status CheckDocument(const Signatures& signatures,
                           const Document& document,
                           const DecodeOptions& decode, CheckReport& report) {
  if (document.kind() == Document::Kind::kRecords) {
    TW_RETURN_IF_ERROR(CheckWarmup(signatures, document.records.get(), decode));
    report.subject =
        internal::Counted(document.records->records_read(), "warmup record");
    return absl::OkStatus();
  }
  if (document.kind() != Document::Kind::kMessage) {
    return internal::Invalid("it is ", document.format,
                             ", not a request or a warmup file");
  }
  TW_ASSIGN_OR_RETURN(
      const std::string bytes,
      SerializeMessage(*document.message, MessageFormat::kBinary));
  TW_ASSIGN_OR_RETURN(const PredictRequest request,
                      DecodeRequest(bytes, decode));
  report.subject = "a request";
  report.warnings = RequestWarnings(signatures, request);
  return CheckRequest(signatures, request);
}

}  // namespace

absl::StatusOr<Signatures> ReadSignatures(const std::string& path,
                                          const ReadOptions& options) {
  TW_ASSIGN_OR_RETURN(const Model model, Model::Load(path, {options.limits}));
  TW_ASSIGN_OR_RETURN(const MetaGraph* graph,
                      Annotate(model.Select(options.tags), Printable(path)));
  return graph->signatures;
}

absl::StatusOr<NamedTensors> ReadInputs(const Signature& signature,
                                        std::span<const NamedFile> files,
                                        const ReadOptions& options) {
  NamedValues values;
  internal::Faults faults;
  Signature readable = signature;
  for (const NamedFile& file : files) {
    const std::string label = "input " + Quote(file.name);
    absl::StatusOr<Value> value = Value();  // BindInputs refuses a wrong name.
    if (const auto input = FindInput(signature, file.name); input.ok()) {
      ReadOptions typed = options;
      typed.tags.clear();  // Those are the model's.
      typed.spec = (*input)->spec;
      const absl::StatusOr<Document> read = ReadNamedFiles({&file, 1}, typed);
      value = read.ok() ? read->OnlyValue() : read.status();
      // It is at fault once, and not missing as well.
      readable.inputs[*input - signature.inputs.data()].has_default |=
          !value.ok();
    }
    if (faults.Check(value.status(), label) &&
        !values.emplace(file.name, *std::move(value)).second) {
      faults.Add(label, " is given twice");
    }
  }
  absl::StatusOr<NamedTensors> tensors = BindInputs(readable, values);
  faults.Check(HasOtherDType(signature, values)
                   ? internal::Advise(tensors.status(), Remedy::Kind::kCast)
                   : tensors.status());
  TW_RETURN_IF_ERROR(faults.status());
  return tensors;
}

absl::Status WriteRequest(const PredictRequest& request,
                          const std::string& path,
                          const WriteOptions& options) {
  TW_ASSIGN_OR_RETURN(const std::string bytes, Encode(request, options.encode));
  auto message = std::make_shared<v1::PredictRequest>();
  TW_RETURN_IF_ERROR(
      ParseMessage(bytes, MessageFormat::kBinary, message.get()));
  WriteOptions as_is = options;
  as_is.encode = {};
  return WriteDocument({.message = message}, path, as_is);
}

// The records that are there stay byte for byte; the file is replaced whole.
absl::Status WriteWarmupFile(const Signatures& signatures,
                             const PredictRequest& request,
                             const std::string& path,
                             const WarmupFileOptions& options) {
  StringSink records;
  if (std::error_code ignored;
      options.append && std::filesystem::exists(path, ignored)) {
    TW_ASSIGN_OR_RETURN(InputFile old, InputFile::Open(path));
    TW_ASSIGN_OR_RETURN(const SharedBytes bytes, std::move(old).ReadAll());
    TW_RETURN_IF_ERROR(records.Write(bytes.bytes));
  }
  TW_RETURN_IF_ERROR(WriteWarmup({&request, 1}, &records, options.encode));
  TW_ASSIGN_OR_RETURN(
      RecordReader reader,
      RecordReader::Open(InputFile(SharedBytes{records.bytes(), nullptr})));
  TW_RETURN_IF_ERROR(
      Annotate(CheckWarmup(signatures, &reader, {.limits = options.limits}),
               Printable(path)));
  const std::filesystem::path folder =
      std::filesystem::path(path).parent_path();
  if (std::error_code ignored; folder.filename() == "assets.extra") {
    std::filesystem::create_directory(folder, ignored);
  }
  TW_ASSIGN_OR_RETURN(const auto file, OutputFile::Create(path));
  TW_RETURN_IF_ERROR(file->Write(records.bytes()));
  return file->Commit();
}

absl::StatusOr<CheckReport> CheckRequestFile(const Signatures& signatures,
                                             const std::string& path,
                                             const ReadOptions& options) {
  TW_ASSIGN_OR_RETURN(InputFile input, InputFile::Open(path));
  const absl::StatusOr<Document> document =
      ReadDocument(std::move(input), path,
                   {.format = IsWarmupPath(path) ? "tfrecord" : options.format,
                    .type = "PredictRequest",
                    .aliasing = Aliasing::kAlways,
                    .lenient = options.lenient,
                    .limits = options.limits});
  CheckReport report = {document.status()};
  if (document.ok()) {
    report.fault = CheckDocument(
        signatures, *document,
        {Aliasing::kAlways, options.lenient, options.limits}, report);
  }
  if (!absl::IsResourceExhausted(report.fault)) return report;
  return Annotate(report.fault, Printable(path));
}

}  // namespace tensorwire
