// Requests and warmup files, written.

#include <filesystem>

#include "io/document/format.h"
#include "io/file/output_path.h"
#include "io/records/warmup.h"
#include "proto/serving/serving_rules.h"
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
  for (int64_t number = 0; number <= most; ++number) {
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
        internal::WriteLoggedCall(log_field, std::move(call), writer));
  TW_RETURN_IF_ERROR(writer.Close());
  return file->Commit();
}

// `message` is an empty one of the segments' type.
absl::Status WriteCall(const Segments& segments,
                       std::shared_ptr<google::protobuf::Message> message,
                       const std::string& path, const WriteOptions& options) {
  TW_ASSIGN_OR_RETURN(const internal::Format* format,
                      options.format.empty()
                          ? internal::FormatOfOutput(path)
                          : internal::FormatNamed(options.format));
  if (format == internal::FormatTable()[0]) {  // Binary needs no copy.
    TW_ASSIGN_OR_RETURN(const auto file,
                        OutputFile::Create(path, options.output));
    for (const SharedBytes& segment : segments)
      TW_RETURN_IF_ERROR(file->Write(segment.bytes));
    return file->Commit();
  }
  std::string bytes;
  for (const SharedBytes& segment : segments) bytes += segment.bytes;
  TW_RETURN_IF_ERROR(
      ParseMessage(bytes, MessageFormat::kBinary, message.get()));
  WriteOptions as_is = options;
  as_is.encode = {};
  return WriteDocument({.message = std::move(message)}, path, as_is);
}

}  // namespace

absl::Status WriteRequest(const PredictRequest& request,
                          const std::string& path,
                          const WriteOptions& options) {
  TW_ASSIGN_OR_RETURN(const Segments segments,
                      EncodeSegments(request, options.encode));
  return WriteCall(segments, std::make_shared<v1::PredictRequest>(), path,
                   options);
}

absl::Status WriteExampleRequest(const ExampleRequest& request,
                                 const std::string& path,
                                 const WriteOptions& options) {
  TW_ASSIGN_OR_RETURN(const std::string bytes, EncodeExampleRequest(request));
  return WriteCall({{bytes, nullptr}},
                   std::make_shared<v1::ClassificationRequest>(), path,
                   options);
}

absl::Status WriteWarmupFile(const Signatures& signatures,
                             std::span<const PredictRequest> requests,
                             const std::string& path,
                             const WarmupFileOptions& options) {
  std::vector<Segments> calls;
  for (const PredictRequest& request : requests) {
    TW_RETURN_IF_ERROR(
        internal::CheckWarmingCall(signatures, request, options.limits));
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
  const bool regresses =
      !requests.empty() &&
      CheckExampleCall(signatures, requests[0], kRegress, options.limits).ok();
  std::vector<Segments> calls;
  for (const ExampleRequest& request : requests) {
    TW_RETURN_IF_ERROR(CheckExamples(signatures, request, options.limits));
    TW_RETURN_IF_ERROR(CheckExampleCall(
        signatures, request, regresses ? kRegress : kClassify, options.limits));
    TW_ASSIGN_OR_RETURN(std::string bytes, EncodeExampleRequest(request));
    calls.push_back({SharedBytes::FromString(std::move(bytes))});
  }
  return ReplaceWarmupFile(signatures,
                           regresses ? v1::PredictionLog::kRegressLog
                                     : v1::PredictionLog::kClassifyLog,
                           std::move(calls), path, options);
}

}  // namespace tensorwire
