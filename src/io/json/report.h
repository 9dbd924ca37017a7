#ifndef TENSORWIRE_IO_JSON_REPORT_H_
#define TENSORWIRE_IO_JSON_REPORT_H_

#include <algorithm>
#include <string>
#include <vector>

#include "nlohmann/json.hpp"

namespace tensorwire::internal {

// A summary is JSON first, and is then printed for a terminal.
//
// An outline is the part that tells what a whole file holds, where its entries
// or first records would not. Its "holds" is a few words. Each member of its
// "tables" is a list of objects with the same keys, of which the first is
// "name". A null is an empty cell.
using Report = nlohmann::ordered_json;

// Numbers stay numbers in JSON, where it has them.
inline Report NumberOrText(const std::string& printed) {
  const Report number =
      Report::parse(printed, nullptr, /*allow_exceptions=*/false);
  return number.is_number() || number.is_boolean() ? number : Report(printed);
}

inline void SortByName(std::vector<Report>& rows) {
  std::ranges::sort(rows, [](const Report& a, const Report& b) {
    return a["name"] < b["name"];
  });
}

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_IO_JSON_REPORT_H_
