#ifndef TENSORWIRE_IO_DATASET_OUTLINE_H_
#define TENSORWIRE_IO_DATASET_OUTLINE_H_

#include "io/json/report.h"
#include "proto/example/census.h"

namespace tensorwire::internal {

// What `inspect` shows of a dataset: a row for each feature.
Report OutlineOf(const Census& census);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_IO_DATASET_OUTLINE_H_
