#include <filesystem>

#include "io/document/format.h"
#include "io/document/message_type.h"

namespace tensorwire {
namespace internal {
namespace {

const Entry* FindEntry(const std::vector<Entry>& entries,
                       std::string_view name) {
  for (const Entry& entry : entries) {
    if (entry.name == name) return &entry;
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

absl::StatusOr<Document> Narrow(Document document, const std::string& file_name,
                                const ReadOptions& options) {
  const std::string format = document.format;
  if (options.index) {
    TW_ASSIGN_OR_RETURN(document, PickRecord(document, *options.index));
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
    const Entry* const entry = FindEntry(document.entries, *options.name);
    if (entry == nullptr) {
      return OfferEntries(
          absl::NotFoundError("no entry " + Quote(*options.name)), document);
    }
    document = {
        .entries = {*entry}, .named = true, .metadata = document.metadata};
  }
  document.format = format;
  return document;
}

absl::StatusOr<Value> CopyUnlessAliased(const Value& value, Aliasing aliasing) {
  std::vector<Tensor> parts = Flatten(value);
  bool copied = false;
  for (Tensor& part : parts) {
    if (aliasing == Aliasing::kWhenAligned && part.view().is_contiguous() &&
        part.view().is_aligned()) {
      continue;
    }
    TW_ASSIGN_OR_RETURN(part, Tensor::CopyOf(part));
    copied = true;
  }
  return copied ? Unflatten(SpecOf(value), std::move(parts)) : value;
}

// The formats themselves alias wherever they can.
void ApplyAliasing(Aliasing aliasing, std::vector<Entry>& entries) {
  for (Entry& entry : entries) {
    entry.load = [aliasing,
                  load = std::move(entry.load)]() -> absl::StatusOr<Value> {
      TW_ASSIGN_OR_RETURN(const Value value, load());
      return CopyUnlessAliased(value, aliasing);
    };
    ApplyAliasing(aliasing, entry.members);
  }
}

void ApplyAliasing(Aliasing aliasing, Document& document) {
  if (aliasing == Aliasing::kAlways) return;
  ApplyAliasing(aliasing, document.entries);
  if (!document.read_record) return;
  document.read_record = [aliasing, read = std::move(document.read_record)](
                             SharedBytes record) -> absl::StatusOr<Document> {
    if (record.owner == nullptr) {
      record = SharedBytes::FromString(std::string(record.bytes));
    }
    TW_ASSIGN_OR_RETURN(Document one, read(std::move(record)));
    ApplyAliasing(aliasing, one);
    return one;
  };
}

absl::StatusOr<Document> ReadSource(Source source, ReadOptions options) {
  return CatchOutOfMemory([&]() -> absl::StatusOr<Document> {
    TW_ASSIGN_OR_RETURN(const Format* format, DetectFormat(source, options));
    if (options.type.empty()) options.type = TypeNamedBy(source.path());
    TW_ASSIGN_OR_RETURN(Document document, format->read(source, options));
    document.format = format->name;
    ApplyAliasing(options.aliasing, document);
    return Narrow(std::move(document), source.path(), options);
  });
}

}  // namespace
}  // namespace internal

absl::StatusOr<Document> ReadDocument(InputFile input,
                                      const std::string& file_name,
                                      const ReadOptions& options) {
  return internal::ReadSource({std::move(input), file_name}, options);
}

absl::StatusOr<Document> ReadDocument(const std::string& path,
                                      const ReadOptions& options) {
  const std::string label = path == "-" ? "standard input" : Printable(path);
  TW_ASSIGN_OR_RETURN(internal::Source source, internal::Source::Open(path));
  TW_ASSIGN_OR_RETURN(
      Document document,
      Annotate(internal::ReadSource(std::move(source), options), label));
  for (Entry& entry : document.entries) {
    entry.load = [label, load = std::move(entry.load)] {
      return Annotate(load(), label);
    };
  }
  return document;
}

absl::StatusOr<Document> ReadNamedFiles(std::span<const NamedFile> files,
                                        const ReadOptions& options) {
  Document all = {.named = true};
  for (const auto& [name, path] : files) {
    TW_ASSIGN_OR_RETURN(const Document document, ReadDocument(path, options));
    const Entry* const entry = document.entries.size() > 1
                                   ? internal::FindEntry(document.entries, name)
                                   : nullptr;
    if (entry == nullptr && document.entries.size() > 1) {
      return absl::NotFoundError(Printable(path) +
                                 " has several entries, and none is called " +
                                 internal::Quote(name));
    }
    TW_ASSIGN_OR_RETURN(
        Value value, entry != nullptr ? entry->load() : document.OnlyValue());
    all.entries.push_back(Entry::Of(name, std::move(value)));
  }
  return all;
}

}  // namespace tensorwire
