#ifndef TENSORWIRE_IO_FORMATS_EVENTS_EVENTS_H_
#define TENSORWIRE_IO_FORMATS_EVENTS_EVENTS_H_

// Event files, as TensorBoard reads them: series of values by tag.

#include <optional>
#include <string>

#include "io/document/record_source.h"
#include "tensorwire/document.h"

namespace tensorwire::internal {

// As Format::locate: a pattern for the event files in a folder.
absl::StatusOr<std::string> LocateEventFiles(const std::string& path);

StreamOutline OutlineEvents(RecordReader& records,
                            const DecodeOptions& options);

// An entry for each tag, and one for its steps. Given a name, only that entry
// loads.
absl::StatusOr<Values> ReadEventColumns(RecordReader& records,
                                        const std::optional<std::string>& name,
                                        const DecodeOptions& options);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_IO_FORMATS_EVENTS_EVENTS_H_
