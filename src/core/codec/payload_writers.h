#ifndef TENSORWIRE_CORE_CODEC_PAYLOAD_WRITERS_H_
#define TENSORWIRE_CORE_CODEC_PAYLOAD_WRITERS_H_

// The payload of a TensorProto in each of its forms, from the first `count`
// elements of a view in row-major order.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "absl/status/status.h"
#include "core/copy/strided_copy.h"
#include "tensorwire/view.h"

namespace tensorwire::internal {

// Calls `visit(elements, n)` with runs that make up the first `count` elements.
template <typename Visit>
void VisitPrefix(const TensorView& view, int64_t count, Visit visit) {
  if (view.is_contiguous()) return visit(view.data(), count);
  std::array<std::byte, 16 << 10> scratch;
  ForEachBlock(view, scratch, [&](std::span<const std::byte> block) {
    const int64_t taken =
        std::min(count, std::ssize(block) / view.element_size());
    visit(block.data(), taken);
    count -= taken;
    return count > 0 ? absl::OkStatus() : absl::CancelledError();
  }).IgnoreError();
}

// The size of the strings' lengths and characters. A string counts as 2 GiB at
// most, which is enough to be refused and cannot overflow.
int64_t MeasureStrings(const TensorView& view, int64_t count);
// The same, where each length takes four bytes.
int64_t MeasurePrefixedStrings(const TensorView& view, int64_t count);

void WriteRawPrefix(const TensorView& view, int64_t count, char* out);

// These never write outside `room`, and return whether the payload filled it
// exactly. It does, unless the elements changed after they were measured.
bool FillWithVarints(const TensorView& view, int64_t count,
                     std::span<char> room);
// One occurrence of `field` for each string.
bool FillWithStringFields(const TensorView& view, int64_t count, int field,
                          std::span<char> room);
// Each string after its length in four bytes.
bool FillWithPrefixedStrings(const TensorView& view, int64_t count,
                             std::span<char> room);
// All lengths, then all characters.
bool FillWithStringContent(const TensorView& view, int64_t count,
                           std::span<char> room);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_CORE_CODEC_PAYLOAD_WRITERS_H_
