#ifndef TENSORWIRE_IO_FORMATS_EVENTS_EVENTS_H_
#define TENSORWIRE_IO_FORMATS_EVENTS_EVENTS_H_

// Event files, as TensorBoard reads them: runs, with series of values by tag.

#include <memory>
#include <string>
#include <vector>

#include "io/document/log_source.h"
#include "io/document/record_source.h"
#include "io/formats/events/run.h"
#include "tensorwire/events.h"

namespace tensorwire::internal {

// Each folder is a run, named from the deepest folder that has them all.
std::vector<RunFiles> RunsOfFiles(const std::vector<std::string>& paths);

std::unique_ptr<RecordSource> StreamOfLog(Log log);

// As the members of LogSource.
StreamOutline OutlineLog(const Log& log);
absl::StatusOr<Values> ReadLogColumns(const Log& log, IdlePattern idle);
absl::StatusOr<Scalars> ReadLogScalars(const Log& log);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_IO_FORMATS_EVENTS_EVENTS_H_
