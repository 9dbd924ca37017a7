#ifndef TENSORWIRE_LIMITS_H_
#define TENSORWIRE_LIMITS_H_

#include <cstdint>

namespace tensorwire {

struct ServerLimits;

// Bounds on what untrusted input may cost. Sizes are checked before memory is
// allocated, and input over a limit gives absl::StatusCode::kResourceExhausted.
// The defaults suit files. A plain value: copy it freely.
struct Limits {
  friend bool operator==(const Limits&, const Limits&) = default;
  // NOLINTNEXTLINE(google-explicit-constructor): only their defaults differ.
  constexpr operator ServerLimits() const;

  // Elements that are not in the input and have to be made up, called "fill"
  // elsewhere: the repeats of a TensorProto's last value, defaults, and
  // padding.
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

// The same bounds, with defaults for a server that anyone may call: a request's
// tensors take at most 1 MiB plus 16 times its size. The functions that read
// requests take this type, so raising one limit leaves the others low.
struct ServerLimits {
  // NOLINTNEXTLINE(google-explicit-constructor): only their defaults differ.
  constexpr operator Limits() const {
    return {max_fill_bytes, max_depth, max_index_bytes, max_message_bytes,
            max_expanded_bytes};
  }

  int64_t max_fill_bytes = 1 << 20;
  int max_depth = 32;
  int64_t max_index_bytes = 1 << 20;
  int64_t max_message_bytes = 64 << 20;
  int64_t max_expanded_bytes = 64 << 20;
};

constexpr Limits::operator ServerLimits() const {
  return {max_fill_bytes, max_depth, max_index_bytes, max_message_bytes,
          max_expanded_bytes};
}

inline constexpr Limits kServerLimits = ServerLimits();

}  // namespace tensorwire

#endif  // TENSORWIRE_LIMITS_H_
