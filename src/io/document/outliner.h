#ifndef TENSORWIRE_IO_DOCUMENT_OUTLINER_H_
#define TENSORWIRE_IO_DOCUMENT_OUTLINER_H_

#include <algorithm>
#include <string_view>
#include <vector>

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

// For a document that is no stream.
class ReadyOutline final : public Outliner {
 public:
  explicit ReadyOutline(Report outline) : outline_(std::move(outline)) {}
  absl::StatusOr<Report> Finish() override { return outline_; }

 private:
  Report outline_;
};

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

#endif  // TENSORWIRE_IO_DOCUMENT_OUTLINER_H_
