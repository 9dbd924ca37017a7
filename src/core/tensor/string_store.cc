#include "core/tensor/string_store.h"

#include <string_view>
#include <utility>

#include "core/base/errors.h"
#include "core/base/memory.h"
#include "core/base/raw_bytes.h"
#include "core/tensor/layout.h"
#include "core/tensor/string_elements.h"
#include "tensorwire/copy.h"

namespace tensorwire::internal {

std::string* StringStore::Strings() {
  const std::scoped_lock lock(mutex_);
  strings_.resize(count_);
  return strings_.data();
}

void StringStore::Put(std::string* strings, int64_t position,
                      std::string text) {
  strings[position].swap(text);
  Store(first_element_ + position * kElementSize,
        std::string_view(strings[position]));
}

absl::Status StringStore::ReplaceAll(const TensorView& source,
                                     const MutableTensorView& destination) {
  const int64_t size = CountCharacters(source);
  TW_ASSIGN_OR_RETURN(std::shared_ptr<char> block, Allocate(size));
  TW_RETURN_IF_ERROR(tensorwire::Copy(source, destination, Aliasing::kAlways));
  PackStrings(
      std::span(reinterpret_cast<std::string_view*>(first_element_), count_),
      std::span(block.get(), size));
  Clear();
  block_ = std::move(block);
  return absl::OkStatus();
}

absl::Status StringStore::Copy(const TensorView& source,
                               const MutableTensorView& destination) {
  if (destination.num_elements() == 0) return absl::OkStatus();
  StringStore* const store = destination.keep_alive_.get();
  if (store == nullptr) {
    return Invalid("the destination cannot own the characters of ",
                   destination.spec(),
                   "; write to a view of a Buffer, or ask for aliasing");
  }
  if (destination.num_elements() == store->count_)
    return store->ReplaceAll(source, destination);
  return CatchOutOfMemory([&] {
    // The source may point to the strings that are about to be replaced.
    std::vector<std::string> copies;
    copies.reserve(source.num_elements());
    ForEachAddress(source, [&](const std::byte* element) {
      copies.emplace_back(Load<std::string_view>(element));
      return true;
    });
    std::string* const strings = store->Strings();
    auto next = copies.begin();
    ForEachAddress(destination, [&](std::byte* element) {
      store->Put(strings, (element - store->first_element_) / kElementSize,
                 std::move(*next++));
      return true;
    });
    return absl::OkStatus();
  });
}

}  // namespace tensorwire::internal
