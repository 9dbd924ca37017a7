#include "core/wire/scattered_message.h"

#include <algorithm>
#include <array>

#include "core/base/memory.h"
#include "core/tensor/layout.h"
#include "core/wire/wire_format.h"

namespace tensorwire::internal {
namespace {

// A position in the pieces.
struct PieceCursor {
  // Moves on by up to `size` bytes, copying them to `out` unless that is null.
  size_t Advance(size_t size, char* out) {
    size_t done = 0;
    while (!pieces.empty()) {
      const std::string_view part = pieces[0].bytes.substr(offset, size - done);
      if (out != nullptr) part.copy(out + done, part.size());
      done += part.size();
      offset += part.size();
      if (offset < pieces[0].bytes.size()) break;
      pieces = pieces.subspan(1);
      offset = 0;
    }
    return done;
  }

  std::span<const SharedBytes> pieces;
  size_t offset = 0;
};

// The size of the next field if it is length-delimited. Anything else is rare,
// and gets all that is `left`, for the ordinary reader to judge.
size_t NextRunSize(PieceCursor cursor, size_t left) {
  std::array<char, 2 * kMaxVarintBytes> head;
  const char* const end =
      head.data() + cursor.Advance(head.size(), head.data());
  uint64_t tag = 0;
  uint64_t size = 0;
  const char* at = ReadVarint(head.data(), end, tag);
  if (at == nullptr || static_cast<WireType>(tag & 7) != WireType::kBytes) {
    return left;
  }
  at = ReadVarint(at, end, size);
  if (at == nullptr || size >= left) return left;
  return std::min<size_t>(left, size + (at - head.data()));
}

absl::StatusOr<SharedBytes> TakeJoined(PieceCursor& cursor, size_t size) {
  const int64_t room = RoundUp(static_cast<int64_t>(size), kCacheLine);
  TW_ASSIGN_OR_RETURN(const std::shared_ptr<char> memory, Allocate(room));
  char* const start = memory.get() + room - size;
  cursor.Advance(size, start);
  return SharedBytes{{start, size}, memory};
}

}  // namespace

absl::StatusOr<SharedBytes> JoinPieces(std::span<const SharedBytes> pieces) {
  PieceCursor cursor = {pieces};
  return TakeJoined(cursor, TotalSize(pieces));
}

absl::Status ForEachWholeRun(
    std::span<const SharedBytes> pieces,
    absl::FunctionRef<absl::Status(const SharedBytes&, bool)> visit) {
  if (pieces.size() == 1) return visit(pieces[0], false);
  size_t left = TotalSize(pieces);
  PieceCursor cursor = {pieces};
  cursor.Advance(0, nullptr);
  while (left > 0) {
    const size_t size = NextRunSize(cursor, left);
    left -= size;
    const SharedBytes& piece = cursor.pieces[0];
    if (size <= piece.bytes.size() - cursor.offset) {
      TW_RETURN_IF_ERROR(
          visit({piece.bytes.substr(cursor.offset, size), piece.owner}, false));
      cursor.Advance(size, nullptr);
      continue;
    }
    TW_ASSIGN_OR_RETURN(const SharedBytes joined, TakeJoined(cursor, size));
    TW_RETURN_IF_ERROR(visit(joined, true));
  }
  return absl::OkStatus();
}

}  // namespace tensorwire::internal
