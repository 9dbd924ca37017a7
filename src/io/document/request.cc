#include "tensorwire/request.h"

#include <algorithm>
#include <filesystem>

#include "io/document/format.h"
#include "io/file/output_path.h"
#include "io/records/warmup.h"
#include "proto/serving/serving_rules.h"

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

// Copies the records of a warmup file, each of which must pass.
absl::Status CopyWarmupRecords(const Signatures& signatures,
                               const std::string& path, const Limits& limits,
                               RecordWriter& writer) {
  TW_ASSIGN_OR_RETURN(InputFile old, InputFile::Open(path));
  TW_ASSIGN_OR_RETURN(RecordReader records,
                      RecordReader::Open(std::move(old), {limits}));
  for (int64_t number = 0; number < internal::kMaxWarmupRecords; ++number) {
    TW_ASSIGN_OR_RETURN(const auto record, records.Next());
    if (!record) return absl::OkStatus();
    internal::Remarks ignored;
    TW_RETURN_IF_ERROR(
        Annotate(internal::CheckWarmupRecord(signatures, *record,
                                             {.limits = limits}, ignored),
                 internal::Cat("record ", number)));
    TW_RETURN_IF_ERROR(writer.Write(*record));
  }
  return internal::TooManyWarmupRecords();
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
                      DetectFormat(source, options));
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
  faults.Check(CheckRequest(signatures, *request));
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

absl::StatusOr<Signatures> ReadSignatures(const std::string& path,
                                          const ReadOptions& options) {
  TW_ASSIGN_OR_RETURN(const Document document,
                      ReadDocument(path, {.limits = options.limits}));
  // A SavedModel under another name can pass for a tensor.
  TW_ASSIGN_OR_RETURN(
      const Model model,
      document.model ? *document.model : Model::Load(path, {options.limits}));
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
  TW_ASSIGN_OR_RETURN(const internal::Format* format,
                      options.format.empty()
                          ? internal::FormatOfOutput(path)
                          : internal::FormatNamed(options.format));
  if (format == internal::FormatTable()[0]) {  // Binary needs no copy.
    TW_ASSIGN_OR_RETURN(const Segments segments,
                        EncodeSegments(request, options.encode));
    TW_ASSIGN_OR_RETURN(const auto file,
                        OutputFile::Create(path, options.output));
    for (const SharedBytes& segment : segments)
      TW_RETURN_IF_ERROR(file->Write(segment.bytes));
    return file->Commit();
  }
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
  TW_RETURN_IF_ERROR(internal::CheckWarmingCall(signatures, request));
  const std::filesystem::path folder = internal::FolderOf(path);
  std::error_code no_file;
  if (folder.filename() == "assets.extra") {
    std::filesystem::create_directory(folder, no_file);
  }
  TW_ASSIGN_OR_RETURN(const internal::Descriptor lock,
                      Annotate(internal::LockOutput(path), Printable(path)));
  TW_ASSIGN_OR_RETURN(const auto file, OutputFile::Create(path));
  RecordWriter writer(file.get(), {CompressionOf(path)});
  // What is behind a descriptor stays where it is.
  if (options.append && lock != nullptr &&
      std::filesystem::is_regular_file(path, no_file)) {
    TW_RETURN_IF_ERROR(
        Annotate(CopyWarmupRecords(signatures, path, options.limits, writer),
                 Printable(path)));
  }
  TW_RETURN_IF_ERROR(
      internal::WriteLoggedRequest(request, options.encode, writer));
  TW_RETURN_IF_ERROR(writer.Close());
  return file->Commit();
}

absl::StatusOr<CheckReport> CheckRequestFile(const Signatures& signatures,
                                             const std::string& path,
                                             const ReadOptions& options) {
  if (!options.format.empty())
    TW_RETURN_IF_ERROR(FormatInfoOf(options.format).status());
  TW_ASSIGN_OR_RETURN(InputFile input, InputFile::Open(path));
  TW_ASSIGN_OR_RETURN(const SharedBytes bytes,
                      Annotate(std::move(input).ReadAll(), Printable(path)));
  internal::Remarks remarks;
  const absl::StatusOr<std::string> subject = internal::CatchOutOfMemory([&] {
    return CheckBytes(
        signatures, bytes, path,
        {.format = IsWarmupPath(path) ? "tfrecord" : options.format,
         .type = "PredictRequest",
         .aliasing = Aliasing::kAlways,
         .lenient = options.lenient,
         .limits = options.limits},
        remarks);
  });
  if (absl::IsResourceExhausted(subject.status())) {
    return Annotate(subject.status(), Printable(path));
  }
  return CheckReport{subject.status(), subject.value_or(""),
                     std::move(remarks.warnings), std::move(remarks.unchecked)};
}

}  // namespace tensorwire
