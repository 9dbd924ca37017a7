#include "cli/command.h"

namespace tensorwire::cli {
namespace {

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
    Add({{"--head", &read_.head, "Only the first rows or records", "COUNT",
          Flag::kNonNegative},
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
                               "How a TensorProto holds a composite (default: "
                               "as it was read, or variant)"),
         {"--align", &write_.encode.payload_alignment,
          "Put tensor_content at a multiple of this offset", "BYTES"}});
  }

  absl::StatusOr<Verdict> Run() override {
    TW_ASSIGN_OR_RETURN(const Document document, ReadAsDType(input_));
    return Save(document, output_);
  }

 private:
  std::string input_;
  std::string output_;
};

}  // namespace

std::unique_ptr<Command> MakeConvert() {
  return std::make_unique<ConvertCommand>();
}

}  // namespace tensorwire::cli
