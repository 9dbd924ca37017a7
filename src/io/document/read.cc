#include <algorithm>
#include <filesystem>
#include <optional>
#include <string>
#include <utility>
#include <variant>

#include "absl/strings/numbers.h"
#include "core/base/parallel.h"
#include "io/document/format.h"
#include "io/document/head.h"
#include "io/document/log_source.h"
#include "io/document/message_type.h"
#include "io/document/record_source.h"

namespace tensorwire {
namespace internal {
namespace {

void TakeRowsFromMetadata(Values& values) {
  const auto mark = values.metadata.find(std::string(kRowsKey));
  int64_t rows = 0;
  if (values.rows || mark == values.metadata.end() ||
      !absl::SimpleAtoi(mark->second, &rows) || rows < 0)
    return;
  values.rows = rows;
  values.metadata.erase(mark);
}

absl::StatusOr<Document> ReadAsItsFormat(Source& source, ReadOptions options) {
  TW_ASSIGN_OR_RETURN(const Format* format, DetectFormat(source, options));
  if (options.type.empty()) options.type = TypeNamedBy(source.path());
  const std::string head(source.Head().value_or(""));
  absl::StatusOr<Document> document = format->read(source, options);
  // What a file is says more than where another format's reader failed on it.
  if (!document.ok()) TW_RETURN_IF_ERROR(RefuseUnsupported(head));
  if ((!document.ok() || !document->doubt.ok()) && options.format.empty() &&
      options.type.empty()) {
    TW_RETURN_IF_ERROR(RefuseUnsupportedName(source.path()));
  }
  TW_RETURN_IF_ERROR(document.status());
  if (!document->doubt.ok() && options.on_doubt)
    options.on_doubt(Annotate(document->doubt, source.label()));
  document->format = format->name;
  if (auto* const values = std::get_if<Values>(&document->content))
    TakeRowsFromMetadata(*values);
  GuardLoads(options.aliasing, source.label(), *document);
  if (options.index && document->records() == nullptr)
    return Invalid("it has no records to choose from");
  return document;
}

// Reads the record or the columns that the options ask for.
absl::Status NarrowStream(ReadOptions& options, Document& document) {
  RecordSource& stream = document.records()->source();
  if (options.index) {
    TW_ASSIGN_OR_RETURN(Document one, stream.Pick(*options.index));
    document.content = std::move(one.content);
    return absl::OkStatus();
  }
  if (stream.batches() != nullptr || stream.log() != nullptr)
    options.match.clear();  // It applies that itself.
  if (stream.has_columns() && (options.name || !options.match.empty())) {
    TW_ASSIGN_OR_RETURN(document.content, AsEntries(document));
  }
  return absl::OkStatus();
}

absl::Status Narrow(const ReadOptions& options, const std::string& file_name,
                    Document& document) {
  if (!options.tags.empty()) {
    auto* const stored = std::get_if<StoredModel>(&document.content);
    if (stored == nullptr)
      return Invalid("it is not a model, so it has no tags");
    TW_ASSIGN_OR_RETURN(const MetaGraph* graph,
                        stored->model.Select(options.tags));
    stored->model = Model{{*graph}};
  }
  const bool is_lone = document.kind() == Document::Kind::kValue;
  if (is_lone) {
    const std::string stem = std::filesystem::path(file_name).stem();
    Entry& entry = std::get<Values>(document.content).entries[0];
    if (options.name) {
      entry.name = entry.full_name = *options.name;
    } else if (!HasOwnNames(document.values())) {
      entry.name = stem.empty() || stem == "-" ? "value" : stem;
    }
  }
  if (options.match.empty() && (is_lone || !options.name))
    return absl::OkStatus();
  TW_ASSIGN_OR_RETURN(Values values, document.records() != nullptr
                                         ? Values()
                                         : AsEntries(document));
  if (!options.match.empty()) {
    TW_ASSIGN_OR_RETURN(values, KeepMatching(std::move(values), options.match));
  }
  if (options.name) {
    TW_ASSIGN_OR_RETURN(values, KeepNamed(std::move(values), *options.name));
  }
  document.content = std::move(values);
  return absl::OkStatus();
}

// The checkpoint or the model in a folder of logs, if there is one.
absl::StatusOr<std::optional<Document>> ReadBesideLogs(
    const std::string& path, ReadOptions options, const std::string& label) {
  if (std::error_code ignored;
      options.index || !std::filesystem::is_directory(path, ignored))
    return std::nullopt;
  const bool has_any =
      std::ranges::any_of(FormatTable(), [&](const Format* format) {
        return (format->takes_folder != nullptr &&
                format->takes_folder(Source::OfFolder(path))) ||
               (format->locate != nullptr &&
                !format->locate(path).value_or(path).empty());
      });
  if (!has_any) return std::nullopt;
  options.name.reset();
  options.match.clear();
  TW_ASSIGN_OR_RETURN(Source source, Source::Open(path));
  return ReadSource(std::move(source), std::move(options), label);
}

bool HasMatch(const Values& values, const NamePatterns& patterns) {
  return patterns.empty() ||
         std::ranges::any_of(values.entries, [&](const Entry& entry) {
           return MatchesAny(entry.name, patterns);
         });
}

absl::StatusOr<Document> JoinLogs(Document weights, Records logs,
                                  const ReadOptions& options) {
  const bool names_weight =
      options.name &&
      EntryIndex(weights.values()).Find(*options.name) != nullptr;
  if (!names_weight && options.names == Names::kKeys &&
      weights.kind() != Document::Kind::kMessage)
    weights.logs = std::move(logs);
  if (options.name || (!weights.logs && !options.match.empty())) {
    TW_RETURN_IF_ERROR(
        Narrow({.name = options.name, .match = options.match}, "", weights));
    weights.logs.reset();
  } else if (!options.match.empty()) {
    // Each pattern may be meant for the logs alone.
    TW_ASSIGN_OR_RETURN(Values values, OwnValues(weights));
    std::erase_if(values.entries, [&](const Entry& entry) {
      return !MatchesAny(entry.name, options.match);
    });
    weights.content = std::move(values);
  }
  return weights;
}

absl::StatusOr<Document> ReadWithLogs(const std::string& path, Records logs,
                                      ReadOptions options,
                                      const std::string& label) {
  absl::StatusOr<std::optional<Document>> beside =
      ReadBesideLogs(path, options, label);
  if (!beside.ok()) {
    if (options.names != Names::kKeys || options.skip_optimizer ||
        !options.tags.empty())
      return beside.status();
    // Logs are often kept, or shared, without their checkpoints.
    if (options.on_note)
      options.on_note(
          Cat(beside.status().message(), "; only the logs are read"));
    if (!absl::IsNotFound(beside.status()))
      logs.source().log()->set_fault_beside(beside.status());
  } else if (std::optional<Document>& weights = *beside;
             weights && (options.names != Names::kKeys ||
                         HasMatch(weights->values(), options.match))) {
    return Annotate(JoinLogs(*std::move(weights), std::move(logs), options),
                    label);
  }
  Document document = std::move(logs);
  document.format = "tfrecord";
  TW_RETURN_IF_ERROR(NarrowStream(options, document));
  TW_RETURN_IF_ERROR(Annotate(Narrow(options, path, document), label));
  return document;
}

absl::StatusOr<Document> ReadPath(const std::string& path,
                                  const ReadOptions& options) {
  const std::string label = path == "-" ? "standard input" : Printable(path);
  if (std::optional<Records> logs = FindLogs(path, options, label))
    return ReadWithLogs(path, *std::move(logs), options, label);
  TW_ASSIGN_OR_RETURN(Source source, Source::Open(path));
  return ReadSource(std::move(source), options, label);
}

}  // namespace

absl::StatusOr<Document> ReadSource(Source source, ReadOptions options,
                                    const std::string& label) {
  if (options.head.value_or(0) < 0)
    return Invalid("cannot keep the first ", *options.head, " rows");
  source.set_aliasing(options.aliasing);
  source.set_label(label);
  return CatchOutOfMemory([&]() -> absl::StatusOr<Document> {
    TW_ASSIGN_OR_RETURN(Document document,
                        Annotate(ReadAsItsFormat(source, options), label));
    const bool is_stream = document.records() != nullptr;
    if (is_stream) TW_RETURN_IF_ERROR(NarrowStream(options, document));
    TW_RETURN_IF_ERROR(
        Annotate(Narrow(options, source.path(), document), label));
    if (options.head && !is_stream)
      TW_RETURN_IF_ERROR(
          Annotate(KeepFirstRows(*options.head, document), label));
    return document;
  });
}

}  // namespace internal

absl::StatusOr<Document> ReadDocument(InputFile input,
                                      const std::string& file_name,
                                      const ReadOptions& options) {
  TW_RETURN_IF_ERROR(internal::CheckThreads(options.threads));
  return internal::ReadSource({std::move(input), file_name}, options, "");
}

absl::StatusOr<Document> ReadDocument(const std::string& path,
                                      const ReadOptions& options) {
  TW_RETURN_IF_ERROR(internal::CheckThreads(options.threads));
  TW_ASSIGN_OR_RETURN(Document document, internal::CatchOutOfMemory([&] {
                        return internal::ReadPath(path, options);
                      }));
  document.path = path;
  return document;
}

}  // namespace tensorwire
