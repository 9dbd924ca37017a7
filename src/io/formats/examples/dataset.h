#ifndef TENSORWIRE_IO_FORMATS_EXAMPLES_DATASET_H_
#define TENSORWIRE_IO_FORMATS_EXAMPLES_DATASET_H_

// A stream of Examples as a table.

#include "io/document/entries.h"
#include "io/document/outliner.h"

namespace tensorwire::internal {

// As MessageType::tabulate.
void TabulateExamples(Document& stream, const ReadOptions& options);

// Applies `options.match` to each record. If nothing matches, the stream fails
// at its end.
void KeepMatchingFeatures(Document& stream, const ReadOptions& options);

std::shared_ptr<Outliner> MakeExampleOutliner(const Limits& limits);

// Reads the records once, and keeps each column apart in a spool, so that
// memory holds one column at a time.
absl::StatusOr<Document> ReadExampleColumns(
    RecordReader& records, const std::optional<std::string>& name,
    const Limits& limits);

absl::StatusOr<NamedValues> LoadColumns(const Document& document);
absl::Status WriteAsExamples(const Document& columns, RecordWriter& writer,
                             const WriteOptions& options);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_IO_FORMATS_EXAMPLES_DATASET_H_
