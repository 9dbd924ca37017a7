#include <filesystem>
#include <string>
#include <utility>
#include <variant>

#include "io/document/format.h"
#include "io/document/head.h"
#include "io/document/message_type.h"
#include "io/document/record_source.h"

namespace tensorwire {
namespace internal {
namespace {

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
  if (stream.batches() != nullptr)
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
    std::get<Values>(document.content).entries[0].name =
        options.name.value_or(stem.empty() || stem == "-" ? "value" : stem);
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
  return internal::ReadSource({std::move(input), file_name}, options, "");
}

absl::StatusOr<Document> ReadDocument(const std::string& path,
                                      const ReadOptions& options) {
  const std::string label = path == "-" ? "standard input" : Printable(path);
  TW_ASSIGN_OR_RETURN(internal::Source source, internal::Source::Open(path));
  TW_ASSIGN_OR_RETURN(Document document,
                      internal::ReadSource(std::move(source), options, label));
  document.path = path;
  return document;
}

}  // namespace tensorwire
