#ifndef TENSORWIRE_CHUNK_H_
#define TENSORWIRE_CHUNK_H_

// Tensors of any size through messages of any limit. An encoded chunk is a
// valid TensorProto, with its placement in a field that TensorFlow skips.

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "tensorwire/limits.h"
#include "tensorwire/tensor.h"
#include "tensorwire/view.h"
#include "tensorwire/wire.h"

namespace tensorwire {

struct ChunkPlacement {
  std::vector<int64_t> offsets = {};  // Of the chunk's first element.
  std::optional<Shape> full_shape = {};
  int64_t index = 0;  // A stream numbers its chunks from 0, without gaps.
  bool last = false;

  friend bool operator==(const ChunkPlacement&,
                         const ChunkPlacement&) = default;
};

// Borrows, as its view does.
struct Chunk {
  TensorView view;
  ChunkPlacement placement;
};

// As their namesakes in wire.h, but EncodeTo may allocate. Thread-safe.
absl::StatusOr<std::string> Encode(const Chunk& chunk,
                                   const EncodeOptions& options = {});
absl::StatusOr<size_t> EncodedSize(const Chunk& chunk,
                                   const EncodeOptions& options = {});
absl::StatusOr<size_t> EncodeTo(const Chunk& chunk, std::span<char> out,
                                const EncodeOptions& options = {});
absl::StatusOr<Segments> EncodeSegments(const Chunk& chunk,
                                        const EncodeOptions& options = {});

// Empty for a TensorProto that is not a chunk. Thread-safe.
absl::StatusOr<std::optional<ChunkPlacement>> PeekPlacement(
    std::string_view bytes, const DecodeOptions& options = {});

// Cuts a view into chunks that borrow from it. A tensor without elements is one
// chunk. Not thread-safe.
class Splitter {
 public:
  // `chunk` positions of `axis` at a time; from the end if it is negative. The
  // last chunk may be short.
  static absl::StatusOr<Splitter> AlongAxis(TensorView whole, int axis,
                                            int64_t chunk);
  // In row-major order, so that no chunk encoded with `options` has more than
  // `max_bytes`.
  static absl::StatusOr<Splitter> ByBudget(TensorView whole, int64_t max_bytes,
                                           const EncodeOptions& options = {});

  // Empty after the last chunk. Fails if one element is over the budget.
  absl::StatusOr<std::optional<Chunk>> Next();

 private:
  explicit Splitter(TensorView whole) : whole_(std::move(whole)) {}
  absl::StatusOr<Chunk> Cut(Dims offsets, Dims dims) const;
  absl::StatusOr<Chunk> NextAlongAxis() const;
  absl::StatusOr<Chunk> NextInBudget() const;

  TensorView whole_;
  int axis_ = 0;
  int64_t chunk_ = 0;  // 0 when splitting by budget.
  int64_t max_bytes_ = 0;
  EncodeOptions options_;
  int64_t index_ = 0;
  int64_t elements_done_ = 0;
};

struct AssemblerOptions {
  bool lenient = false;
  Limits limits = {};  // max_expanded_bytes bounds the whole tensor.
  // Gives the memory for the whole, aligned to 64 bytes; say a mapped file.
  // The default is the heap, where the characters of strings always are.
  std::function<absl::StatusOr<std::shared_ptr<char>>(int64_t size)> allocate =
      nullptr;
};

// Decodes each chunk straight into its place. Chunks may come in any order;
// without a full shape the tensor grows. Not thread-safe.
class Assembler {
 public:
  explicit Assembler(AssemblerOptions options = {});
  Assembler(Assembler&&) noexcept;
  Assembler& operator=(Assembler&&) noexcept;
  ~Assembler();

  // Keeps no reference to `bytes`. A refused chunk leaves the others in place.
  absl::Status Add(std::string_view bytes);

  // The row-major whole. Fails, naming what is missing, unless the stream is
  // whole; more chunks may be added after that.
  absl::StatusOr<Tensor> Finish() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace tensorwire

#endif  // TENSORWIRE_CHUNK_H_
