#include "cli/command.h"

#include <iostream>

#include "absl/strings/str_replace.h"

namespace tensorwire::cli {

Command::Command(Help help) : help_(std::move(help)) {
  read_.on_progress = [this](int64_t bytes) {
    progress_.Update(bytes, "read");
  };
  write_.output.observer = [this](const OutputEvent& event) {
    progress_.Update(event.bytes_written, "written");
    return absl::OkStatus();
  };
  write_.on_omission = [](std::string_view what) {
    Progress::Clear();
    std::cerr << "note: " << what << "\n";
  };
}

void Command::Add(const Flags& flags) {
  flags_.insert(flags_.end(), flags.begin(), flags.end());
}

absl::StatusOr<Document> Command::ReadAsDType(const std::string& path) const {
  TW_ASSIGN_OR_RETURN(Document document, ReadDocument(path, read_));
  if (!read_.dtype) return document;
  return CastEntries(std::move(document), *read_.dtype);
}

WriteOptions Command::WriteOptionsInFull() {
  write_.drop_unknown_fields = read_.lenient;
  write_.limits = read_.limits;
  return write_;
}

absl::StatusOr<Verdict> Command::Save(const Document& document,
                                      const std::string& path) {
  TW_RETURN_IF_ERROR(WriteDocument(document, path, WriteOptionsInFull()));
  return Verdict::kYes;
}

Verdict Command::Answer(const std::string& path, const CheckReport& report) {
  Progress::Clear();
  for (const std::string& warning : report.warnings) {
    std::cerr << "warning: " << warning << "\n";
  }
  if (!report.fault.ok()) {
    std::cout << Printable(path) << ": FAILED\n  "
              << absl::StrReplaceAll(Explain(report.fault), {{"\n", "\n  "}})
              << "\n";
    return Verdict::kNo;
  }
  std::cout << Printable(path) << ": OK, " << report.subject << "\n";
  for (const std::string& what : report.unchecked) {
    std::cout << "  not checked: " << what << "\n";
  }
  return Verdict::kYes;
}

absl::StatusOr<std::vector<NamedFile>> SplitAssignments(
    std::span<const std::string> words, const std::string& form) {
  std::vector<NamedFile> pairs;
  for (const std::string& word : words) {
    const size_t equals = word.find('=');
    if (equals == 0 || equals == std::string::npos) {
      return absl::InvalidArgumentError(Quoted(word) + " must have the form " +
                                        form);
    }
    pairs.push_back({word.substr(0, equals), word.substr(equals + 1)});
  }
  return pairs;
}

}  // namespace tensorwire::cli
