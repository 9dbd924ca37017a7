#ifndef TENSORWIRE_IO_FORMATS_NPZ_NPZ_H_
#define TENSORWIRE_IO_FORMATS_NPZ_NPZ_H_

// NumPy's .npz: a ZIP of .npy files. Metadata is JSON in the ZIP's comment,
// which NumPy ignores.

#include <zip.h>

#include "tensorwire/document.h"

namespace tensorwire::internal {

inline constexpr std::string_view kArraySuffix = ".npy";

// Takes over `source`.
absl::StatusOr<zip_t*> OpenZip(zip_source_t* source, int flags);

absl::Status WriteNpz(const Values& values, Sink& sink,
                      const WriteOptions& options);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_IO_FORMATS_NPZ_NPZ_H_
