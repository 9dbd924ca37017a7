#ifndef TENSORWIRE_LIMITS_H_
#define TENSORWIRE_LIMITS_H_

#include <cstdint>

namespace tensorwire {

// Bounds on what untrusted input may cost. Sizes are checked before memory is
// taken, and input past a limit gives absl::StatusCode::kResourceExhausted.
// A plain value: copy it freely.
struct Limits {
  // Elements that the input does not carry: those that the fill rule repeats,
  // or that a dense form adds to a sparse or ragged value.
  int64_t max_fill_bytes = int64_t{256} << 20;

  // Levels of nested messages or JSON containers.
  int max_depth = 64;

  // A file's header or index.
  int64_t max_index_bytes = int64_t{256} << 20;

  // One message or record. Protobuf itself cannot go above the default.
  int64_t max_message_bytes = (int64_t{2} << 30) - 1;

  // One tensor that is decompressed, or assembled from chunks.
  int64_t max_expanded_bytes = int64_t{2} << 30;
};

// For a server that anyone may call: a request's tensors take at most 1 MiB and
// 16 times its size. The defaults suit files that are your own.
inline constexpr Limits kServerLimits = {.max_fill_bytes = 1 << 20,
                                         .max_depth = 32,
                                         .max_index_bytes = 1 << 20,
                                         .max_message_bytes = 64 << 20,
                                         .max_expanded_bytes = 64 << 20};

}  // namespace tensorwire

#endif  // TENSORWIRE_LIMITS_H_
