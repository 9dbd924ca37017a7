#include "io/jobs/inspect/summary_text.h"

#include <sstream>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "core/base/errors.h"
#include "core/numeric/scalar.h"

namespace tensorwire::internal {
namespace {

std::string FormatBytes(int64_t bytes) {
  if (bytes < 1024) return Counted(bytes, "byte");
  constexpr std::array kUnits = {"KiB", "MiB", "GiB", "TiB"};
  double size = static_cast<double>(bytes) / 1024;
  size_t unit = 0;
  for (; size >= 1024 && unit + 1 < kUnits.size(); ++unit) size /= 1024;
  return absl::StrFormat("%.1f %s", size, kUnits[unit]);
}

std::string TextOf(const Report& value) {
  if (value.is_string()) return Printable(value.get<std::string>());
  // The JSON library sometimes prints 17 digits where fewer would do.
  if (value.is_number_float())
    return FormatScalar(value.get<double>(), DType::kFloat64);
  return value.dump();
}

std::string TotalsText(const Report& totals, std::string_view element) {
  return Cat(Counted(totals["entries"].get<int64_t>(), "tensor"), ", ",
             Counted(totals["parameters"].get<int64_t>(), element), ", ",
             FormatBytes(totals["bytes"].get<int64_t>()), "\n");
}

std::string Joined(const Report& list) {
  std::string text;
  for (const Report& item : list) {
    text += (text.empty() ? "" : ", ") + TextOf(item);
  }
  return text;
}

void PrintEntry(const Report& entry, const std::string& indent,
                std::ostream& out) {
  std::string name = TextOf(entry["name"]);
  Report about = Report::array();
  for (const char* key : {"variable", "role"}) {
    if (entry.contains(key)) about.push_back(entry[key]);
  }
  if (!about.empty()) name += " (" + Joined(about) + ")";
  out << indent << (name.empty() ? "" : name + ": ");
  if (entry.contains("error")) {
    out << "unreadable: "
        << Printable(absl::StrReplaceAll(entry["error"].get<std::string>(),
                                         {{"\n", "; "}}))
        << "\n";
    return;
  }
  out << TextOf(entry["type"]);
  if (entry.contains("components")) {
    out << "\n";
    for (const Report& part : entry["components"]) {
      PrintEntry(part, indent + "  ", out);
    }
    return;
  }
  if (entry.contains("bytes"))
    out << ", " << FormatBytes(entry["bytes"].get<int64_t>());
  if (!entry.contains("preview")) {
    out << "\n";
    return;
  }
  if (entry.contains("min")) {
    out << ", min " << TextOf(entry["min"]) << ", max " << TextOf(entry["max"]);
  }
  if (entry.contains("nan_count")) out << ", " << entry["nan_count"] << " NaN";
  if (entry.value("infinite_count", int64_t{0}) > 0)
    out << ", " << entry["infinite_count"] << " infinite";
  if (entry.contains("filled")) {
    out << ", " << Counted(entry["filled"].get<int64_t>(), "value")
        << " filled in";
  }
  const bool more = entry["preview"].size() < entry["elements"].get<size_t>();
  out << "\n"
      << indent << "  [" << Joined(entry["preview"])
      << (more ? ", ...]\n" : "]\n");
}

void PrintParameters(const Report& signature, const std::string& side,
                     std::ostream& out) {
  out << "    " << side << ":\n";
  for (const Report& parameter : signature[side]) {
    out << "      " << TextOf(parameter["name"]) << ": "
        << TextOf(parameter["type"]);
    if (parameter["keys"] != Report::array({parameter["name"]})) {
      out << ", as " << (parameter["keys"].size() == 1 ? "key " : "keys ")
          << Joined(parameter["keys"]);
    }
    out << (parameter["has_default"].get<bool>() ? ", optional\n" : "\n");
    if (parameter.contains("features"))
      out << "        parsed as Examples with:\n";
    for (const Report& feature : parameter.value("features", Report::array())) {
      out << "          " << TextOf(feature["name"]) << ": "
          << (feature["feature_list"].get<bool>() ? "a feature list of " : "")
          << TextOf(feature["type"]) << "\n";
    }
    if (parameter["servable"].get<bool>()) continue;
    out << "        warning: TensorFlow Serving cannot "
        << (side == "inputs"
                ? "feed this input\n"
                : "return this output; leave it out with output_filter\n");
  }
}

void PrintMetaGraph(const Report& graph, std::ostream& out) {
  if (!graph["tags"].empty()) {
    out << "MetaGraph with tags " << Joined(graph["tags"]) << "\n";
  }
  if (graph["signatures"].empty()) out << "  no signatures\n";
  for (const Report& signature : graph["signatures"]) {
    out << "  signature " << TextOf(signature["name"]) << " ("
        << TextOf(signature["method"]) << ")\n";
    PrintParameters(signature, "inputs", out);
    if (!signature["inputs_recovered"].get<bool>() &&
        !signature["inputs"].empty()) {
      out << "      (flat keys: the structure of the inputs cannot be "
             "recovered from this file)\n";
    }
    PrintParameters(signature, "outputs", out);
  }
}

void PrintContents(const Report& report, const std::string& indent,
                   std::ostream& out) {
  std::istringstream note(report.value("note", ""));
  for (std::string line; std::getline(note, line);)
    out << indent << "note: " << Printable(line) << "\n";
  if (report.contains("message") && !report.contains("holds")) {
    out << indent << TextOf(report["message"])
        << (report.contains("describes") ? ": " + TextOf(report["describes"])
                                         : "")
        << "\n";
  }
  std::istringstream text(report.value("text", ""));
  for (std::string line; std::getline(text, line);) {
    out << indent << "  " << Printable(line) << "\n";
  }
  const Report metadata = report.value("metadata", Report::object());
  for (const auto& item : metadata.items()) {
    out << indent << "metadata " << Printable(item.key()) << " = "
        << TextOf(item.value()) << "\n";
  }
  for (const Report& graph : report.value("meta_graphs", Report::array())) {
    PrintMetaGraph(graph, out);
  }
  for (const Report& entry : report.value("entries", Report::array())) {
    PrintEntry(entry, indent, out);
  }
}

// In characters, as a terminal mostly counts them.
size_t WidthOf(std::string_view text) {
  return std::ranges::count_if(text, [](char c) { return (c & 0xC0) != 0x80; });
}

// Leaves out the columns that are empty throughout.
void PrintTable(const Report& rows, std::ostream& out) {
  constexpr size_t kWidestAligned = 80;
  std::vector<std::string> lines(rows.size() + 1, "  ");
  for (const auto& column : rows[0].items()) {
    std::vector<std::string> cells = {column.key()};
    for (const Report& row : rows)
      cells.push_back(row[column.key()].is_null() ? ""
                                                  : TextOf(row[column.key()]));
    if (std::ranges::count(cells, "") == std::ssize(rows)) continue;
    size_t width = 0;
    for (const std::string& cell : cells)
      width = std::max(width, std::min(WidthOf(cell), kWidestAligned));
    for (size_t i = 0; i < cells.size(); ++i) {
      lines[i] +=
          cells[i] +
          std::string(2 + width - std::min(width, WidthOf(cells[i])), ' ');
    }
  }
  for (const std::string& line : lines)
    out << absl::StripTrailingAsciiWhitespace(line) << "\n";
}

void PrintOutline(const Report& report, std::ostream& out) {
  out << TextOf(report["holds"]) << "\n";
  for (const auto& table : report["tables"].items()) {
    if (table.value().empty()) continue;
    out << table.key() << ":\n";
    PrintTable(table.value(), out);
  }
}

void PrintStream(const Report& report, std::ostream& out) {
  const Report& records = report["records"];
  out << Counted(records["count"].get<int64_t>(), "record") << ", "
      << FormatBytes(records["bytes"].get<int64_t>()) << ", the largest "
      << FormatBytes(records["largest"].get<int64_t>()) << ", compression "
      << TextOf(records["compression"]) << "\n";
  if (report.contains("chunks")) {
    const Report& chunks = report["chunks"];
    out << "a stream of " << Counted(chunks["count"].get<int64_t>(), "chunk")
        << " of " << TextOf(chunks["type"]);
    if (chunks["expected"].is_null()) {
      out << "; the last chunk is missing";
    } else if (chunks["expected"] != chunks["count"]) {
      out << "; there should be " << chunks["expected"];
    }
    out << "\n";
  }
  if (report.contains("holds")) return;
  for (const Report& record : records["first"]) {
    out << "record " << record["index"] << ", "
        << FormatBytes(record["bytes"].get<int64_t>()) << "\n";
    std::istringstream error(record.value("error", ""));
    for (std::string line; std::getline(error, line);) {
      out << "  " << Printable(line) << "\n";
    }
    PrintContents(record, "  ", out);
  }
  if (records["first"].size() < records["count"].get<size_t>()) {
    out << "... and "
        << records["count"].get<size_t>() - records["first"].size()
        << " more\n";
  }
}

}  // namespace

std::string EntryText(const Report& entry) {
  std::ostringstream out;
  PrintEntry(entry, "", out);
  return out.str();
}

std::string ReportText(const Report& report) {
  std::ostringstream out;
  out << TextOf(report["path"]) << " (" << TextOf(report["format"]) << ")\n";
  PrintContents(report, "", out);
  if (report.contains("records")) PrintStream(report, out);
  if (report.contains("holds")) PrintOutline(report, out);
  if (report.contains("totals")) {
    const Report& totals = report["totals"];
    out << TotalsText(totals, "parameter");
    if (totals.contains("optimizer"))
      out << "and optimizer state: "
          << TotalsText(totals["optimizer"], "value");
    if (totals.contains("copies"))
      out << "and copies of weights: " << TotalsText(totals["copies"], "value");
  }
  return out.str();
}

}  // namespace tensorwire::internal
