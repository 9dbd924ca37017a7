// The streams behind Records. Their errors name their file.

#ifndef TENSORWIRE_IO_DOCUMENT_RECORD_SOURCE_H_
#define TENSORWIRE_IO_DOCUMENT_RECORD_SOURCE_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "io/dataset/batch_reader.h"
#include "io/dataset/example_records.h"
#include "io/document/entries.h"
#include "io/json/report.h"
#include "io/records/reading.h"
#include "tensorwire/document.h"

namespace tensorwire::internal {

// Reads the records of one stream. It may outlive the stream.
class RecordParser {
 public:
  using Read = absl::StatusOr<Document> (*)(const SharedBytes&,
                                            const ReadOptions&);

  RecordParser(Read read, ReadOptions options)
      : read_(read), options_(std::move(options)) {}

  // Under Aliasing::kAlways the result aliases `record`. Otherwise a record
  // without an owner is copied.
  absl::StatusOr<Document> Parse(SharedBytes record) const;

  const ReadOptions& options() const { return options_; }

 private:
  Read read_;
  ReadOptions options_;
};

// What a summary shows of a stream that has columns.
struct StreamOutline {
  RecordSizes sizes;
  Report outline;
  absl::Status fault;  // The first. The outline covers what could be read.
};

class LogSource;

class RecordSource {
 public:
  RecordSource(RecordParser parser, std::string label)
      : parser_(std::move(parser)), label_(std::move(label)) {}
  virtual ~RecordSource() = default;

  // As RecordReader's.
  virtual NextRecord Next() = 0;
  virtual std::string Where() const = 0;

  // As ReadOptions::index.
  virtual absl::StatusOr<Document> Pick(int64_t index);

  // Null unless Next gives the records of a file, as they are stored.
  virtual std::shared_ptr<RecordReader> stored() const { return nullptr; }

  // Null unless the records are the rows of a table. ReadOptions::name and
  // ReadOptions::match have then been applied to it.
  virtual std::shared_ptr<BatchReader> batches() const { return nullptr; }

  // Null unless the records are events.
  virtual LogSource* log() { return nullptr; }

  // Whether the records together make columns. The next two need it, and use
  // the stream up.
  virtual bool has_columns() const { return false; }
  virtual absl::StatusOr<Values> ReadColumns();
  virtual absl::StatusOr<StreamOutline> Outline();

  const RecordParser& parser() const { return parser_; }
  const std::string& label() const { return label_; }

 protected:
  absl::Status NoSuchRecord(int64_t index, int64_t count) const;

 private:
  RecordParser parser_;
  std::string label_;
};

// A TFRecord file of any messages.
class MessageStream : public RecordSource {
 public:
  MessageStream(std::shared_ptr<RecordReader> reader, RecordParser parser,
                std::string label)
      : RecordSource(std::move(parser), std::move(label)),
        reader_(std::move(reader)) {}

  NextRecord Next() override { return reader_->Next(); }
  std::string Where() const override { return reader_->Where(); }
  std::shared_ptr<RecordReader> stored() const override { return reader_; }

 private:
  std::shared_ptr<RecordReader> reader_;
};

// The rows of a table, whose records are encoded as Examples when asked for.
class TableStream : public RecordSource {
 public:
  TableStream(std::shared_ptr<BatchReader> batches, const ReadOptions& options,
              std::string label);

  NextRecord Next() override { return encoder_.Next(); }
  std::string Where() const override;
  absl::StatusOr<Document> Pick(int64_t index) override;
  std::shared_ptr<BatchReader> batches() const override { return batches_; }
  bool has_columns() const override { return true; }
  absl::StatusOr<Values> ReadColumns() override;
  absl::StatusOr<StreamOutline> Outline() override;

 private:
  std::shared_ptr<BatchReader> batches_;
  ExampleEncoder encoder_;
};

// Gives each record to `add`, and goes on past its errors. It leaves the
// outline to the caller.
template <typename Add>
StreamOutline ScanRecords(RecordReader& reader, Add add) {
  StreamOutline result;
  NextRecord record = reader.Next();
  for (; record.ok() && record->has_value(); record = reader.Next()) {
    result.sizes.Add(std::ssize(**record));
    if (const absl::Status status = add(**record);
        !status.ok() && result.fault.ok())
      result.fault = Annotate(status, reader.Where());
  }
  result.fault.Update(record.status());
  result.sizes.compression = reader.compression();
  return result;
}

// The document in a stream that has one record.
absl::StatusOr<Document> OnlyRecord(RecordSource& stream);

// As AsEntries, but a stream without columns must have one record, and gives
// the values of that.
absl::StatusOr<Values> ValuesOfInput(const Document& document);

// A file's only value, or else its entry of that name.
absl::StatusOr<Column> PickInput(const Document& document,
                                 const NamedFile& file);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_IO_DOCUMENT_RECORD_SOURCE_H_
