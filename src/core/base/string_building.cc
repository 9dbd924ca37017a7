#include "core/base/string_building.h"

#include "absl/strings/str_join.h"
#include "tensorwire/status.h"

namespace tensorwire::internal {

std::string Quote(std::string_view name) {
  constexpr size_t kShown = 200;
  return Cat("'", Printable(name.substr(0, kShown)),
             name.size() > kShown ? "...'" : "'");
}

std::string ListToString(std::span<const int64_t> numbers) {
  return Cat("[", absl::StrJoin(numbers, ", "), "]");
}

}  // namespace tensorwire::internal
