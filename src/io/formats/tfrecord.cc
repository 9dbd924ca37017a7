// A TFRecord file of binary messages.

#include "io/document/message_type.h"
#include "io/formats/message.h"
#include "io/records/compression.h"

namespace tensorwire::internal {
namespace {

absl::StatusOr<Document> ReadRecords(Source& source,
                                     const ReadOptions& options) {
  if (!options.type.empty() && FindMessageType(options.type) == nullptr) {
    TW_RETURN_IF_ERROR(NewMessage(options.type).status());
  }
  TW_ASSIGN_OR_RETURN(const std::string_view head, source.Head());
  if (!StartsWithRecord(head)) TW_RETURN_IF_ERROR(RefuseUnsupported(head));
  TW_ASSIGN_OR_RETURN(InputFile input, source.Stream());
  TW_ASSIGN_OR_RETURN(
      RecordReader reader,
      RecordReader::Open(std::move(input), {options.limits, options.on_progress,
                                            options.on_damage}));
  return Document{.records = std::make_shared<RecordReader>(std::move(reader)),
                  .read_record = [options](const SharedBytes& record) {
                    return ReadMessage(record, MessageFormat::kBinary, options);
                  }};
}

absl::Status WriteRecords(const Document& document, Sink& sink,
                          const WriteOptions& options) {
  RecordWriter writer(&sink,
                      {options.compression.value_or(Compression::kNone)});
  const auto write = [&](const Document& one) -> absl::Status {
    TW_ASSIGN_OR_RETURN(const Segments segments, ToBinaryMessage(one, options));
    return writer.Write(segments);
  };
  if (document.kind() == Document::Kind::kRecords) {
    TW_RETURN_IF_ERROR(CheckCopiedAsIs(document, options));
    while (true) {
      TW_ASSIGN_OR_RETURN(const auto record, document.records->Next());
      if (!record) break;
      TW_RETURN_IF_ERROR(writer.Write(*record));
    }
  } else if (document.kind() != Document::Kind::kNamedValues ||
             document.entries.size() == 1) {
    TW_RETURN_IF_ERROR(write(document));
  } else {
    for (size_t i = 0; i < document.entries.size(); ++i) {
      const Entry& entry = document.entries[i];
      if (entry.name != Cat(i)) {
        return OfferEntries(Invalid("a TFRecord has no names, so its entries "
                                    "must be called 0, 1, 2 and so on"),
                            document);
      }
      TW_RETURN_IF_ERROR(write({.entries = {entry}}));
    }
  }
  return writer.Close();
}

}  // namespace

extern const Format kRecordsFormat = {
    .name = "tfrecord",
    .extensions = {".tfrecord", ".tfrecords", ".tfrec", ".gz", ".zlib", ".zz"},
    .summary = "a stream of messages",
    .holds = Holds::kRecords,
    .magic = StartsWithRecord,
    .read = ReadRecords,
    .write = WriteRecords,
    .checksummed = true};

}  // namespace tensorwire::internal
