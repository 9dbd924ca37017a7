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
  bool has_model = false;
  std::error_code error;
  for (std::filesystem::directory_iterator inner(folder, error), end;
       inner != end; inner.increment(error)) {
    int64_t version = 0;
    if (std::error_code ignored;
        !absl::SimpleAtoi(inner->path().filename().string(), &version) ||
        !inner->is_directory(ignored))
      continue;
    const std::filesystem::path file = ModelFileIn(inner->path());
    has_model |= !file.empty();
    if (version < latest) continue;
    latest = version;
    // Serving tries the highest version even if it is half copied, so an older
    // one must not stand in for it.
    found = file.empty() ? inner->path() / "saved_model.pb" : file;
  }
  return has_model ? found : std::filesystem::path();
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
