// copy|gather|scatter DTYPE DIMS AXES REVERSED_AXIS [fields]: between a
// permuted view and row-major memory. copy uses Copy; gather uses EncodeTo and
// scatter DecodeInto, where the row-major side is the payload of a message, at
// an odd address, or else its typed field.

#include <cstring>

#include "bench/workload.h"
#include "tensorwire/copy.h"
#include "tensorwire/wire.h"

namespace tensorwire::bench {
namespace {

void RequireRowMajorCopy(const TensorView& view, const char* dense) {
  const int64_t size = view.element_size();
  std::vector<int64_t> index(view.rank(), 0);
  for (int64_t i = 0; i < view.num_elements(); ++i) {
    int64_t offset = 0;
    for (int axis = 0; axis < view.rank(); ++axis) {
      offset += index[axis] * view.byte_strides()[axis];
    }
    Require(std::memcmp(view.data() + offset, dense + i * size, size) == 0,
            "the copy is wrong");
    for (int axis = view.rank() - 1;
         axis >= 0 && ++index[axis] == view.shape().dim(axis); --axis) {
      index[axis] = 0;
    }
  }
}

}  // namespace

std::optional<Workload> MakeGatherWorkload(const Words& words) {
  const std::string& direction = words.at(0);
  if (direction != "copy" && direction != "gather" && direction != "scatter") {
    return std::nullopt;
  }
  const auto strided =
      RandomBuffer(Must(ParseDType(words.at(1))), ParseNumbers(words.at(2)));
  MutableTensorView view =
      Must(strided->view().Permute(ParseNumbers(words.at(3))));
  if (words.at(4) != "none") view = Must(view.Reverse(std::stoi(words[4])));
  Workload workload = {view.size_bytes()};
  const auto dense = RandomBuffer(view.dtype(), view.shape().dims());
  const EncodeOptions options = {words.size() > 5 ? Encoding::kFields
                                                  : Encoding::kContent};
  const TensorView encoded = direction == "gather" ? view : dense->view();
  const size_t size = Must(EncodedSize(encoded, options));
  const auto message =
      RandomBuffer(DType::kUInt8, {static_cast<int64_t>(size) + 1});
  const size_t header_size = size - view.size_bytes();
  const std::span<char> bytes =
      CharsOf(*message).subspan(1 - header_size % 2, size);
  Must(EncodeTo(encoded, bytes, options));
  if (direction == "copy") {
    workload.ours = [strided, view = TensorView(view), dense] {
      Must(Copy(view, dense->view()));
    };
  } else if (direction == "gather") {
    workload.ours = [strided, view = TensorView(view), message, bytes,
                     options] { Must(EncodeTo(view, bytes, options)); };
  } else {
    workload.ours = [strided, view, message, bytes] {
      Must(DecodeInto({bytes.data(), bytes.size()}, view));
    };
  }
  workload.ours();
  if (direction == "gather") {
    Must(DecodeInto({bytes.data(), bytes.size()}, dense->view()));
  }
  RequireRowMajorCopy(view, CharsOf(*dense).data());
  return workload;
}

}  // namespace tensorwire::bench
