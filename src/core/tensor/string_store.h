#ifndef TENSORWIRE_CORE_TENSOR_STRING_STORE_H_
#define TENSORWIRE_CORE_TENSOR_STRING_STORE_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "tensorwire/view.h"

namespace tensorwire::internal {

// Owns the characters of a Buffer's string elements. A write to all of them
// replaces one block. Any other gives each element a string of its own, so that
// threads can write to different elements at once. Either way, a Buffer that is
// reused does not grow.
class StringStore {
 public:
  // `elements` is the whole Buffer.
  explicit StringStore(const MutableTensorView& elements)
      : first_element_(elements.data()), count_(elements.num_elements()) {}

  // Points each element of `destination` to a copy of its string in `source`,
  // which has the same shape and may overlap it. Fails, and writes nothing,
  // unless `destination` is a view of a Buffer.
  static absl::Status Copy(const TensorView& source,
                           const MutableTensorView& destination);

  // Gives `text` to the element at a row-major position. Throws std::bad_alloc.
  void Set(int64_t position, std::string text) {
    Put(Strings(), position, std::move(text));
  }

  // Frees all characters, once no element points to them.
  void Clear() {
    strings_ = std::vector<std::string>();
    block_ = nullptr;
  }

 private:
  static constexpr int64_t kElementSize = sizeof(std::string_view);

  // Made on first use: the decoder's buffers never need them.
  std::string* Strings();
  void Put(std::string* strings, int64_t position, std::string text);
  absl::Status ReplaceAll(const TensorView& source,
                          const MutableTensorView& destination);

  std::byte* first_element_;
  int64_t count_;
  std::mutex mutex_;  // Guards the making of `strings_`.
  std::vector<std::string> strings_;
  std::shared_ptr<char> block_;
};

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_CORE_TENSOR_STRING_STORE_H_
