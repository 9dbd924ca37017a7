#include "tensorwire/tensor.h"

#include <array>
#include <cstring>

#include "core/base/errors.h"
#include "core/base/memory.h"
#include "core/tensor/layout.h"
#include "core/tensor/string_elements.h"
#include "core/tensor/string_store.h"
#include "tensorwire/copy.h"

namespace tensorwire {

SharedBytes SharedBytes::FromString(std::string text) {
  auto owner = std::make_shared<const std::string>(std::move(text));
  return {*owner, owner};
}

absl::StatusOr<Buffer> Buffer::Uninitialized(DType dtype, Dims dims) {
  TW_ASSIGN_OR_RETURN(const int64_t size, internal::CountBytes(dtype, dims));
  TW_ASSIGN_OR_RETURN(std::shared_ptr<char> memory, internal::Allocate(size));
  TW_ASSIGN_OR_RETURN(
      MutableTensorView view,
      MutableTensorView::FromBytes(
          std::as_writable_bytes(std::span(memory.get(), size)), dtype, dims));
  if (internal::HoldsViews(dtype)) {
    view.keep_alive_ = std::make_shared<internal::StringStore>(view);
  }
  return Buffer(std::move(view), std::move(memory));
}

absl::StatusOr<Buffer> Buffer::Zeros(DType dtype, Dims dims) {
  TW_ASSIGN_OR_RETURN(Buffer buffer, Uninitialized(dtype, dims));
  std::memset(buffer.view_.data(), 0, buffer.view_.size_bytes());
  return buffer;
}

absl::Status Buffer::SetString(int64_t position, std::string_view text) {
  if (!internal::HoldsViews(view_.dtype())) {
    return internal::Invalid("cannot put a string in ", view_.spec());
  }
  if (position < 0 || position >= view_.num_elements()) {
    return absl::OutOfRangeError(
        internal::Cat(view_.spec(), " has no element ", position));
  }
  return internal::CatchOutOfMemory([&] {
    view_.keep_alive_->Set(position, std::string(text));
    return absl::OkStatus();
  });
}

absl::StatusOr<Tensor> Buffer::Freeze() && {
  if (!internal::HoldsViews(view_.dtype())) {
    return Tensor(std::move(read_only_), std::move(elements_));
  }
  const int64_t size = internal::CountCharacters(view_);
  TW_ASSIGN_OR_RETURN(std::shared_ptr<char> characters,
                      internal::Allocate(size));
  internal::PackStrings(internal::StringsOf(*this),
                        std::span(characters.get(), size));
  view_.keep_alive_->Clear();
  return internal::ViewsInto(std::move(*this), std::move(characters));
}

absl::StatusOr<Tensor> Tensor::CopyOf(const TensorView& view) {
  TW_ASSIGN_OR_RETURN(Buffer buffer,
                      Buffer::Uninitialized(view.dtype(), view.shape().dims()));
  TW_RETURN_IF_ERROR(Copy(view, buffer.view(), Aliasing::kAlways));
  return std::move(buffer).Freeze();
}

}  // namespace tensorwire
