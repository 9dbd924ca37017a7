#ifndef TENSORWIRE_CORE_BASE_STRING_BUILDING_H_
#define TENSORWIRE_CORE_BASE_STRING_BUILDING_H_

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"

namespace tensorwire::internal {

// Some builds of abseil have a string_view of their own. This is the bridge.
inline absl::string_view ToAbsl(std::string_view text) {
  return {text.data(), text.size()};
}
template <typename Text>
std::string_view ToStd(const Text& text) {
  return {text.data(), text.size()};
}

template <typename T>
decltype(auto) AsCatPiece(const T& piece) {
  if constexpr (std::is_same_v<T, std::string_view>) {
    return ToAbsl(piece);
  } else if constexpr (requires { ToString(piece); }) {
    return ToString(piece);
  } else {
    return piece;
  }
}

// absl::StrCat that also takes std::string_view and all that has a ToString.
template <typename... Pieces>
std::string Cat(const Pieces&... pieces) {
  return absl::StrCat(AsCatPiece(pieces)...);
}

// 'name', printable, and cut short if it is long.
std::string Quote(std::string_view name);

// "'a', 'b', 'c'", cut short after 20 names.
template <typename Names>
std::string QuoteAll(const Names& names) {
  constexpr int kShown = 20;
  std::string text;
  int count = 0;
  for (const auto& name : names) {
    if (++count <= kShown) text += (count > 1 ? ", " : "") + Quote(name);
  }
  if (count > kShown) text += Cat(" and ", count - kShown, " more");
  return count == 0 ? "none" : text;
}

// "1 record", "2 records".
inline std::string Counted(int64_t count, std::string_view singular,
                           std::string_view plural = {}) {
  if (count == 1) return Cat("1 ", singular);
  return Cat(count, " ", plural.empty() ? Cat(singular, "s") : Cat(plural));
}

// "[1, -2]".
std::string ListToString(std::span<const int64_t> numbers);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_CORE_BASE_STRING_BUILDING_H_
