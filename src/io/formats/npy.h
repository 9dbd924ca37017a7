#ifndef TENSORWIRE_IO_FORMATS_NPY_H_
#define TENSORWIRE_IO_FORMATS_NPY_H_

// One array, for .npy and .npz.

#include <string_view>

#include "tensorwire/document.h"

namespace tensorwire::internal {

inline constexpr std::string_view kNpyMagic = "\x93NUMPY";

// The result aliases `bytes` where it can.
absl::StatusOr<Tensor> ParseNpy(const SharedBytes& bytes,
                                const ReadOptions& options);
absl::Status PrintNpy(const TensorView& view, const Limits& limits, Sink& sink);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_IO_FORMATS_NPY_H_
