// A TFRecord file of binary messages.

#include "core/text.h"
#include "io/formats.h"
#include "tensorwire/chunk.h"

namespace tensorwire::internal {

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

absl::StatusOr<Document> RecordsAsEntries(const Document& stream,
                                          int64_t most) {
  Document all = {.named = true};
  for (int64_t index = 0;; ++index) {
    TW_ASSIGN_OR_RETURN(const auto record, stream.records->Next());
    if (!record) return all;
    if (PeekPlacement(*record).value_or(std::nullopt)) {
      return Invalid(
          "the input is a stream of chunks; use join, or choose one chunk with "
          "--index");
    }
    if (index == most) {
      return Invalid("the input has several records; choose one with --index");
    }
    const SharedBytes bytes = SharedBytes::FromString(std::string(*record));
    const std::string label = Cat("record ", index);
    if (most == 1) {
      TW_ASSIGN_OR_RETURN(all, Annotate(stream.read_record(bytes), label));
      continue;
    }
    all.entries.push_back(
        {Cat(index),
         [bytes, label, read = stream.read_record]() -> absl::StatusOr<Value> {
           TW_ASSIGN_OR_RETURN(const Document one,
                               Annotate(read(bytes), label));
           return Annotate(one.OnlyValue(), label);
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
