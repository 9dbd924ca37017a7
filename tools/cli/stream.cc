// split and join.

#include <filesystem>

#include "cli/support.h"
#include "tensorwire/chunk.h"

namespace tensorwire::cli {

absl::StatusOr<Verdict> Split(const Arguments& arguments) {
  TW_ASSIGN_OR_RETURN(const Value value,
                      ReadValue(arguments.input, arguments.read));
  const auto* const whole = std::get_if<Tensor>(&value);
  if (whole == nullptr) {
    return absl::InvalidArgumentError(
        "only a dense tensor splits into chunks, not " +
        ToString(SpecOf(value)));
  }
  const EncodeOptions& encode = arguments.write.encode;
  const int axis =
      arguments.axis < 0 && arguments.axis >= -whole->shape().rank()
          ? arguments.axis + whole->shape().rank()
          : arguments.axis;
  TW_ASSIGN_OR_RETURN(
      Splitter splitter,
      arguments.max_bytes
          ? Splitter::ByBudget(*whole, *arguments.max_bytes, encode)
          : Splitter::AlongAxis(*whole, axis, arguments.chunk));
  Progress progress("written");
  TW_ASSIGN_OR_RETURN(
      const auto file,
      OutputFile::Create(arguments.output, {.observer = progress.Observer()}));
  RecordWriter writer(
      file.get(),
      {arguments.write.compression.value_or(CompressionOf(arguments.output))});
  while (true) {
    TW_ASSIGN_OR_RETURN(const std::optional<Chunk> chunk, splitter.Next());
    if (!chunk) break;
    TW_ASSIGN_OR_RETURN(const Segments segments,
                        EncodeSegments(*chunk, encode));
    TW_RETURN_IF_ERROR(writer.Write(segments));
  }
  TW_RETURN_IF_ERROR(writer.Close());
  TW_RETURN_IF_ERROR(file->Commit());
  return Verdict::kYes;
}

absl::StatusOr<Verdict> Join(const Arguments& arguments) {
  // A large tensor is assembled in a file: beside the output, where there must
  // be room for one of its size anyway.
  constexpr int64_t kLargestInMemory = 32 << 20;
  std::error_code ignored;
  const std::filesystem::path output =
      std::filesystem::absolute(arguments.output, ignored);
  const bool is_file =
      arguments.output != "-" && !std::filesystem::is_other(output, ignored);
  const std::string folder = is_file ? output.parent_path().string() : "";
  Assembler assembler(
      {.lenient = arguments.read.lenient,
       .limits = arguments.read.limits,
       .allocate = [&](int64_t size) -> absl::StatusOr<std::shared_ptr<char>> {
         if (size > kLargestInMemory) return MapScratchFile(size, folder);
         TW_ASSIGN_OR_RETURN(Buffer bytes,
                             Buffer::Uninitialized(DType::kUInt8, {size}));
         auto* const data = reinterpret_cast<char*>(bytes.view().data());
         return std::shared_ptr<char>(
             std::make_shared<Buffer>(std::move(bytes)), data);
       }});
  const std::string label = Printable(arguments.input);
  TW_ASSIGN_OR_RETURN(InputFile input, InputFile::Open(arguments.input));
  TW_ASSIGN_OR_RETURN(
      RecordReader records,
      Annotate(RecordReader::Open(std::move(input), {arguments.read.limits}),
               label));
  TW_RETURN_IF_ERROR(
      Annotate(ForEachRecord(records,
                             [&](int64_t, std::string_view record) {
                               return assembler.Add(record);
                             }),
               label));
  TW_ASSIGN_OR_RETURN(Tensor whole, Annotate(assembler.Finish(), label));
  return Save({.entries = {Entry::Of(arguments.read.name.value_or("value"),
                                     std::move(whole))}},
              arguments.output, arguments.write);
}

}  // namespace tensorwire::cli
