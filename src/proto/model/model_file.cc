#include "proto/model/model_file.h"

#include <cstdint>
#include <string>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "core/base/errors.h"

namespace tensorwire::internal {

std::filesystem::path ModelFileIn(const std::filesystem::path& folder) {
  for (const char* name :
       {"saved_model.pb", "saved_model.pbtxt", "saved_model.cpb"}) {
    if (std::error_code ignored;
        std::filesystem::exists(folder / name, ignored))
      return folder / name;
  }
  return {};
}

std::filesystem::path FindModelFile(const std::filesystem::path& folder) {
  std::filesystem::path found = ModelFileIn(folder);
  if (!found.empty()) return found;
  int64_t latest = -1;
  std::error_code error;
  for (std::filesystem::directory_iterator inner(folder, error), end;
       inner != end; inner.increment(error)) {
    int64_t version = 0;
    if (!absl::SimpleAtoi(inner->path().filename().string(), &version) ||
        version < latest)
      continue;
    if (auto file = ModelFileIn(inner->path()); !file.empty()) {
      found = std::move(file);
      latest = version;
    }
  }
  return found;
}

absl::StatusOr<MessageFormat> EncodingOfModelFile(
    const std::filesystem::path& file) {
  const std::string extension = file.extension();
  if (absl::EqualsIgnoreCase(extension, ".cpb")) {
    return Invalid(
        "it is a chunked SavedModel (saved_model.cpb), which tensorwire does "
        "not "
        "read");
  }
  return absl::EqualsIgnoreCase(extension, ".pbtxt") ? MessageFormat::kText
                                                     : MessageFormat::kBinary;
}

}  // namespace tensorwire::internal
