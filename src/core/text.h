#ifndef TENSORWIRE_CORE_TEXT_H_
#define TENSORWIRE_CORE_TEXT_H_

// Building strings and error messages.

#include <cstdint>
#include <new>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

#include "absl/base/attributes.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"
#include "tensorwire/status.h"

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

template <typename... Pieces>
ABSL_ATTRIBUTE_COLD ABSL_ATTRIBUTE_NOINLINE absl::Status Invalid(
    const Pieces&... pieces) {
  return absl::InvalidArgumentError(Cat(pieces...));
}

// For files whose bytes are not what was written.
template <typename... Pieces>
ABSL_ATTRIBUTE_COLD ABSL_ATTRIBUTE_NOINLINE absl::Status Damaged(
    const Pieces&... pieces) {
  return absl::DataLossError(Cat(pieces...));
}

// `limit_name` is a member of Limits; the message names its flag too.
absl::Status OverLimit(std::string_view what, std::string_view limit_name,
                       int64_t limit);

// "cannot `action`: <the text of errno>".
absl::Status ErrnoError(std::string_view action);

// Runs `work`, turning a failed allocation into a status.
template <typename Work>
auto CatchOutOfMemory(Work work) -> decltype(work()) {
  try {
    return work();
  } catch (const std::bad_alloc&) {
    return absl::ResourceExhaustedError("out of memory");
  } catch (const std::length_error&) {
    return absl::ResourceExhaustedError("out of memory");
  }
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

// "[1, -2]".
std::string ListToString(std::span<const int64_t> numbers);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_CORE_TEXT_H_
