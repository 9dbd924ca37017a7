#ifndef TENSORWIRE_IO_DOCUMENT_OUTLINER_H_
#define TENSORWIRE_IO_DOCUMENT_OUTLINER_H_

#include <string_view>

#include "absl/status/statusor.h"
#include "nlohmann/json.hpp"

namespace tensorwire::internal {

using Report = nlohmann::ordered_json;

// What a summary says of a whole document, where its entries or its first
// records would not tell.
class Outliner {
 public:
  virtual ~Outliner() = default;

  // Takes each record of a stream.
  virtual absl::Status Add(std::string_view /*record*/) {
    return absl::OkStatus();
  }
  // "holds" is a few words. Each member of "tables" is a list of objects with
  // the same keys, of which the first is "name". A null is an empty cell.
  virtual absl::StatusOr<Report> Finish() = 0;
};

// Numbers stay numbers in JSON, where it has them.
inline Report NumberOrText(const std::string& printed) {
  const Report number =
      Report::parse(printed, nullptr, /*allow_exceptions=*/false);
  return number.is_number() || number.is_boolean() ? number : Report(printed);
}

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_IO_DOCUMENT_OUTLINER_H_
