#include <algorithm>
#include <limits>

#include "core/base/errors.h"
#include "core/tensor/layout.h"
#include "core/wire/wire_format.h"
#include "tensorwire/chunk.h"

namespace tensorwire {

absl::StatusOr<Splitter> Splitter::AlongAxis(TensorView whole, int axis,
                                             int64_t chunk) {
  TW_RETURN_IF_ERROR(internal::CheckAxis(axis, whole.rank()));
  if (chunk == 0) return internal::Invalid("the chunk length cannot be 0");
  Splitter splitter(std::move(whole));
  splitter.axis_ = axis;
  splitter.chunk_ = std::max(chunk, -std::numeric_limits<int64_t>::max());
  return splitter;
}

absl::StatusOr<Splitter> Splitter::ByBudget(TensorView whole, int64_t max_bytes,
                                            const EncodeOptions& options) {
  if (max_bytes <= 0) {
    return internal::Invalid("the budget of a chunk must be positive, not ",
                             max_bytes);
  }
  Splitter splitter(std::move(whole));
  splitter.max_bytes_ = std::min(max_bytes, internal::kMaxMessageBytes);
  splitter.options_ = options;
  return splitter;
}

absl::StatusOr<Chunk> Splitter::Cut(Dims offsets, Dims dims) const {
  TW_ASSIGN_OR_RETURN(TensorView view,
                      internal::SliceBox(whole_, offsets, dims));
  const bool last =
      elements_done_ + view.num_elements() == whole_.num_elements();
  return Chunk{
      std::move(view),
      {{offsets.begin(), offsets.end()}, whole_.shape(), index_, last}};
}

absl::StatusOr<Chunk> Splitter::NextAlongAxis() const {
  internal::DimVector dims = internal::ToVector(whole_.shape().dims());
  internal::DimVector offsets(dims.size(), 0);
  if (whole_.num_elements() > 0) {
    const int64_t done = index_ * std::abs(chunk_);
    const int64_t left = dims[axis_] - done;
    dims[axis_] = std::min(left, std::abs(chunk_));
    offsets[axis_] = chunk_ > 0 ? done : left - dims[axis_];
  }
  return Cut(offsets, dims);
}

absl::StatusOr<Chunk> Splitter::NextInBudget() const {
  const auto whole_dims = whole_.shape().dims();
  const internal::DimVector offsets =
      internal::Unravel(elements_done_, whole_dims);
  internal::DimVector dims = internal::ToVector(whole_dims);
  absl::StatusOr<size_t> size;
  const auto fits = [&] {
    const absl::StatusOr<Chunk> chunk = Cut(offsets, dims);
    size = chunk.ok() ? EncodedSize(*chunk, options_) : chunk.status();
    return size.ok() && static_cast<int64_t>(*size) <= max_bytes_;
  };
  const bool divisible = whole_.rank() > 0 && whole_.num_elements() > 0;
  if (!divisible && fits()) return Cut(offsets, dims);
  // Takes whole rows of the outermost axis where a row starts here and fits.
  for (int axis = 0; divisible && axis < whole_.rank(); ++axis) {
    dims[axis] = 1;
    const bool starts_row =
        std::all_of(offsets.begin() + axis + 1, offsets.end(),
                    [](int64_t offset) { return offset == 0; });
    if (!starts_row || !fits()) continue;
    // Doubles, then bisects: the work follows the chunk's size, not the rest's.
    int64_t good = 1;
    int64_t bad = whole_dims[axis] - offsets[axis] + 1;
    while (bad - good > 1) {
      dims[axis] = good + std::min(good, (bad - good) / 2);
      (fits() ? good : bad) = dims[axis];
    }
    dims[axis] = good;
    return Cut(offsets, dims);
  }
  TW_RETURN_IF_ERROR(size.status());
  return internal::Invalid(
      whole_.num_elements() == 0
          ? "the empty tensor"
          : "the one element at " + internal::ListToString(offsets),
      " needs a message of ", *size, " bytes, over the budget of ", max_bytes_);
}

absl::StatusOr<std::optional<Chunk>> Splitter::Next() {
  if (index_ > 0 && elements_done_ == whole_.num_elements()) {
    return std::nullopt;
  }
  TW_ASSIGN_OR_RETURN(Chunk chunk,
                      chunk_ != 0 ? NextAlongAxis() : NextInBudget());
  ++index_;
  elements_done_ += chunk.view.num_elements();
  return chunk;
}

}  // namespace tensorwire
