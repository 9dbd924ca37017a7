#ifndef TENSORWIRE_CLI_REPORT_H_
#define TENSORWIRE_CLI_REPORT_H_

// What inspect finds, as JSON, and the same for a terminal.

#include <ostream>

#include "nlohmann/json.hpp"

namespace tensorwire::cli {

using Report = nlohmann::ordered_json;

void PrintReport(const Report& report, std::ostream& out);

}  // namespace tensorwire::cli

#endif  // TENSORWIRE_CLI_REPORT_H_
