#ifndef TENSORWIRE_IO_FORMATS_EVENTS_EVENTS_H_
#define TENSORWIRE_IO_FORMATS_EVENTS_EVENTS_H_

// Event files, as TensorBoard reads them: series of values by tag.

#include <memory>
#include <optional>
#include <string>

#include "io/document/outliner.h"
#include "tensorwire/document.h"

namespace tensorwire::internal {

// As Format::locate: a pattern for the event files in a folder.
absl::StatusOr<std::string> LocateEventFiles(const std::string& path);

std::shared_ptr<Outliner> MakeEventOutliner(const DecodeOptions& options);

// As Document::read_columns.
absl::StatusOr<Document> ReadEventColumns(
    RecordReader& records, const std::optional<std::string>& name,
    const DecodeOptions& options);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_IO_FORMATS_EVENTS_EVENTS_H_
