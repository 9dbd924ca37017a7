// A TFRecord file of binary messages.

#include <algorithm>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "core/base/raw_bytes.h"
#include "core/wire/wire_format.h"
#include "io/dataset/example_records.h"
#include "io/document/message_type.h"
#include "io/document/record_source.h"
#include "io/formats/message.h"
#include "io/records/compression.h"
#include "proto/example/scanner.h"
#include "proto/message/reflection.h"

namespace tensorwire::internal {

// Finds the type of a stream by its first record that tells one.
class RecordTypeFinder {
 public:
  explicit RecordTypeFinder(const ReadOptions& options)
      : is_settled_(!options.type.empty()),
        type_(FindMessageType(options.type)) {}

  absl::Status LookAhead(RecordReader& reader) {
    if (is_settled_) return absl::OkStatus();
    TW_ASSIGN_OR_RETURN(const auto telling,
                        reader.FindAhead([&](std::string_view record) {
                          return Tells(record);
                        }));
    is_settled_ = telling.has_value();
    if (telling) type_ = RecognizeMessage(*telling);
    if (telling && telling->size() <= kLargestLookalike) sample_ = *telling;
    return absl::OkStatus();
  }

  bool is_settled() const { return is_settled_; }

  // As DoubtType, for the record that was looked at.
  absl::Status Doubt(const ReadOptions& options) const {
    const SharedBytes sample = {sample_, nullptr};
    const absl::StatusOr<Document> read = ReadBinaryMessage(sample, options);
    if (sample_.empty() || !read.ok() || read->kind() != Document::Kind::kValue)
      return absl::OkStatus();
    return Annotate(DoubtType(sample, MessageFormat::kBinary, options),
                    "a record");
  }

  // Null if the records may be any messages.
  const MessageType* type() const {
    return !is_settled_ && saw_blank_ && !saw_other_ ? &ExampleMessageType()
                                                     : type_;
  }

 private:
  bool Tells(std::string_view record) {
    constexpr size_t kLargestEmpty = 4;
    const bool is_blank = IsBlankExample(record);
    (is_blank ? saw_blank_ : saw_other_) = true;
    return !is_blank && record.size() > kLargestEmpty &&
           CheckWhole(record, Limits().max_depth).ok();
  }

  bool is_settled_;
  const MessageType* type_;
  std::string sample_;
  bool saw_blank_ = false;
  bool saw_other_ = false;
};

namespace {

bool MayBeGrowing(std::string_view head, const ReadOptions& options) {
  RecordTypeFinder finder(options);
  auto start = RecordReader::Open(InputFile(SharedBytes{head, nullptr}));
  return start.ok() && finder.LookAhead(*start).ok() &&
         finder.type() != nullptr && finder.type()->grows;
}

absl::StatusOr<RecordReader> OpenRecords(Source& source,
                                         const RecordReaderOptions& options,
                                         RecordTypeFinder& finder) {
  if (source.shards().empty()) {
    TW_ASSIGN_OR_RETURN(InputFile input, source.Stream());
    TW_ASSIGN_OR_RETURN(RecordReader reader,
                        RecordReader::Open(std::move(input), options));
    TW_RETURN_IF_ERROR(finder.LookAhead(reader));
    return reader;
  }
  for (const std::string& path : source.shards()) {
    if (finder.is_settled()) break;
    TW_ASSIGN_OR_RETURN(InputFile input, InputFile::Open(path));
    TW_ASSIGN_OR_RETURN(RecordReader shard,
                        RecordReader::Open(std::move(input), {options.limits}));
    TW_RETURN_IF_ERROR(Annotate(finder.LookAhead(shard), Printable(path)));
  }
  return RecordReader::OfShards(source.shards(), options);
}

absl::StatusOr<Document> ReadRecords(Source& source,
                                     const ReadOptions& options) {
  if (!options.type.empty() && FindMessageType(options.type) == nullptr) {
    TW_RETURN_IF_ERROR(NewMessage(options.type).status());
  }
  TW_ASSIGN_OR_RETURN(const std::string_view head, source.Head());
  if (!StartsWithRecord(head)) TW_RETURN_IF_ERROR(RefuseUnsupported(head));
  RecordReaderOptions reading = {.limits = options.limits,
                                 .on_progress = options.on_progress,
                                 .on_damage = options.on_damage,
                                 .name = source.label(),
                                 .head = options.head,
                                 .threads = options.threads};
  if (MayBeGrowing(head, options)) {
    reading.on_unfinished =
        options.on_note ? options.on_note : [](std::string_view) {};
  }
  RecordTypeFinder finder(options);
  TW_ASSIGN_OR_RETURN(RecordReader reader,
                      OpenRecords(source, reading, finder));
  RecordFile file = {std::make_shared<RecordReader>(std::move(reader)), nullptr,
                     source.label()};
  if (source.can_reopen()) {
    file.paths =
        source.shards().empty() ? std::vector{source.path()} : source.shards();
    file.reopen = [paths = file.paths, again = ForSecondReading(reading)] {
      return RecordReader::OfShards(paths, again);
    };
  }
  if (const MessageType* type = finder.type();
      type != nullptr && type->stream != nullptr)
    return Records(type->stream(file, options));
  Document stream = Records(std::make_unique<MessageStream>(
      file.reader, RecordParser(ReadBinaryMessage, options), file.label));
  stream.doubt = finder.Doubt(options);
  return stream;
}

bool AreNumbered(const Values& values) {
  size_t number = 0;
  return !values.rows &&
         std::ranges::all_of(values.entries, [&](const Entry& entry) {
           return entry.name == Cat(number++);
         });
}

// An error of the sink gets no record's number.
template <typename Reader>
absl::Status CopyRecords(Reader& reader, RecordWriter& writer) {
  while (true) {
    TW_ASSIGN_OR_RETURN(const auto record, reader.Next());
    if (!record) return absl::OkStatus();
    TW_RETURN_IF_ERROR(writer.Write(*record));
  }
}

absl::Status PutExamples(BatchReader& batches, RecordWriter& writer,
                         const WriteOptions& options) {
  ExampleEncoder encoder(batches, options.limits, options.on_omission);
  return CopyRecords(encoder, writer);
}

absl::Status PutRecords(const Document& document, RecordWriter& writer,
                        const WriteOptions& options) {
  if (const Records* records = document.records()) {
    TW_RETURN_IF_ERROR(CheckCopiedAsIs(document, options));
    const std::shared_ptr<RecordReader> stored = records->source().stored();
    return stored != nullptr
               ? CopyRecords(*stored, writer)
               : PutExamples(*records->source().batches(), writer, options);
  }
  const Values& values = document.values();
  if (HoldsMessage(document) || values.is_lone() || !HasOwnNames(values)) {
    TW_ASSIGN_OR_RETURN(const Segments segments,
                        ToBinaryMessage(document, options));
    return writer.Write(segments);
  }
  if (AreNumbered(values)) {
    for (const Entry& entry : values.entries)
      TW_RETURN_IF_ERROR(
          PutRecords(Values{.entries = {entry}}, writer, options));
    return absl::OkStatus();
  }
  TW_RETURN_IF_ERROR(CheckCopiedAsIs(document, options));
  absl::StatusOr<Table> table = LoadTable(values);
  const absl::Status status =
      table.ok() ? PutExamples(*OneBatch(*std::move(table)), writer, options)
                 : table.status();
  if (!absl::IsInvalidArgument(status)) return status;
  return Advise(Annotate(status,
                         "entries that are not called 0, 1, 2 and so on are "
                         "the columns of Examples"),
                Remedy::Kind::kChooseEntry);
}

absl::StatusOr<std::string_view> PeekFramedRecord(InputFile& input) {
  constexpr size_t kFramingSize = 16;
  TW_ASSIGN_OR_RETURN(std::string_view bytes, input.Peek(kFramingSize));
  const size_t size = kFramingSize + Load<uint64_t>(bytes.data());
  TW_ASSIGN_OR_RETURN(bytes, input.Peek(size));
  return bytes.substr(0, size);
}

absl::Status WriteRecords(const Document& document, Sink& sink,
                          const WriteOptions& options) {
  RecordWriter writer(&sink, {options.compression.value_or(Compression::kNone),
                              options.threads});
  TW_RETURN_IF_ERROR(PutRecords(document, writer, options));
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
    .peek_record = PeekFramedRecord,
    .keeps_row_count = true,
    .checksummed = true};

}  // namespace tensorwire::internal
