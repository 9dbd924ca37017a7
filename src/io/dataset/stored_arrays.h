#ifndef TENSORWIRE_IO_DATASET_STORED_ARRAYS_H_
#define TENSORWIRE_IO_DATASET_STORED_ARRAYS_H_

#include "absl/status/status.h"
#include "tensorwire/dataset.h"

namespace tensorwire::internal {

// Fails for a dtype or a shape that UnpackArrays cannot give.
absl::Status CheckStoredArrays(const StoredArrays& arrays);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_IO_DATASET_STORED_ARRAYS_H_
