// Requests and warmup files, written.

#include "io/jobs/request/write.h"

#include <filesystem>

#include "io/document/format.h"
#include "io/file/output_path.h"
#include "proto/serving/warmup_rules.h"
#include "tensorwire/request.h"

namespace tensorwire {
namespace {

// Copies the records of a warmup file, each of which must pass.
absl::Status CopyWarmupRecords(const Signatures& signatures,
                               const std::string& path, int64_t most,
                               const Limits& limits, RecordWriter& writer) {
  TW_ASSIGN_OR_RETURN(InputFile old, InputFile::Open(path));
  TW_ASSIGN_OR_RETURN(RecordReader records,
                      RecordReader::Open(std::move(old), {limits}));
  internal::RequestChecker checker(signatures, internal::Route::kWarmup,
                                   limits);
  for (int64_t number = 0; number <= most; ++number) {
    TW_ASSIGN_OR_RETURN(const auto record, records.Next());
    if (!record) return absl::OkStatus();
    TW_RETURN_IF_ERROR(Annotate(
        internal::CheckWarmupRecord(*record, {.limits = limits}, checker),
        internal::Cat("record ", number)));
    TW_RETURN_IF_ERROR(writer.Write(*record));
  }
  return internal::TooManyWarmupRecords();
}

// The records that are there stay byte for byte; the file is replaced whole.
absl::Status ReplaceWarmupFile(const Signatures& signatures, int log_field,
                               std::vector<Segments> calls,
                               const std::string& path,
                               const WarmupFileOptions& options) {
  const std::filesystem::path folder = internal::FolderOf(path);
  std::error_code no_file;
  if (folder.filename() == "assets.extra")
    std::filesystem::create_directory(folder, no_file);
  TW_ASSIGN_OR_RETURN(const internal::Descriptor lock,
                      Annotate(internal::LockOutput(path), Printable(path)));
  TW_ASSIGN_OR_RETURN(const auto file, OutputFile::Create(path));
  RecordWriter writer(file.get(), {CompressionOf(path)});
  const int64_t room = internal::kMaxWarmupRecords - std::ssize(calls);
  if (room < 0) return internal::TooManyWarmupRecords();
  // What is behind a descriptor stays where it is.
  if (options.append && lock != nullptr &&
      std::filesystem::is_regular_file(path, no_file)) {
    TW_RETURN_IF_ERROR(Annotate(
        CopyWarmupRecords(signatures, path, room, options.limits, writer),
        Printable(path)));
  }
  for (Segments& call : calls)
    TW_RETURN_IF_ERROR(
        writer.Write(internal::AsWarmupRecord(log_field, std::move(call))));
  TW_RETURN_IF_ERROR(writer.Close());
  return file->Commit();
}

absl::Status WriteSegments(const Segments& segments, const std::string& path,
                           const WriteOptions& options) {
  TW_ASSIGN_OR_RETURN(const auto file,
                      OutputFile::Create(path, options.output));
  for (const SharedBytes& segment : segments)
    TW_RETURN_IF_ERROR(file->Write(segment.bytes));
  return file->Commit();
}

// `Proto` is the segments' type.
template <typename Proto>
absl::Status WriteCall(const Segments& segments, const internal::Format& format,
                       const std::string& path, const WriteOptions& options) {
  if (&format == internal::FormatTable()[0])  // Binary needs no copy.
    return WriteSegments(segments, path, options);
  std::string bytes;
  for (const SharedBytes& segment : segments) bytes += segment.bytes;
  const auto message = std::make_shared<Proto>();
  TW_RETURN_IF_ERROR(
      ParseMessage(bytes, MessageFormat::kBinary, message.get()));
  WriteOptions as_is = options;
  // Only a format that translates the message encodes its tensors again.
  if (format.encoding || format.holds != internal::Holds::kValueOrMessage)
    as_is.encode = {};
  return WriteDocument(Message::Of(message), path, as_is);
}

}  // namespace

namespace internal {

absl::StatusOr<const Format*> FormatOfRequest(const std::string& path,
                                              const WriteOptions& options) {
  return options.format.empty() ? FormatOfOutput(path)
                                : FormatNamed(options.format);
}

absl::StatusOr<std::string> RestBodyOf(const PredictRequest& request,
                                       RestForm form,
                                       const WriteOptions& options) {
  if (options.on_omission && !request.output_filter.empty())
    options.on_omission("a REST body has no place for the output filter");
  return ToRestJson(request, form, options.limits);
}

absl::Status WriteRestBody(std::string_view json, const std::string& path,
                           const WriteOptions& options) {
  return WriteSegments({{json, nullptr}, {"\n", nullptr}}, path, options);
}

}  // namespace internal

absl::Status WriteRequest(const PredictRequest& request,
                          const std::string& path,
                          const WriteOptions& options) {
  TW_ASSIGN_OR_RETURN(const internal::Format* format,
                      internal::FormatOfRequest(path, options));
  if (const auto form = format->rest_form) {
    TW_ASSIGN_OR_RETURN(const std::string json,
                        internal::RestBodyOf(request, *form, options));
    return internal::WriteRestBody(json, path, options);
  }
  TW_ASSIGN_OR_RETURN(const Segments segments,
                      EncodeSegments(request, options.encode));
  return WriteCall<v1::PredictRequest>(segments, *format, path, options);
}

absl::Status WriteExampleRequest(const ExampleRequest& request,
                                 const std::string& path,
                                 const WriteOptions& options) {
  TW_ASSIGN_OR_RETURN(const internal::Format* format,
                      internal::FormatOfRequest(path, options));
  if (format->rest_form) {
    TW_ASSIGN_OR_RETURN(const std::string json, ToRestJson(request));
    return internal::WriteRestBody(json, path, options);
  }
  TW_ASSIGN_OR_RETURN(const std::string bytes, EncodeExampleRequest(request));
  return WriteCall<v1::ClassificationRequest>({{bytes, nullptr}}, *format, path,
                                              options);
}

absl::Status WriteWarmupFile(const Signatures& signatures,
                             std::span<const PredictRequest> requests,
                             const std::string& path,
                             const WarmupFileOptions& options) {
  std::vector<Segments> calls;
  internal::RequestChecker checker(signatures, internal::Route::kWarmup,
                                   options.limits);
  for (const PredictRequest& request : requests) {
    TW_RETURN_IF_ERROR(checker.Check(request));
    TW_ASSIGN_OR_RETURN(calls.emplace_back(),
                        EncodeSegments(request, options.encode));
  }
  return ReplaceWarmupFile(signatures, v1::PredictionLog::kPredictLog,
                           std::move(calls), path, options);
}

absl::Status WriteWarmupFile(const Signatures& signatures,
                             std::span<const ExampleRequest> requests,
                             const std::string& path,
                             const WarmupFileOptions& options) {
  using enum internal::ExampleCall;
  // The signature's outputs allow only one of the two calls.
  const auto signature = FindSignature(
      signatures,
      requests.empty() ? "" : requests[0].model_spec.signature_name);
  const bool regresses =
      signature.ok() && FindExampleInput(**signature, kRegress).ok();
  internal::RequestChecker checker(signatures, internal::Route::kWarmup,
                                   options.limits);
  std::vector<Segments> calls;
  for (const ExampleRequest& request : requests) {
    TW_RETURN_IF_ERROR(
        checker.Check(request, regresses ? kRegress : kClassify));
    TW_ASSIGN_OR_RETURN(std::string bytes, EncodeExampleRequest(request));
    calls.push_back({SharedBytes::FromString(std::move(bytes))});
  }
  return ReplaceWarmupFile(signatures,
                           regresses ? v1::PredictionLog::kRegressLog
                                     : v1::PredictionLog::kClassifyLog,
                           std::move(calls), path, options);
}

}  // namespace tensorwire
