#include "cli/command.h"
#include "tensorwire/chunk.h"

namespace tensorwire::cli {
namespace {

class SplitCommand final : public Command {
 public:
  SplitCommand()
      : Command({"split",
                 "Cut a tensor into a stream of chunks",
                 {"audio.npy chunks.tfrecord --axis 1 --chunk 160",
                  "big.npy chunks.tfrecord --max-bytes 4MiB"}}) {
    Add({Positional("IN", &input_, "A file with one dense tensor"),
         Positional("OUT", &output_, "The TFRecord to write"),
         {"--chunk", &chunk_,
          "The length of each chunk along --axis; if negative, start from the "
          "end",
          "INT"},
         {"--max-bytes", &max_bytes_,
          "Instead of --chunk, the largest size of an encoded chunk, such as "
          "4MiB",
          "SIZE", Flag::kSize},
         {"--axis", &axis_, "The axis for --chunk (default: 0)", "INT",
          Flag::kNone, "--chunk"}});
    Add(ValueFlags());
    Add({EncodingFlag(), CompressionFlag()});
  }

  absl::StatusOr<Verdict> Run() override {
    if (chunk_.has_value() == max_bytes_.has_value()) {
      return absl::InvalidArgumentError("give either --chunk or --max-bytes");
    }
    TW_ASSIGN_OR_RETURN(const Document document, ReadDocument(input_, read_));
    TW_ASSIGN_OR_RETURN(const Value value, document.OnlyValue());
    const auto* const whole = std::get_if<Tensor>(&value);
    if (whole == nullptr) {
      return absl::InvalidArgumentError(
          "only a dense tensor splits into chunks, not " +
          ToString(SpecOf(value)));
    }
    const EncodeOptions& encode = write_.encode;
    const int axis = axis_ < 0 && axis_ >= -whole->shape().rank()
                         ? axis_ + whole->shape().rank()
                         : axis_;
    TW_ASSIGN_OR_RETURN(Splitter splitter,
                        max_bytes_
                            ? Splitter::ByBudget(*whole, *max_bytes_, encode)
                            : Splitter::AlongAxis(*whole, axis, *chunk_));
    TW_RETURN_IF_ERROR(CheckOutsidePattern(output_, input_));
    TW_ASSIGN_OR_RETURN(const auto file,
                        OutputFile::Create(output_, write_.output));
    RecordWriter writer(file.get(),
                        {write_.compression.value_or(CompressionOf(output_))});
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

 private:
  std::string input_;
  std::string output_;
  int axis_ = 0;
  std::optional<int64_t> chunk_;
  std::optional<int64_t> max_bytes_;
};

}  // namespace

std::unique_ptr<Command> MakeSplit() {
  return std::make_unique<SplitCommand>();
}

}  // namespace tensorwire::cli
