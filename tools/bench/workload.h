#ifndef TENSORWIRE_BENCH_WORKLOAD_H_
#define TENSORWIRE_BENCH_WORKLOAD_H_

// One row of the benchmark, prepared and checked, ready to be timed.

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "tensorflow/core/framework/tensor.h"
#include "tensorwire/tensor.h"

namespace tensorwire::bench {

struct Workload {
  int64_t payload_bytes = 0;  // What memcpy is timed on, unless 0.
  std::function<void()> ours = nullptr;
  std::function<void()> peer = nullptr;
  std::string peer_name = "TensorFlow";
};

// The words of a row; see rows.py. Empty if the first is another family's.
using Words = std::vector<std::string>;
std::optional<Workload> MakeCodecWorkload(const Words& words);
std::optional<Workload> MakeDialectWorkload(const Words& words);
std::optional<Workload> MakeExampleWorkload(const Words& words);
std::optional<Workload> MakeServiceWorkload(const Words& words);

inline void Require(bool condition, const char* what) {
  if (!condition) throw std::runtime_error(what);
}
inline void Must(const absl::Status& status) {
  if (!status.ok()) throw std::runtime_error(std::string(status.message()));
}
template <typename T>
T Must(absl::StatusOr<T> result) {
  if (!result.ok()) Must(result.status());
  return *std::move(result);
}

// "2,3" as {2, 3}.
std::vector<int64_t> ParseNumbers(const std::string& text);

// The peer's best case: what it frees is reused without a page fault.
void KeepFreedMemory();

// Random bytes, in memory that is already paged in.
std::shared_ptr<Buffer> RandomBuffer(DType dtype, Dims dims);

// Random bytes as a tensor.
Tensor RandomTensor(DType dtype, Dims dims);

tensorflow::Tensor ToTensorFlow(const TensorView& view);

inline std::span<char> CharsOf(Buffer& buffer) {
  return {reinterpret_cast<char*>(buffer.view().data()),
          static_cast<size_t>(buffer.view().size_bytes())};
}

}  // namespace tensorwire::bench

#endif  // TENSORWIRE_BENCH_WORKLOAD_H_
