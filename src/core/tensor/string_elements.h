#ifndef TENSORWIRE_CORE_TENSOR_STRING_ELEMENTS_H_
#define TENSORWIRE_CORE_TENSOR_STRING_ELEMENTS_H_

// Moving string elements without a call or a misprediction for each.

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <limits>
#include <memory>
#include <string_view>
#include <utility>

#include "core/tensor/layout.h"
#include "tensorwire/tensor.h"

namespace tensorwire::internal {

// Copies `text` to `out` and returns its end. May scribble between there and
// `limit`, but reads nothing outside `text`.
//
// The lengths of real strings are unpredictable, so all from 4 to 64 bytes take
// the same instructions: moves whose offsets are clamped to the length.
inline char* CopyString(std::string_view text, char* out, const char* limit) {
  const size_t size = text.size();
  const char* const in = text.data();
  if (size - 4 > 60 || limit - out < 16) {
    if (size > 0) std::memcpy(out, in, size);
    return out + size;
  }
  static constexpr std::array<char, 16> kSpare = {};
  const std::array<const char*, 2> sources = {kSpare.data(), in};
  const char* const wide = sources[size >= 16 ? 1 : 0];
  const size_t last_wide = std::max<size_t>(size, 16) - 16;
  const size_t second_wide = std::min<size_t>(last_wide, 16);
  const size_t third_wide = last_wide - second_wide;
  std::memcpy(out, wide, 16);
  std::memcpy(out + second_wide, wide + second_wide, 16);
  std::memcpy(out + third_wide, wide + third_wide, 16);
  std::memcpy(out + last_wide, wide + last_wide, 16);
  const size_t last = size - 4;
  const size_t second = std::min<size_t>(last, 4);
  const size_t third = last - second;
  std::memcpy(out, in, 4);
  std::memcpy(out + second, in + second, 4);
  std::memcpy(out + third, in + third, 4);
  std::memcpy(out + last, in + last, 4);
  return out + size;
}

// The elements of a buffer of strings, variants or resources.
inline std::span<std::string_view> StringsOf(Buffer& buffer) {
  return {reinterpret_cast<std::string_view*>(buffer.view().data()),
          static_cast<size_t>(buffer.view().num_elements())};
}

// Moves the characters of `strings` to `block`, which they fill.
inline void PackStrings(std::span<std::string_view> strings,
                        std::span<char> block) {
  char* out = block.data();
  for (std::string_view& element : strings) {
    const std::string_view borrowed = element;
    element = {out, borrowed.size()};
    out = CopyString(borrowed, out, block.data() + block.size());
  }
}

// A tensor of the strings in `views`, whose characters `owner` keeps alive.
inline Tensor ViewsInto(Buffer views, std::shared_ptr<const void> owner) {
  TensorView view = views.view();
  using Owners = std::pair<Buffer, std::shared_ptr<const void>>;
  return {std::move(view),
          std::make_shared<Owners>(std::move(views), std::move(owner))};
}

// The characters in a view of strings, or int64's maximum if that is fewer.
inline int64_t CountCharacters(const TensorView& strings) {
  int64_t total = 0;
  const bool fits = ForEachAddress(strings, [&](const std::byte* element) {
    return !__builtin_add_overflow(
        total, Load<std::string_view>(element).size(), &total);
  });
  return fits ? total : std::numeric_limits<int64_t>::max();
}

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_CORE_TENSOR_STRING_ELEMENTS_H_
