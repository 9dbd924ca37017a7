#include <filesystem>

#include "cli/command.h"
#include "tensorwire/chunk.h"

namespace tensorwire::cli {
namespace {

class JoinCommand final : public Command {
 public:
  JoinCommand()
      : Command({"join",
                 "Put a stream of chunks back together",
                 {"chunks.tfrecord big.npy"}}) {
    Add({Positional("IN", &input_, "A TFRecord of chunks"),
         Positional("OUT", &output_, "The file to write"),
         {"--name", &read_.name, "The entry's name, if OUT is a container",
          "ENTRY"},
         LenientFlag(),
         SkipDamagedFlag(),
         ToFlag(),
         EncodingFlag()});
    // The tensor is assembled on disk, so memory is not what bounds it.
    read_.limits.max_expanded_bytes = int64_t{64} << 30;
  }

  absl::StatusOr<Verdict> Run() override {
    // A large tensor is assembled in a file: beside the output, where there
    // must be room for one of its size anyway.
    constexpr int64_t kLargestInMemory = 32 << 20;
    std::error_code ignored;
    const std::filesystem::path output = std::filesystem::weakly_canonical(
        std::filesystem::absolute(output_, ignored), ignored);
    const bool is_file = output_ != "-" && !output.empty() &&
                         !std::filesystem::is_other(output_, ignored);
    const std::string folder = is_file ? output.parent_path().string() : "";
    Assembler assembler(
        {.lenient = read_.lenient,
         .limits = read_.limits,
         .allocate =
             [&](int64_t size) -> absl::StatusOr<std::shared_ptr<char>> {
           if (size > kLargestInMemory) return MapScratchFile(size, folder);
           TW_ASSIGN_OR_RETURN(Buffer bytes,
                               Buffer::Uninitialized(DType::kUInt8, {size}));
           auto* const data = reinterpret_cast<char*>(bytes.view().data());
           return std::shared_ptr<char>(
               std::make_shared<Buffer>(std::move(bytes)), data);
         }});
    TW_ASSIGN_OR_RETURN(InputFile input, InputFile::Open(input_));
    TW_ASSIGN_OR_RETURN(
        Tensor whole,
        Annotate(Assemble(std::move(input), assembler), Printable(input_)));
    return Save(Values{.entries = {Entry::Of(read_.name.value_or("value"),
                                             std::move(whole))}},
                output_);
  }

 private:
  absl::StatusOr<Tensor> Assemble(InputFile input, Assembler& assembler) const {
    TW_ASSIGN_OR_RETURN(
        RecordReader records,
        RecordReader::Open(std::move(input),
                           {read_.limits, read_.on_progress, read_.on_damage}));
    for (int64_t number = 0;; ++number) {
      TW_ASSIGN_OR_RETURN(const auto record, records.Next());
      if (!record) return assembler.Finish();
      TW_RETURN_IF_ERROR(
          Annotate(assembler.Add(*record), "record " + std::to_string(number)));
    }
  }

  std::string input_;
  std::string output_;
};

}  // namespace

std::unique_ptr<Command> MakeJoin() { return std::make_unique<JoinCommand>(); }

}  // namespace tensorwire::cli
