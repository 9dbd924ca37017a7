#ifndef TENSORWIRE_CHUNK_H_
#define TENSORWIRE_CHUNK_H_

// Sends a tensor of any size as a stream of smaller messages, called chunks. An
// encoded chunk is a valid TensorProto, with its placement in a field that
// TensorFlow skips.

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

// A part of a tensor. It does not own its memory.
struct Chunk {
  TensorView view;
  ChunkPlacement placement;
};

// Like the functions of these names in wire.h, but EncodeTo may allocate.
// Thread-safe.
absl::StatusOr<std::string> Encode(const Chunk& chunk,
                                   const EncodeOptions& options = {});
absl::StatusOr<size_t> EncodedSize(const Chunk& chunk,
                                   const EncodeOptions& options = {});
absl::StatusOr<size_t> EncodeTo(const Chunk& chunk, std::span<char> out,
                                const EncodeOptions& options = {});
absl::StatusOr<Segments> EncodeSegments(const Chunk& chunk,
                                        const EncodeOptions& options = {});

// Reads a chunk's placement without its values. Returns nullopt for a
// TensorProto that is not a chunk. Thread-safe.
absl::StatusOr<std::optional<ChunkPlacement>> PeekPlacement(
    std::string_view bytes, const DecodeOptions& options = {});

// Cuts a view into chunks that borrow from it. A tensor without elements is one
// chunk. Not thread-safe.
class Splitter {
 public:
  // Cuts along `axis` into chunks of length |chunk|, starting from the end if
  // `chunk` is negative. The last chunk may be short.
  static absl::StatusOr<Splitter> AlongAxis(TensorView whole, int axis,
                                            int64_t chunk);
  // Cuts in row-major order, so that no chunk encoded with `options` has more
  // than `max_bytes`.
  static absl::StatusOr<Splitter> ByBudget(TensorView whole, int64_t max_bytes,
                                           const EncodeOptions& options = {});

  // Returns nullopt after the last chunk. Fails if one element is over the
  // budget.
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
  // Allocates the assembled tensor, aligned to 64 bytes, for example in a
  // mapped file. If unset, it is on the heap. The characters of strings always
  // are.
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

  // Returns the assembled tensor, which is row-major and keeps its memory
  // alive. If chunks are missing, the error names them, and you can still add
  // them.
  absl::StatusOr<Tensor> Finish() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace tensorwire

#endif  // TENSORWIRE_CHUNK_H_
