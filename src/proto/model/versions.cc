#include "proto/model/versions.h"

#include <cstdint>

#include "absl/strings/numbers.h"

namespace tensorwire::internal {
namespace {

std::filesystem::path ModelFileIn(const std::filesystem::path& folder) {
  for (const char* name :
       {"saved_model.pb", "saved_model.pbtxt", "saved_model.cpb"}) {
    if (std::error_code ignored;
        std::filesystem::exists(folder / name, ignored))
      return folder / name;
  }
  return {};
}

}  // namespace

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

}  // namespace tensorwire::internal
