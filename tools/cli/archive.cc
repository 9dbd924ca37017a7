// pack, unpack and verify.

#include <algorithm>
#include <filesystem>
#include <iostream>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "cli/support.h"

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

absl::StatusOr<FormatInfo> FindFormat(const std::string& name) {
  for (const FormatInfo& format : AllFormats()) {
    if (format.name == name ||
        std::ranges::count(format.extensions, "." + name) > 0) {
      return format;
    }
  }
  return absl::InvalidArgumentError("unknown format " + Quoted(name));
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

struct DiscardingSink final : Sink {
  absl::Status Write(std::string_view /*bytes*/) override {
    return absl::OkStatus();
  }
};

// Returns how many records or entries there are.
absl::StatusOr<std::string> ReadEverything(const Document& document) {
  if (document.records != nullptr) {
    ChunkCensus chunks;
    TW_RETURN_IF_ERROR(
        ForEachRecord(*document.records, [&](int64_t, std::string_view record) {
          chunks.Add(record);
          return absl::OkStatus();
        }));
    TW_RETURN_IF_ERROR(chunks.CheckCount());
    return Count(document.records->records_read(), "record");
  }
  Progress progress("read");
  int64_t bytes = 0;
  for (const Entry& entry : document.entries) {
    TW_ASSIGN_OR_RETURN(const Value value, entry.load());
    for (const Tensor& part : Flatten(value)) bytes += part.view().size_bytes();
    progress.Update(bytes);
  }
  return Count(std::ssize(document.entries), "entry", "entries");
}

}  // namespace

absl::StatusOr<Verdict> Pack(const Arguments& arguments) {
  Document document = {.named = true};
  for (const std::string& assignment : arguments.metadata) {
    TW_ASSIGN_OR_RETURN(auto pair, SplitAssignment(assignment, "KEY=VALUE"));
    if (!document.metadata.insert(std::move(pair)).second) {
      return absl::InvalidArgumentError("the key of " + Quoted(assignment) +
                                        " is used twice");
    }
  }
  for (const std::string& assignment : arguments.named_files) {
    TW_ASSIGN_OR_RETURN(const auto named, SplitAssignment(assignment));
    // Read once: a pipe cannot be read again, and a mapped file costs nothing.
    TW_ASSIGN_OR_RETURN(Value value,
                        ReadValue(named.second, arguments.read, named.first));
    document.entries.push_back(Entry::Of(named.first, std::move(value)));
  }
  return Save(document, arguments.output, arguments.write);
}

absl::StatusOr<Verdict> Unpack(const Arguments& arguments) {
  constexpr size_t kLongestFileName = 255;
  TW_ASSIGN_OR_RETURN(const Document document,
                      ReadDocument(arguments.input, arguments.read));
  if (!document.named) {
    return absl::InvalidArgumentError(Printable(arguments.input) +
                                      " has no named entries; use convert");
  }
  // A rehearsal finds damage and refusals before the first file appears.
  std::vector<std::pair<std::string, WriteOptions>> files;
  for (const Entry& entry : document.entries) {
    TW_ASSIGN_OR_RETURN(Value value, entry.load());
    WriteOptions options = arguments.write;
    options.output.follow_links = false;
    if (options.format.empty()) options.format = DefaultFormat(value);
    TW_ASSIGN_OR_RETURN(const FormatInfo format, FindFormat(options.format));
    std::string name = FileNameOf(entry.name);
    name += format.extensions.empty() ? ".pb" : format.extensions[0];
    if (name.size() > kLongestFileName) {
      return absl::InvalidArgumentError(
          "entry " + Quoted(entry.name) +
          " is too long for a file name; use convert --name");
    }
    DiscardingSink nowhere;
    TW_RETURN_IF_ERROR(
        WriteDocument({.entries = {Entry::Of(entry.name, std::move(value))}},
                      &nowhere, options));
    files.emplace_back(std::filesystem::path(arguments.output) / name,
                       std::move(options));
  }
  std::error_code error;
  std::filesystem::create_directories(arguments.output, error);
  if (error) {
    return absl::FailedPreconditionError("cannot create the folder " +
                                         Quoted(arguments.output) + ": " +
                                         error.message());
  }
  for (size_t i = 0; i < files.size(); ++i) {
    TW_RETURN_IF_ERROR(Save({.entries = {document.entries[i]}}, files[i].first,
                            files[i].second)
                           .status());
  }
  if (!document.metadata.empty()) {
    std::cerr << "note: the metadata is not unpacked; inspect shows it\n";
  }
  return Verdict::kYes;
}

absl::StatusOr<Verdict> Verify(const Arguments& arguments) {
  TW_ASSIGN_OR_RETURN(InputFile input, InputFile::Open(arguments.input));
  const absl::StatusOr<Document> document =
      ReadDocument(std::move(input), arguments.input, arguments.read);
  const absl::StatusOr<std::string> count =
      document.ok() ? ReadEverything(*document) : document.status();
  if (absl::IsDataLoss(count.status()) ||
      absl::IsInvalidArgument(count.status())) {
    return SayNo(arguments.input, count.status());
  }
  TW_RETURN_IF_ERROR(Annotate(count.status(), Printable(arguments.input)));
  TW_ASSIGN_OR_RETURN(const FormatInfo format, FindFormat(document->format));
  std::cout
      << Printable(arguments.input) << ": OK, " << *count
      << (format.checksummed
              ? ""
              : " (structure only: this format has no checksums of its data)")
      << "\n";
  return Verdict::kYes;
}

}  // namespace tensorwire::cli
