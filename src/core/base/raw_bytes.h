#ifndef TENSORWIRE_CORE_BASE_RAW_BYTES_H_
#define TENSORWIRE_CORE_BASE_RAW_BYTES_H_

// Memory as bytes, at any alignment.

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>

namespace tensorwire::internal {

template <typename T>
T Load(const void* address) {
  T value;
  std::memcpy(static_cast<void*>(&value), address, sizeof(T));
  return value;
}
template <typename T>
void Store(void* address, const T& value) {
  std::memcpy(address, &value, sizeof(T));
}

// As memcpy, but without a call for up to 16 bytes. Returns the end.
inline char* CopyFewBytes(std::string_view bytes, char* out) {
  const size_t size = bytes.size();
  const auto copy_ends = [&]<typename Word>(Word) {
    Store(out, Load<Word>(bytes.data()));
    Store(out + size - sizeof(Word),
          Load<Word>(bytes.data() + size - sizeof(Word)));
  };
  if (size > 16) {
    std::memcpy(out, bytes.data(), size);
  } else if (size >= 8) {
    copy_ends(uint64_t{});
  } else if (size >= 4) {
    copy_ends(uint32_t{});
  } else if (size > 0) {
    copy_ends(uint8_t{});
    out[size / 2] = bytes[size / 2];
  }
  return out + size;
}

inline std::span<const std::byte> AsBytes(std::string_view text) {
  return std::as_bytes(std::span(text));
}
inline std::string_view AsText(const void* data, int64_t size) {
  return {static_cast<const char*>(data), static_cast<size_t>(size)};
}

// Calls `work` with a value of the unsigned type that has `size` bytes.
template <typename Work>
decltype(auto) WithUnsigned(int64_t size, Work work) {
  switch (size) {
    case 1:
      return work(uint8_t{});
    case 2:
      return work(uint16_t{});
    case 4:
      return work(uint32_t{});
    default:
      return work(uint64_t{});
  }
}

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_CORE_BASE_RAW_BYTES_H_
