// A TFRecord file of binary messages.

#include "io/document/message_type.h"
#include "io/formats/events/events.h"
#include "io/formats/examples/dataset.h"
#include "io/formats/message.h"
#include "io/records/compression.h"
#include "io/records/feed.h"

namespace tensorwire::internal {
namespace {

absl::StatusOr<RecordReader> OpenRecords(Source& source,
                                         const RecordReaderOptions& options) {
  if (!source.shards().empty())
    return RecordReader::OfShards(source.shards(), options);
  TW_ASSIGN_OR_RETURN(InputFile input, source.Stream());
  return RecordReader::Open(std::move(input), options);
}

bool MayBeGrowing(std::string_view head, const ReadOptions& options) {
  auto first = RecordReader::Open(InputFile(SharedBytes{head, nullptr}));
  const MessageType* const type =
      options.type.empty() && first.ok()
          ? RecognizeMessage(PeekTellingRecord(*first))
          : FindMessageType(options.type);
  return type != nullptr && type->grows;
}

absl::StatusOr<Document> ReadRecords(Source& source,
                                     const ReadOptions& options) {
  if (!options.type.empty() && FindMessageType(options.type) == nullptr) {
    TW_RETURN_IF_ERROR(NewMessage(options.type).status());
  }
  TW_ASSIGN_OR_RETURN(const std::string_view head, source.Head());
  if (!StartsWithRecord(head)) TW_RETURN_IF_ERROR(RefuseUnsupported(head));
  RecordReaderOptions reading = {options.limits, options.on_progress,
                                 options.on_damage};
  if (MayBeGrowing(head, options)) {
    reading.on_unfinished =
        options.on_note ? options.on_note : [](std::string_view) {};
  }
  TW_ASSIGN_OR_RETURN(RecordReader reader, OpenRecords(source, reading));
  const MessageType* const type =
      options.type.empty() ? RecognizeMessage(PeekTellingRecord(reader))
                           : FindMessageType(options.type);
  Document stream = {
      .records = std::make_shared<RecordReader>(std::move(reader)),
      .read_record = [options](const SharedBytes& record) {
        return ReadMessage(record, MessageFormat::kBinary, options);
      }};
  if (source.can_reopen()) {
    stream.reopen = [paths = source.shards().empty()
                                 ? std::vector{source.path()}
                                 : source.shards(),
                     again = ForSecondReading(reading)] {
      return RecordReader::OfShards(paths, again);
    };
  }
  if (type != nullptr && type->tabulate != nullptr)
    type->tabulate(stream, options);
  return stream;
}

bool AreNumbered(const std::vector<Entry>& entries) {
  size_t number = 0;
  return std::ranges::all_of(
      entries, [&](const Entry& entry) { return entry.name == Cat(number++); });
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
      const NextRecord record = document.records->Next();
      TW_RETURN_IF_ERROR(InFile(document, record.status()));
      if (!record->has_value()) break;
      TW_RETURN_IF_ERROR(writer.Write(**record));
    }
  } else if (document.kind() != Document::Kind::kNamedValues ||
             document.entries.size() == 1) {
    TW_RETURN_IF_ERROR(write(document));
  } else if (AreNumbered(document.entries)) {
    for (const Entry& entry : document.entries)
      TW_RETURN_IF_ERROR(write({.entries = {entry}}));
  } else {
    TW_RETURN_IF_ERROR(CheckCopiedAsIs(document, options));
    TW_RETURN_IF_ERROR(Annotate(WriteAsExamples(document, writer, options),
                                "entries that are not called 0, 1, 2 and so on "
                                "are the columns of Examples"));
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
    .locate = LocateEventFiles,
    .read = ReadRecords,
    .write = WriteRecords,
    .checksummed = true};

}  // namespace tensorwire::internal
