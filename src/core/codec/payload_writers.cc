#include "core/codec/payload_writers.h"

#include <cstring>
#include <string_view>

#include "core/tensor/string_elements.h"
#include "core/wire/packed_varints.h"
#include "core/wire/wire_format.h"

namespace tensorwire::internal {
namespace {

// Folds `step(state, string)` over the first `count` strings. The state stays
// in a register, which a captured reference to it would not.
template <typename State, typename Step>
State FoldStrings(const TensorView& view, int64_t count, State state,
                  Step step) {
  VisitPrefix(view, count, [&](const std::byte* elements, int64_t n) {
    State local = state;
    const Step local_step = step;
    for (int64_t i = 0; i < n; ++i) {
      local = local_step(local, Load<std::string_view>(
                                    elements + i * sizeof(std::string_view)));
    }
    state = local;
  });
  return state;
}

}  // namespace

int64_t MeasureStrings(const TensorView& view, int64_t count) {
  return FoldStrings(
      view, count, int64_t{0}, [](int64_t total, std::string_view text) {
        const size_t size = text.size();
        if (size < 0x80) [[likely]]
          return total + std::ssize(text) + 1;
        return total + VarintSize(size) +
               static_cast<int64_t>(std::min<size_t>(size, kMaxMessageBytes));
      });
}

int64_t MeasurePrefixedStrings(const TensorView& view, int64_t count) {
  return FoldStrings(view, count, count * int64_t{sizeof(uint32_t)},
                     [](int64_t total, std::string_view text) {
                       return total + std::min<int64_t>(std::ssize(text),
                                                        kMaxMessageBytes);
                     });
}

void WriteRawPrefix(const TensorView& view, int64_t count, char* out) {
  if (count == view.num_elements()) return Gather(view, out);
  VisitPrefix(view, count, [&](const std::byte* elements, int64_t n) {
    std::memcpy(out, elements, n * view.element_size());
    out += n * view.element_size();
  });
}

bool FillWithVarints(const TensorView& view, int64_t count,
                     std::span<char> room) {
  const IntegerType type = IntegerType::Of(view.dtype());
  char* out = room.data();
  const char* const end = out + room.size();
  VisitPrefix(view, count, [&](const std::byte* elements, int64_t n) {
    if (out != nullptr)
      out = kernels::EncodeVarints(elements, n, type, out, end);
  });
  return out == end;
}

bool FillWithStringFields(const TensorView& view, int64_t count, int field,
                          std::span<char> room) {
  const auto tag = static_cast<char>(BytesTag(field));
  const char* const end = room.data() + room.size();
  bool fits = true;
  const char* const reached = FoldStrings(
      view, count, room.data(),
      [tag, end, &fits](char* at, std::string_view text) {
        const int64_t spare = end - at - std::ssize(text);
        if (spare <= kMaxVarintBytes && spare <= VarintSize(text.size()))
            [[unlikely]] {
          fits = false;
          return at;
        }
        *at = tag;
        return CopyString(text, WriteVarint(text.size(), at + 1), end);
      });
  return fits && reached == end;
}

bool FillWithPrefixedStrings(const TensorView& view, int64_t count,
                             std::span<char> room) {
  constexpr int64_t kPrefix = sizeof(uint32_t);
  const char* const end = room.data() + room.size();
  bool fits = true;
  const char* const reached = FoldStrings(
      view, count, room.data(), [end, &fits](char* at, std::string_view text) {
        if (std::ssize(text) > end - at - kPrefix) [[unlikely]] {
          fits = false;
          return at;
        }
        Store(at, static_cast<uint32_t>(text.size()));
        return CopyString(text, at + kPrefix, end);
      });
  return fits && reached == end;
}

bool FillWithStringContent(const TensorView& view, int64_t count,
                           std::span<char> room) {
  const char* const end = room.data() + room.size();
  struct Lengths {
    char* end;
    int64_t sum;
  };
  bool fits = true;
  const Lengths lengths = FoldStrings(
      view, count, Lengths{room.data(), 0},
      [end, &fits](Lengths so_far, std::string_view text) {
        if (!HasRoomForVarint(text.size(), so_far.end, end)) [[unlikely]] {
          fits = false;
          return so_far;
        }
        return Lengths{WriteVarint(text.size(), so_far.end),
                       so_far.sum + std::ssize(text)};
      });
  if (!fits || lengths.sum != end - lengths.end) return false;
  const char* const reached = FoldStrings(
      view, count, lengths.end, [end, &fits](char* at, std::string_view text) {
        if (std::ssize(text) > end - at) [[unlikely]] {
          fits = false;
          return at;
        }
        return CopyString(text, at, end);
      });
  return fits && reached == end;
}

}  // namespace tensorwire::internal
