#include <algorithm>
#include <limits>
#include <utility>

#include "core/base/errors.h"
#include "core/base/memory.h"
#include "core/stream/coverage.h"
#include "core/tensor/fill_budget.h"
#include "core/tensor/layout.h"
#include "core/tensor/string_elements.h"
#include "tensorwire/chunk.h"
#include "tensorwire/copy.h"

namespace tensorwire {

using internal::Cat;
using internal::DimVector;
using internal::Invalid;
using internal::ListToString;

class Assembler::State {
 public:
  explicit State(AssemblerOptions options)
      : options_(std::move(options)), budget_(options_.limits) {
    if (!options_.allocate) options_.allocate = internal::Allocate;
  }

  absl::Status Add(std::string_view bytes) {
    const DecodeOptions decode = {.lenient = options_.lenient,
                                  .limits = options_.limits};
    TW_ASSIGN_OR_RETURN(const auto placement, PeekPlacement(bytes, decode));
    if (!placement) return Invalid("the message has no chunk placement");
    return Annotate(Place(bytes, *placement, decode),
                    Cat("chunk ", placement->index));
  }

  absl::StatusOr<Tensor> Finish() const {
    const int64_t count = last_index_.value_or(highest_index_) + 1;
    if (const auto missing = indices_.FirstGap({count})) {
      return internal::Damaged("chunk ", (*missing)[0], " is missing");
    }
    if (!last_index_) {
      return internal::Damaged("the stream is truncated: chunk ", count,
                               " and any after it are missing");
    }
    const DimVector dims =
        full_shape_ ? internal::ToVector(full_shape_->dims()) : reached_;
    TW_ASSIGN_OR_RETURN(
        const TensorView whole,
        internal::SliceBox(storage_, DimVector(dims.size(), 0), dims));
    if (whole.num_elements() > 0) {
      if (const auto gap = covered_.FirstGap(dims)) {
        return internal::Damaged("element ", ListToString(*gap), " of ",
                                 whole.spec(), " is missing from every chunk");
      }
    }
    if (internal::HoldsViews(whole.dtype())) return Tensor::CopyOf(whole);
    if (whole.is_contiguous()) return Tensor(whole, memory_);
    // An inner axis has grown, and has room to spare.
    std::shared_ptr<char> memory;
    TW_ASSIGN_OR_RETURN(const MutableTensorView compact,
                        Allocate(whole.dtype(), dims, memory));
    TW_RETURN_IF_ERROR(Copy(whole, compact));
    return Tensor(compact, std::move(memory));
  }

 private:
  absl::StatusOr<MutableTensorView> Allocate(
      DType dtype, Dims dims, std::shared_ptr<char>& memory) const {
    TW_ASSIGN_OR_RETURN(const int64_t size, internal::CountBytes(dtype, dims));
    TW_ASSIGN_OR_RETURN(memory, options_.allocate(size));
    return MutableTensorView::FromBytes(
        std::as_writable_bytes(std::span(memory.get(), size)), dtype, dims);
  }

  bool started() const { return highest_index_ >= 0; }

  absl::Status CheckIndex(const ChunkPlacement& placement) const {
    const int64_t index = placement.index;
    if (index < 0 || index == std::numeric_limits<int64_t>::max()) {
      return Invalid("the index is out of range");
    }
    if (indices_.Overlaps({index}, {1})) return Invalid("it is repeated");
    if (last_index_ && index > *last_index_) {
      return Invalid("it follows the last chunk, ", *last_index_);
    }
    if (placement.last && index < highest_index_) {
      return Invalid("it is marked last, but there is a chunk ",
                     highest_index_);
    }
    return absl::OkStatus();
  }

  // Returns how far the stream reaches on each axis with this chunk in it.
  absl::StatusOr<DimVector> CheckBox(const TensorSpec& spec,
                                     const ChunkPlacement& placement) const {
    const auto dims = spec.shape.dims();
    if (started() &&
        (spec.dtype != storage_.dtype() || dims.size() != reached_.size())) {
      return Invalid("mismatch: it is ", spec, ", but the stream is ",
                     storage_.dtype(), " of rank ", reached_.size());
    }
    if (full_shape_ && placement.full_shape &&
        full_shape_ != placement.full_shape) {
      return Invalid("mismatch: its full shape is ", *placement.full_shape,
                     ", but the stream's is ", *full_shape_);
    }
    const std::optional<Shape>& full =
        full_shape_ ? full_shape_ : placement.full_shape;
    DimVector reach = started() ? reached_ : DimVector(dims.size(), 0);
    bool inside = placement.offsets.size() == dims.size() &&
                  (!full || full->dims().size() == dims.size());
    for (size_t axis = 0; inside && axis < dims.size(); ++axis) {
      int64_t end = 0;
      inside =
          placement.offsets[axis] >= 0 &&
          !__builtin_add_overflow(placement.offsets[axis], dims[axis], &end);
      reach[axis] = std::max(reach[axis], end);
      inside = inside && (!full || reach[axis] <= full->dims()[axis]);
    }
    if (inside) return reach;
    return Invalid("mismatch: ", spec, " at ", ListToString(placement.offsets),
                   " does not fit the whole",
                   full ? " " + ToString(*full) : "");
  }

  // Doubling the axes that grow keeps the copying linear in the final size.
  absl::Status Reserve(DType dtype, const DimVector& needed, bool exact) {
    const int64_t limit = options_.limits.max_expanded_bytes;
    DimVector capacity = needed;
    for (int axis = 0; started() && !exact && axis < storage_.rank(); ++axis) {
      const int64_t held = storage_.shape().dim(axis);
      capacity[axis] =
          needed[axis] <= held
              ? held
              : std::max(needed[axis], 2 * std::min(held, limit / 2));
    }
    if (started() && std::ranges::equal(capacity, storage_.shape().dims())) {
      return absl::OkStatus();
    }
    TW_ASSIGN_OR_RETURN(const int64_t size,
                        internal::CountBytes(dtype, needed));
    if (size > limit) {
      return internal::OverLimit(
          Cat(dtype, ListToString(needed), " needs ", size, " bytes"),
          "max_expanded_bytes", limit);
    }
    // The room to spare is halved until it is within the limit too.
    while (internal::CountBytes(dtype, capacity).value_or(INT64_MAX) > limit &&
           capacity != needed) {
      for (size_t axis = 0; axis < needed.size(); ++axis) {
        capacity[axis] = needed[axis] + (capacity[axis] - needed[axis]) / 2;
      }
    }
    std::shared_ptr<char> memory;
    TW_ASSIGN_OR_RETURN(MutableTensorView grown,
                        Allocate(dtype, capacity, memory));
    if (started()) {
      const DimVector origin(reached_.size(), 0);
      TW_ASSIGN_OR_RETURN(auto from,
                          internal::SliceBox(storage_, origin, reached_));
      TW_ASSIGN_OR_RETURN(auto to, internal::SliceBox(grown, origin, reached_));
      TW_RETURN_IF_ERROR(Copy(from, to, Aliasing::kAlways));
    }
    memory_ = std::move(memory);
    storage_ = std::move(grown);
    return absl::OkStatus();
  }

  absl::Status Place(std::string_view bytes, const ChunkPlacement& placement,
                     const DecodeOptions& decode) {
    TW_RETURN_IF_ERROR(CheckIndex(placement));
    TW_ASSIGN_OR_RETURN(const TensorSpec spec, PeekSpec(bytes, decode));
    const auto dims = spec.shape.dims();
    TW_ASSIGN_OR_RETURN(DimVector reach, CheckBox(spec, placement));
    TW_ASSIGN_OR_RETURN(const int64_t size,
                        internal::CountBytes(spec.dtype, dims));
    if (size > 0 && covered_.Overlaps(placement.offsets, dims)) {
      return Invalid(spec, " at ", ListToString(placement.offsets),
                     " overlaps another chunk");
    }
    internal::FillBudget budget = budget_;
    TW_RETURN_IF_ERROR(budget.TakeTensor(spec.dtype, dims,
                                         internal::MostCarried(bytes.size())));
    const std::optional<Shape> full =
        full_shape_ ? full_shape_ : placement.full_shape;
    TW_RETURN_IF_ERROR(Reserve(spec.dtype,
                               full ? internal::ToVector(full->dims()) : reach,
                               full.has_value()));
    TW_ASSIGN_OR_RETURN(const MutableTensorView place,
                        internal::SliceBox(storage_, placement.offsets, dims));
    if (internal::HoldsViews(spec.dtype)) {
      TW_ASSIGN_OR_RETURN(Tensor owned, Decode(bytes, decode));
      budget = budget_;  // Only now can the characters be counted.
      TW_RETURN_IF_ERROR(budget.TakeDecoded({&owned, 1}, bytes.size()));
      const int64_t characters = characters_ + internal::CountCharacters(owned);
      if (characters >
          decode.limits.max_expanded_bytes - storage_.size_bytes()) {
        return internal::OverLimit(
            Cat("the strings have ", characters, " bytes"),
            "max_expanded_bytes", decode.limits.max_expanded_bytes);
      }
      TW_RETURN_IF_ERROR(Copy(owned, place, Aliasing::kAlways));
      characters_ = characters;
      strings_.push_back(std::move(owned));
    } else {
      TW_RETURN_IF_ERROR(DecodeInto(bytes, place, decode));
    }
    budget_ = budget;
    if (size > 0) covered_.Add(placement.offsets, dims);
    indices_.Add({placement.index}, {1});
    highest_index_ = std::max(highest_index_, placement.index);
    if (placement.last) last_index_ = placement.index;
    full_shape_ = full;
    reached_ = std::move(reach);
    return absl::OkStatus();
  }

  AssemblerOptions options_;
  internal::FillBudget budget_;
  std::shared_ptr<char> memory_;
  MutableTensorView storage_;
  std::vector<Tensor> strings_;  // Own the characters that `storage_` views.
  int64_t characters_ = 0;
  std::optional<Shape> full_shape_;
  DimVector reached_;
  internal::Coverage covered_;
  internal::Coverage indices_;
  int64_t highest_index_ = -1;
  std::optional<int64_t> last_index_;
};

Assembler::Assembler(AssemblerOptions options)
    : state_(std::make_unique<State>(std::move(options))) {}
Assembler::Assembler(Assembler&&) noexcept = default;
Assembler& Assembler::operator=(Assembler&&) noexcept = default;
Assembler::~Assembler() = default;

absl::Status Assembler::Add(std::string_view bytes) {
  return internal::CatchOutOfMemory(
      [&]() -> absl::Status { return state_->Add(bytes); });
}

absl::StatusOr<Tensor> Assembler::Finish() const { return state_->Finish(); }

}  // namespace tensorwire
