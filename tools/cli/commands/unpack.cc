#include <filesystem>
#include <iostream>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "cli/command.h"
#include "cli/staged_folder.h"

namespace tensorwire::cli {
namespace {

// Escaping all but plain characters keeps every name inside the folder, and
// different names different.
std::string FileNameOf(std::string_view entry_name) {
  std::string name;
  const bool printable = Printable(entry_name) == entry_name;
  for (const char c : entry_name) {
    const bool plain = absl::ascii_isalnum(c) || c == '_' ||
                       (printable && !absl::ascii_isascii(c)) ||
                       ((c == '.' || c == '-') && !name.empty());
    name += plain ? std::string(1, c)
                  : absl::StrFormat("%%%02X", static_cast<uint8_t>(c));
  }
  return name.empty() ? "%" : name;
}

// .npy where that loses nothing, as it has no size limit.
std::string DefaultFormat(const Value& value) {
  constexpr int kMaxNumpyRank = 64;
  const auto* const dense = std::get_if<Tensor>(&value);
  const bool fits = dense != nullptr &&
                    !GetDTypeInfo(dense->dtype()).numpy_code.empty() &&
                    dense->shape().rank() <= kMaxNumpyRank;
  return fits ? "npy" : "pb";
}

// Whoever reads the folder next could take them for entries.
void NoteOtherFiles(const std::string& folder,
                    const std::set<std::filesystem::path>& written) {
  std::set<std::filesystem::path> extensions;
  for (const auto& name : written) extensions.insert(name.extension());
  std::set<std::string> others;
  std::error_code error;
  for (std::filesystem::directory_iterator file(folder, error), end;
       file != end; file.increment(error)) {
    const std::filesystem::path name = file->path().filename();
    if (extensions.contains(name.extension()) && !written.contains(name))
      others.insert(name);
  }
  if (others.empty()) return;
  std::cerr << "note: " << Printable(folder)
            << " also has files that are not from this archive, such as "
            << Quoted(*others.begin()) << "\n";
}

class UnpackCommand final : public Command {
 public:
  UnpackCommand()
      : Command({"unpack",
                 "Write each entry of an archive to a file",
                 {"data.twa data/"}}) {
    Add({Positional("IN", &input_, "A file with named entries"),
         Positional("DIR", &output_,
                    "The folder to write; entries become .npy, or .pb if NumPy "
                    "lacks the dtype")});
    Add(ValueFlags());
    Add({ToFlag(), EncodingFlag()});
  }

  absl::StatusOr<Verdict> Run() override {
    TW_ASSIGN_OR_RETURN(const Document document, ReadDocument(input_, read_));
    TW_ASSIGN_OR_RETURN(const Values values, AsEntries(document, read_.limits));
    if (!values.named && !(read_.name && values.is_lone())) {
      return absl::InvalidArgumentError(Printable(input_) +
                                        " has no named entries; use convert");
    }
    StagedFolder folder;
    TW_RETURN_IF_ERROR(folder.Open(output_));
    for (const Entry& entry : values.entries) {
      TW_ASSIGN_OR_RETURN(const Column column, entry.load());
      TW_RETURN_IF_ERROR(Unpack(entry.name, column.value(), folder));
      if (column.present)
        TW_RETURN_IF_ERROR(
            Unpack(entry.name + "/present", *column.present, folder));
      if (column.kindless)
        TW_RETURN_IF_ERROR(
            Unpack(entry.name + "/kindless", *column.kindless, folder));
    }
    TW_RETURN_IF_ERROR(folder.Commit());
    NoteOtherFiles(output_, written_);
    if (!values.metadata.empty()) {
      std::cerr << "note: the metadata is not unpacked; inspect shows it\n";
    }
    return Verdict::kYes;
  }

 private:
  absl::Status Unpack(const std::string& entry_name, const Value& value,
                      StagedFolder& folder) {
    constexpr size_t kLongestFileName = 255;
    WriteOptions options = WriteOptionsInFull();
    if (options.format.empty()) options.format = DefaultFormat(value);
    TW_ASSIGN_OR_RETURN(const FormatInfo format, FormatInfoOf(options.format));
    std::string name = FileNameOf(entry_name);
    name += format.extensions.empty() ? ".pb" : format.extensions[0];
    if (name.size() > kLongestFileName) {
      return absl::InvalidArgumentError(
          "entry " + Quoted(entry_name) +
          " is too long for a file name; use convert --name");
    }
    if (!written_.insert(name).second)
      return absl::InvalidArgumentError("two entries are called " +
                                        Quoted(entry_name));
    options.output.observer = [this](const OutputEvent& event) {
      TW_RETURN_IF_ERROR(StagedFolder::CheckNotInterrupted());
      return write_.output.observer(event);
    };
    return WriteDocument({.entries = {Entry::Of(entry_name, value)}},
                         folder.PathFor(name), options);
  }

  std::set<std::filesystem::path> written_;
  std::string input_;
  std::string output_;
};

}  // namespace

std::unique_ptr<Command> MakeUnpack() {
  return std::make_unique<UnpackCommand>();
}

}  // namespace tensorwire::cli
