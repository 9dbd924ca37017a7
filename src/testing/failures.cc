#include "tensorwire/testing/failures.h"

#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_join.h"
#include "core/base/string_building.h"

namespace tensorwire::internal {

std::string FailTest(std::string why) {
  ADD_FAILURE() << "A matcher has nothing to compare: " << why;
  return why;
}

std::string Shortened(std::string_view text, int max_lines) {
  constexpr size_t kLongestLine = 300;
  std::vector<std::string> lines;
  while (std::ssize(lines) < max_lines) {
    const std::string_view line = text.substr(0, text.find('\n'));
    lines.push_back(line.size() <= kLongestLine
                        ? std::string(line)
                        : Cat(line.substr(0, kLongestLine), "... (",
                              line.size() - kLongestLine, " more characters)"));
    if (line.size() == text.size()) return absl::StrJoin(lines, "\n");
    text.remove_prefix(line.size() + 1);
  }
  return Cat(absl::StrJoin(lines, "\n"), "\n... (", text.size(),
             " more characters)");
}

}  // namespace tensorwire::internal
