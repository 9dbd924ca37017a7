#include <filesystem>
#include <string>
#include <system_error>

#include "absl/strings/ascii.h"
#include "cli/command.h"

namespace tensorwire::cli {
namespace {

// With "*" for each run of digits.
std::string WithoutNumbers(const std::string& name) {
  std::string pattern;
  for (const char letter : name) {
    if (!absl::ascii_isdigit(letter)) {
      pattern += letter;
    } else if (!pattern.ends_with('*')) {
      pattern += '*';
    }
  }
  return pattern;
}

// Whether they are two files of one folder, whose names differ only in digits.
bool AreSiblingShards(const std::filesystem::path& a,
                      const std::filesystem::path& b) {
  std::error_code ignored;
  return std::filesystem::is_regular_file(a, ignored) &&
         std::filesystem::is_regular_file(b, ignored) &&
         a.filename() != b.filename() &&
         WithoutNumbers(a.filename()) == WithoutNumbers(b.filename()) &&
         std::filesystem::equivalent(a.parent_path() / ".",
                                     b.parent_path() / ".", ignored);
}

class ConvertCommand final : public Command {
 public:
  ConvertCommand()
      : Command(
            {"convert",
             "Convert between formats",
             {"image.npy image.pb", "image.pb - --to values",
              "ids.json ids.pb --dtype int32", "my_model/ weights.safetensors",
              "model.safetensors bias.npy --name bias",
              "'train-*' rows.csv --head 100",
              "rows.jsonl train@8.tfrecord.gz"}}) {
    using enum CompositeForm;
    Add({Positional(
             "IN", &input_,
             "A file, a folder, a checkpoint's prefix, or a quoted pattern"),
         Positional("OUT", &output_,
                    "The file to write, or NAME@N for N shards")});
    Add(ValueFlags());
    Add({{"--head", &read_.head, "Keep only the first COUNT rows or records",
          "COUNT", Flag::kNonNegative},
         TagsFlag(),
         ToFlag(),
         EncodingFlag(),
         CompressionFlag(),
         Choice<CompositeForm>("--form", &write_.form,
                               {{"variant", kVariant},
                                {"ragged", kRaggedVariant},
                                {"ragged-rows", kRaggedRows},
                                {"sparse-strings", kSparseStrings},
                                {"sparse-variants", kSparseVariants}},
                               "How to serialize a ragged or sparse value "
                               "(default: as in the input, or else variant)"),
         {"--align", &write_.encode.payload_alignment,
          "Align tensor_content to this many bytes within the message",
          "BYTES"}});
  }

  absl::StatusOr<Verdict> Run() override {
    TW_ASSIGN_OR_RETURN(const Document document, ReadAsDType(input_));
    // A shell makes IN and OUT of an unquoted pattern that fits two shards.
    if (document.records() != nullptr && IsPlainCopy() &&
        AreSiblingShards(input_, output_)) {
      const std::filesystem::path input = input_;
      const std::filesystem::path pattern =
          input.parent_path() / WithoutNumbers(input.filename());
      return absl::InvalidArgumentError(
          Quoted(output_) + " exists and looks like another shard beside " +
          Quoted(input_) + "; to read both, quote the pattern, as in " +
          Quoted(pattern.string()) +
          ", and name an output; to replace it, remove it first");
    }
    return Save(document, output_);
  }

 private:
  // Whether no flag chooses, casts or re-encodes.
  bool IsPlainCopy() const {
    const EncodeOptions usual;
    return !read_.name && !read_.index && !read_.head && read_.match.empty() &&
           !read_.dtype && write_.format.empty() && !write_.compression &&
           !write_.form && write_.encode.encoding == usual.encoding &&
           write_.encode.payload_alignment == usual.payload_alignment;
  }

  std::string input_;
  std::string output_;
};

}  // namespace

std::unique_ptr<Command> MakeConvert() {
  return std::make_unique<ConvertCommand>();
}

}  // namespace tensorwire::cli
