#ifndef TENSORWIRE_CORE_TENSOR_TENSOR_BUILDER_H_
#define TENSORWIRE_CORE_TENSOR_TENSOR_BUILDER_H_

#include <cstdint>
#include <cstdlib>
#include <memory>
#include <string_view>

#include "absl/base/attributes.h"
#include "absl/status/statusor.h"
#include "core/base/raw_bytes.h"
#include "tensorwire/tensor.h"

namespace tensorwire::internal {

// Bytes that grow at their end. A large block grows by remapping, so there are
// never two copies of it, as with a vector. Throws std::bad_alloc.
class GrowingBytes {
 public:
  // Room for `size` more bytes, of which Advance keeps some.
  char* Reserve(int64_t size) {
    if (size > capacity_ - size_) [[unlikely]]
      Grow(size);
    return data_.get() + size_;
  }
  void Advance(int64_t size) { size_ += size; }
  void Append(std::string_view bytes) {
    Advance(static_cast<int64_t>(
        bytes.copy(Reserve(std::ssize(bytes)), bytes.size())));
  }

  template <typename T>
  ABSL_ATTRIBUTE_ALWAYS_INLINE void AppendItem(const T& item) {
    Store(Reserve(sizeof(T)), item);
    Advance(sizeof(T));
  }
  void Clear() { size_ = 0; }

  char* data() const { return data_.get(); }
  int64_t size() const { return size_; }
  std::shared_ptr<char> Release() &&;

 private:
  struct Free {
    void operator()(char* data) const { std::free(data); }
  };

  void Grow(int64_t more);

  std::unique_ptr<char, Free> data_;
  int64_t size_ = 0;
  int64_t capacity_ = 0;
};

// A tensor whose number of elements is known only at the end.
class TensorBuilder {
 public:
  explicit TensorBuilder(DType dtype) : info_(&GetDTypeInfo(dtype)) {}

  const DTypeInfo& info() const { return *info_; }
  int64_t count() const { return elements_.size() / info_->size; }

  // For numbers, and for strings that are borrowed: T is the element.
  template <typename T>
  void Append(const T& element) {
    elements_.AppendItem(element);
  }
  GrowingBytes& elements() { return elements_; }
  // Copies the characters. A builder copies all its strings, or none.
  void AppendCopy(std::string_view text) {
    characters_.Append(text);
    Append(std::string_view(nullptr, 0));
    Store(elements_.data() + elements_.size() - sizeof(std::string_view),
          text.size());
    copied_ = true;
  }
  int64_t copied_bytes() const { return characters_.size(); }

  // `owner` keeps borrowed strings alive.
  absl::StatusOr<Tensor> Finish(Dims dims,
                                std::shared_ptr<const void> owner = nullptr) &&;

 private:
  const DTypeInfo* info_;
  GrowingBytes elements_;
  // While these may move, an element holds only its length.
  GrowingBytes characters_;
  bool copied_ = false;
};

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_CORE_TENSOR_TENSOR_BUILDER_H_
