// A TFRecord file of binary messages.

#include "core/fill_budget.h"
#include "core/text.h"
#include "io/formats.h"
#include "tensorwire/chunk.h"

namespace tensorwire::internal {
namespace {

// A copy of the next record, which must not be a mere chunk.
absl::StatusOr<std::optional<SharedBytes>> NextWholeValue(
    const Document& stream) {
  TW_ASSIGN_OR_RETURN(const auto record, stream.records->Next());
  if (!record) return std::nullopt;
  if (PeekPlacement(*record).value_or(std::nullopt)) {
    return Invalid(
        "the input is a stream of chunks; use join, or choose one chunk with "
        "--index");
  }
  return SharedBytes::FromString(std::string(*record));
}

struct RecordEntry {
  absl::StatusOr<Value> Load() {
    TW_ASSIGN_OR_RETURN(const Document one, read(record));
    TW_ASSIGN_OR_RETURN(Value value, one.OnlyValue());
    if (charged) return value;
    int64_t bytes = 0;
    for (const Tensor& part : Flatten(value)) {
      bytes += BytesWithCharacters(part);
    }
    TW_ASSIGN_OR_RETURN(
        *filled, AddFill(*filled, FillOf(bytes, record.bytes.size()), limits));
    charged = true;
    return value;
  }

  SharedBytes record;
  decltype(Document::read_record) read;
  Limits limits;
  std::shared_ptr<int64_t> filled;  // By all the records of the stream.
  bool charged = false;             // Some writers load an entry twice.
};

}  // namespace

absl::StatusOr<Document> ReadRecords(InputFile input,
                                     const ReadOptions& options) {
  if (!options.type.empty()) {
    TW_RETURN_IF_ERROR(NewMessage(options.type).status());
  }
  TW_ASSIGN_OR_RETURN(RecordReader reader,
                      RecordReader::Open(std::move(input), {options.limits}));
  return Document{.records = std::make_shared<RecordReader>(std::move(reader)),
                  .read_record = [options](const SharedBytes& record) {
                    return ReadBinaryMessage(record, options);
                  }};
}

absl::StatusOr<Document> OnlyRecord(const Document& stream) {
  TW_ASSIGN_OR_RETURN(const auto first, NextWholeValue(stream));
  if (!first) return Document{.named = true};
  TW_ASSIGN_OR_RETURN(const auto second, NextWholeValue(stream));
  if (second) {
    return Invalid("the input has several records; choose one with --index");
  }
  return Annotate(stream.read_record(*first), "record 0");
}

absl::StatusOr<Document> RecordsAsEntries(const Document& stream,
                                          const Limits& limits) {
  Document all = {.named = true};
  const auto filled = std::make_shared<int64_t>(0);
  while (true) {
    TW_ASSIGN_OR_RETURN(const auto record, NextWholeValue(stream));
    if (!record) return all;
    const std::string name = Cat(all.entries.size());
    all.entries.push_back(
        {name, [name, entry = RecordEntry{*record, stream.read_record, limits,
                                          filled}]() mutable {
           return Annotate(entry.Load(), "record " + name);
         }});
  }
}

absl::Status WriteRecords(const Document& document, Sink& sink,
                          const WriteOptions& options) {
  RecordWriter writer(&sink,
                      {options.compression.value_or(Compression::kNone)});
  const auto write = [&](const Document& one) -> absl::Status {
    TW_ASSIGN_OR_RETURN(const Segments segments, ToBinaryMessage(one, options));
    return writer.Write(segments);
  };
  if (document.records != nullptr) {
    TW_RETURN_IF_ERROR(CheckCopiedAsIs(options));
    while (true) {
      TW_ASSIGN_OR_RETURN(const auto record, document.records->Next());
      if (!record) break;
      TW_RETURN_IF_ERROR(writer.Write(*record));
    }
  } else if (document.message != nullptr || document.entries.size() <= 1) {
    TW_RETURN_IF_ERROR(write(document));
  } else {
    for (size_t i = 0; i < document.entries.size(); ++i) {
      const Entry& entry = document.entries[i];
      if (entry.name != Cat(i)) {
        return Invalid(
            EntryLabel(entry.name),
            ": a TFRecord has no names; choose one entry with --name, or name "
            "them 0, 1, 2 and so on");
      }
      TW_RETURN_IF_ERROR(write({.entries = {entry}}));
    }
  }
  return writer.Close();
}

}  // namespace tensorwire::internal
