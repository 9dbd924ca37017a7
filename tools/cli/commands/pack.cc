#include "cli/command.h"

namespace tensorwire::cli {
namespace {

class PackCommand final : public Command {
 public:
  PackCommand()
      : Command({"pack",
                 "Put values into an archive",
                 {"data.twa image=cat.npy words=words.json"}}) {
    Add({Positional("OUT", &output_,
                    "A .twa, .safetensors, .npz or .hrry file"),
         {"ENTRIES", &entries_, "The file of each entry", "NAME=FILE",
          Flag::kRequired},
         {"--metadata", &metadata_,
          "Text to store with the entries; may be repeated", "KEY=VALUE"}});
    Add(ValueFlags());
    Add({ToFlag(), EncodingFlag(), CompressionFlag()});
  }

  absl::StatusOr<Verdict> Run() override {
    TW_ASSIGN_OR_RETURN(const auto metadata,
                        SplitAssignments(metadata_, "KEY=VALUE"));
    TW_ASSIGN_OR_RETURN(const auto files, SplitAssignments(entries_));
    TW_ASSIGN_OR_RETURN(Values values, ReadNamedFiles(files, read_));
    for (const NamedFile& pair : metadata) {
      if (!values.metadata.emplace(pair.name, pair.path).second) {
        return absl::InvalidArgumentError("the key " + Quoted(pair.name) +
                                          " is used twice");
      }
    }
    return Save(std::move(values), output_);
  }

 private:
  std::string output_;
  std::vector<std::string> entries_;
  std::vector<std::string> metadata_;
};

}  // namespace

std::unique_ptr<Command> MakePack() { return std::make_unique<PackCommand>(); }

}  // namespace tensorwire::cli
