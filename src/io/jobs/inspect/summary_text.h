#ifndef TENSORWIRE_IO_JOBS_INSPECT_SUMMARY_TEXT_H_
#define TENSORWIRE_IO_JOBS_INSPECT_SUMMARY_TEXT_H_

// A summary is JSON first. These print its parts for a terminal.

#include <string>

#include "io/json/report.h"

namespace tensorwire::internal {

std::string ReportText(const Report& report);
std::string EntryText(const Report& entry);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_IO_JOBS_INSPECT_SUMMARY_TEXT_H_
