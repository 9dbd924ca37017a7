// The main job, from outside the checkout: a transposed view to a TensorProto
// and back.

#include <iostream>
#include <vector>

#include "tensorwire/compare.h"
#include "tensorwire/wire.h"

#if WITH_IO
#include "tensorwire/document.h"
#endif

namespace {

absl::StatusOr<tensorwire::Tensor> RoundTrip() {
  const std::vector<float> values = {1, 2, 3, 4, 5, 6};
  TW_ASSIGN_OR_RETURN(const auto rows,
                      tensorwire::TensorView::Of(values, {2, 3}));
  TW_ASSIGN_OR_RETURN(const auto columns, rows.Permute({1, 0}));
  TW_ASSIGN_OR_RETURN(const std::string bytes, tensorwire::Encode(columns));
#if WITH_IO
  TW_ASSIGN_OR_RETURN(
      const auto document,
      ReadDocument(
          tensorwire::InputFile(tensorwire::SharedBytes::FromString(bytes)),
          "x.pb"));
  TW_ASSIGN_OR_RETURN(const tensorwire::Value value, document.OnlyValue());
  return Flatten(value)[0];
#else
  return tensorwire::Decode(bytes);
#endif
}

}  // namespace

int main() {
  const absl::StatusOr<tensorwire::Tensor> tensor = RoundTrip();
  std::cout << (tensor.ok() ? ToString(*tensor) : tensor.status().ToString())
            << "\n";
  return tensor.ok() ? 0 : 1;
}
