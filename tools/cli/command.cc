#include "cli/command.h"

#include <iostream>

#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "nlohmann/json.hpp"

namespace tensorwire::cli {

Command::Command(Help help) : help_(std::move(help)) {
  read_.on_progress = [this](int64_t bytes) {
    progress_.Update(bytes, "read");
  };
  write_.output.observer = [this](const OutputEvent& event) {
    progress_.Update(event.bytes_written, "written");
    return absl::OkStatus();
  };
  read_.on_note = write_.on_omission = [](std::string_view what) {
    Progress::Clear();
    std::cerr << "note: " << what << "\n";
  };
  read_.on_doubt = [this](const absl::Status& doubt) { Warn(Explain(doubt)); };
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
  write_.threads = read_.threads;
  return write_;
}

absl::StatusOr<Verdict> Command::Save(const Document& document,
                                      const std::string& path) {
  TW_RETURN_IF_ERROR(WriteDocument(document, path, WriteOptionsInFull()));
  return Verdict::kYes;
}

absl::StatusOr<Verdict> Command::Answer(const std::string& path,
                                        const CheckReport& report) {
  std::string text = Printable(path);
  if (json_) {
    std::vector<std::string> faults =
        absl::StrSplit(report.fault.message(), '\n', absl::SkipEmpty());
    text = JsonText({{"path", path},
                     {"ok", report.fault.ok()},
                     {"subject", report.subject},
                     {"faults", std::move(faults)},
                     {"warnings", report.warnings},
                     {"unchecked", report.unchecked}});
  } else if (report.fault.ok()) {
    text += ": OK, " + report.subject;
  } else {
    text += ": FAILED\n  " +
            absl::StrReplaceAll(Explain(report.fault), {{"\n", "\n  "}});
  }
  if (!json_) {
    for (const std::string& what : report.unchecked)
      text += "\n  not checked: " + what;
  }
  for (const std::string& warning : report.warnings) Warn(warning);
  TW_ASSIGN_OR_RETURN(const auto out, OpenStandardOutput());
  TW_RETURN_IF_ERROR(out->Write(text + "\n"));
  TW_RETURN_IF_ERROR(out->Commit());
  return report.fault.ok() ? Verdict::kYes : Verdict::kNo;
}

std::string JsonText(const Json& json) {
  return json.dump(2, ' ', /*ensure_ascii=*/true,
                   Json::error_handler_t::replace);
}

absl::StatusOr<std::unique_ptr<OutputFile>> OpenStandardOutput() {
  return OutputFile::Create("-", {.observer = [](const OutputEvent&) {
                              Progress::Clear();
                              return absl::OkStatus();
                            }});
}

void Warn(const std::string& warning) {
  Progress::Clear();
  std::cerr << "warning: " << warning << "\n";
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
