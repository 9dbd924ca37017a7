#include "io/document/format.h"
#include "io/jobs/inspect/chunk_census.h"
#include "tensorwire/report.h"

namespace tensorwire {
namespace {

// Returns how many records or entries there are.
absl::StatusOr<std::string> ReadEverything(const Document& document,
                                           const ReadOptions& options) {
  if (document.kind() == Document::Kind::kRecords) {
    internal::ChunkCensus chunks;
    while (true) {
      TW_ASSIGN_OR_RETURN(const auto record, document.records->Next());
      if (!record) break;
      chunks.Add(*record);
    }
    TW_RETURN_IF_ERROR(chunks.CheckCount());
    return internal::Counted(document.records->records_read(), "record");
  }
  int64_t bytes = 0;
  for (const Entry& entry : document.extras)
    TW_RETURN_IF_ERROR(entry.load().status());
  for (const Entry& entry : document.entries) {
    TW_ASSIGN_OR_RETURN(const Value value, entry.load());
    for (const Tensor& part : Flatten(value)) bytes += part.view().size_bytes();
    if (options.on_progress) options.on_progress(bytes);
  }
  return internal::Counted(std::ssize(document.entries), "entry", "entries");
}

}  // namespace

absl::StatusOr<CheckReport> VerifyFile(const std::string& path,
                                       const ReadOptions& options) {
  if (!options.format.empty())
    TW_RETURN_IF_ERROR(FormatInfoOf(options.format).status());
  TW_ASSIGN_OR_RETURN(internal::Source source, internal::Source::Open(path));
  absl::Status unfinished;
  ReadOptions whole = options;
  whole.on_note = [&](std::string_view note) {
    unfinished = internal::Damaged("it is truncated: ", note);
  };
  const absl::StatusOr<Document> document =
      ReadSource(std::move(source), whole, "");
  const absl::StatusOr<std::string> count =
      document.ok() ? ReadEverything(*document, options) : document.status();
  if (absl::IsDataLoss(count.status()) ||
      absl::IsInvalidArgument(count.status())) {
    // A file that several types fit is sound as each of them.
    if (!internal::Advises(count.status(), Remedy::Kind::kSetType) ||
        !options.type.empty()) {
      return CheckReport{count.status()};
    }
  }
  TW_RETURN_IF_ERROR(Annotate(count.status(), Printable(path)));
  if (!unfinished.ok()) return CheckReport{unfinished};
  CheckReport report = {absl::OkStatus(), *count};
  if (!FormatInfoOf(document->format)->checksummed) {
    report.unchecked = {"the values: this format has no checksums of its data"};
  }
  if (document->kind() == Document::Kind::kModel && document->named) {
    report.unchecked = {"the graph: only the variables have checksums"};
  }
  if (document->kind() == Document::Kind::kRecords) {
    report.unchecked = {"what the records hold"};
  }
  return report;
}

}  // namespace tensorwire
