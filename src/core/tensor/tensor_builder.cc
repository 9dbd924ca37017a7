#include "core/tensor/tensor_builder.h"

#include <algorithm>
#include <array>
#include <new>

namespace tensorwire::internal {

void GrowingBytes::Grow(int64_t more) {
  const int64_t capacity =
      std::max(size_ + more, capacity_ + capacity_ / 2 + 256);
  char* const old = data_.release();
  char* const grown = static_cast<char*>(std::realloc(old, capacity));
  data_.reset(grown != nullptr ? grown : old);
  if (grown == nullptr) throw std::bad_alloc();
  capacity_ = capacity;
}

std::shared_ptr<char> GrowingBytes::Release() && {
  if (data_ == nullptr) Grow(1);
  size_ = capacity_ = 0;
  return std::move(data_);
}

absl::StatusOr<Tensor> TensorBuilder::Finish(
    Dims dims, std::shared_ptr<const void> owner) && {
  const int64_t size = elements_.size();
  const std::shared_ptr<char> elements = std::move(elements_).Release();
  TW_ASSIGN_OR_RETURN(
      TensorView view,
      TensorView::FromBytes(AsBytes(AsText(elements.get(), size)), info_->dtype,
                            dims));
  if (copied_) {
    const std::shared_ptr<char> characters = std::move(characters_).Release();
    const char* next = characters.get();
    for (int64_t at = 0; at < size; at += sizeof(std::string_view)) {
      const std::string_view text(next, Load<size_t>(elements.get() + at));
      Store(elements.get() + at, text);
      next += text.size();
    }
    owner = characters;
  }
  if (owner == nullptr) return Tensor(std::move(view), elements);
  using Owners = std::array<std::shared_ptr<const void>, 2>;
  return Tensor(std::move(view),
                std::make_shared<Owners>(Owners{elements, std::move(owner)}));
}

}  // namespace tensorwire::internal
