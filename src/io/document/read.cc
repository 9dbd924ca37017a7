#include <filesystem>

#include "io/document/format.h"
#include "io/document/message_type.h"

namespace tensorwire {
namespace internal {
namespace {

const Entry* FindEntry(const std::vector<Entry>& entries,
                       std::string_view name) {
  for (const Entry& entry : entries) {
    if (entry.name == name || (entry.full_name == name && !name.empty())) {
      return &entry;
    }
    if (const Entry* member = FindEntry(entry.members, name)) return member;
  }
  return nullptr;
}

absl::StatusOr<Document> PickRecord(const Document& stream, int64_t index) {
  if (stream.kind() != Document::Kind::kRecords) {
    return Invalid("it has no records to choose from");
  }
  while (true) {
    TW_ASSIGN_OR_RETURN(const auto record, stream.records->Next());
    if (!record) {
      return absl::OutOfRangeError(Cat("there is no record ", index,
                                       " among its ",
                                       stream.records->records_read()));
    }
    if (stream.records->records_read() - 1 != index) continue;
    return Annotate(stream.read_record({*record, stream.records}),
                    Cat("record ", index));
  }
}

absl::StatusOr<Document> KeepMatching(const Document& whole,
                                      const std::string& pattern) {
  TW_ASSIGN_OR_RETURN(Document document, ColumnsIfAny(whole));
  const auto differs = [&](const Entry& entry) {
    return !MatchesPattern(entry.name, pattern);
  };
  if (!document.named || std::ranges::all_of(document.entries, differs)) {
    return OfferEntries(
        absl::NotFoundError("no entry matches " + Quote(pattern)), document);
  }
  std::erase_if(document.entries, differs);
  return Document{.entries = std::move(document.entries),
                  .named = true,
                  .metadata = document.metadata};
}

absl::StatusOr<Document> Narrow(Document document, const std::string& file_name,
                                const ReadOptions& options) {
  const std::string format = document.format;
  if (options.index) {
    TW_ASSIGN_OR_RETURN(document, PickRecord(document, *options.index));
  }
  if (options.name && document.read_columns) {
    TW_ASSIGN_OR_RETURN(document, document.read_columns(options.name));
  }
  if (!options.tags.empty()) {
    if (document.kind() != Document::Kind::kModel) {
      return Invalid("it is not a model, so it has no tags");
    }
    TW_ASSIGN_OR_RETURN(const MetaGraph* graph,
                        document.model->Select(options.tags));
    document.model = Model{{*graph}};
  }
  if (document.kind() == Document::Kind::kValue) {
    const std::string stem = std::filesystem::path(file_name).stem();
    document.entries[0].name =
        options.name.value_or(stem.empty() || stem == "-" ? "value" : stem);
  } else if (options.name) {
    const Entry* entry = FindEntry(document.entries, *options.name);
    if (entry == nullptr) entry = FindEntry(document.extras, *options.name);
    if (entry == nullptr) {
      return OfferEntries(
          absl::NotFoundError("no entry " + Quote(*options.name)), document);
    }
    document = {
        .entries = {*entry}, .named = true, .metadata = document.metadata};
    document.entries[0].spec.reset();  // So that a summary shows its values.
  }
  // A stream of Examples has narrowed its records itself.
  if (!options.match.empty() && document.record_type != "Example") {
    TW_ASSIGN_OR_RETURN(document, KeepMatching(document, options.match));
  }
  document.format = format;
  return document;
}

absl::StatusOr<Value> MakeAlignedAndContiguous(const Value& value) {
  std::vector<Tensor> parts = Flatten(value);
  bool copied = false;
  for (Tensor& part : parts) {
    if (part.view().is_contiguous() && part.view().is_aligned()) continue;
    TW_ASSIGN_OR_RETURN(part, Tensor::CopyOf(part));
    copied = true;
  }
  return copied ? Unflatten(SpecOf(value), std::move(parts)) : value;
}

// What every load of a file's entries goes through. The formats themselves
// alias what their Source gives them, which under kNever is a copy.
struct LoadRules {
  Aliasing aliasing;
  std::string label;  // Starts each error, unless it is empty.
};

void Apply(const std::shared_ptr<const LoadRules>& rules,
           std::vector<Entry>& entries) {
  for (Entry& entry : entries) {
    entry.load = [rules, load = std::move(entry.load)] {
      absl::StatusOr<Value> value = CatchOutOfMemory([&] {
        absl::StatusOr<Value> aliased = load();
        return aliased.ok() && rules->aliasing != Aliasing::kAlways
                   ? MakeAlignedAndContiguous(*aliased)
                   : aliased;
      });
      return rules->label.empty() ? value
                                  : Annotate(std::move(value), rules->label);
    };
    Apply(rules, entry.members);
  }
}

void ApplyToRecords(Aliasing aliasing, Document& stream) {
  stream.read_record =
      [rules = std::make_shared<const LoadRules>(LoadRules{aliasing, ""}),
       read = std::move(stream.read_record)](SharedBytes record) {
        return CatchOutOfMemory([&]() -> absl::StatusOr<Document> {
          if (rules->aliasing == Aliasing::kNever ||
              (record.owner == nullptr &&
               rules->aliasing != Aliasing::kAlways)) {
            record = SharedBytes::FromString(std::string(record.bytes));
          }
          TW_ASSIGN_OR_RETURN(Document one, read(std::move(record)));
          Apply(rules, one.entries);
          return one;
        });
      };
}

void LabelColumns(const std::string& label, Document& stream) {
  stream.read_columns = [label, read = std::move(stream.read_columns)](
                            const std::optional<std::string>& name) {
    absl::StatusOr<Document> columns =
        CatchOutOfMemory([&] { return read(name); });
    // They own their memory already.
    if (columns.ok())
      Apply(std::make_shared<LoadRules>(LoadRules{Aliasing::kAlways, label}),
            columns->entries);
    return label.empty() ? columns : Annotate(std::move(columns), label);
  };
}

}  // namespace

absl::StatusOr<Document> ReadSource(Source source, ReadOptions options,
                                    const std::string& label) {
  return CatchOutOfMemory([&]() -> absl::StatusOr<Document> {
    source.set_aliasing(options.aliasing);
    TW_ASSIGN_OR_RETURN(const Format* format, DetectFormat(source, options));
    if (options.type.empty()) options.type = TypeNamedBy(source.path());
    const std::string head(source.Head().value_or(""));
    absl::StatusOr<Document> document = format->read(source, options);
    if (!document.ok()) {
      // Whatever a stranger tripped over, its name says more.
      TW_RETURN_IF_ERROR(RefuseUnsupported(head));
      if (options.format.empty() && options.type.empty())
        TW_RETURN_IF_ERROR(RefuseUnsupportedName(source.path()));
      return document;
    }
    document->format = format->name;
    const auto rules =
        std::make_shared<LoadRules>(LoadRules{options.aliasing, label});
    Apply(rules, document->entries);
    Apply(rules, document->extras);
    if (document->read_record) ApplyToRecords(options.aliasing, *document);
    TW_ASSIGN_OR_RETURN(Document narrow,
                        Narrow(*std::move(document), source.path(), options));
    if (narrow.read_columns) LabelColumns(label, narrow);
    narrow.label = label;
    return narrow;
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
  return Annotate(internal::ReadSource(std::move(source), options, label),
                  label);
}

}  // namespace tensorwire
