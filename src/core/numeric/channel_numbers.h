#ifndef TENSORWIRE_CORE_NUMERIC_CHANNEL_NUMBERS_H_
#define TENSORWIRE_CORE_NUMERIC_CHANNEL_NUMBERS_H_

// A scale or an offset for each channel, spread out to one for each element.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "core/base/memory.h"
#include "core/copy/paired_runs.h"
#include "core/numeric/converter.h"

namespace tensorwire::internal {

// Borrows `numbers`.
class ChannelNumbers {
 public:
  // `dtype` is float32 or float64. No numbers stand for `neutral`.
  ChannelNumbers(std::span<const double> numbers, double neutral, DType dtype)
      : numbers_(numbers), neutral_(neutral), wide_(dtype == DType::kFloat64) {}

  // For at most a block of elements, from `start` in a run.
  const std::byte* Spread(Channels channels, int64_t start, int64_t count) {
    if (numbers_.size() <= 1) channels = {};
    if (channels.size > 1) start %= channels.repeat * channels.size;
    if (channels.size == 1) {
      channels.repeat = Converter::kBlock;
      start = 0;
    } else if (start % channels.repeat + count <= channels.repeat) {
      channels = {channels.first + start / channels.repeat, Converter::kBlock,
                  1};
      start = 0;
    }
    if (channels != channels_ || start != start_ || count > count_) {
      channels_ = channels;
      start_ = start;
      count_ = count;
      wide_ ? Fill(doubles_.data()) : Fill(floats_.data());
    }
    return wide_ ? std::as_bytes(std::span(doubles_)).data()
                 : std::as_bytes(std::span(floats_)).data();
  }

 private:
  template <typename T>
  void Fill(T* out) const {
    const auto [first, repeat, size] = channels_;
    const double* const numbers =
        numbers_.empty() ? &neutral_ : &numbers_[first];
    for (int64_t i = 0, filled = 0; i < count_; i += filled) {
      const int64_t channel = (start_ + i) / repeat % size;
      filled =
          std::min(count_ - i, repeat == 1 ? size - channel
                                           : repeat - (start_ + i) % repeat);
      if (repeat == 1) {
        std::copy_n(numbers + channel, filled, out + i);
      } else {
        std::fill_n(out + i, filled, static_cast<T>(numbers[channel]));
      }
    }
  }

  alignas(kCacheLine) std::array<double, Converter::kBlock> doubles_;
  std::array<float, Converter::kBlock> floats_;
  std::span<const double> numbers_;
  double neutral_;
  // What the arrays hold.
  Channels channels_;
  int64_t start_ = 0;
  int64_t count_ = 0;
  bool wide_;
};

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_CORE_NUMERIC_CHANNEL_NUMBERS_H_
