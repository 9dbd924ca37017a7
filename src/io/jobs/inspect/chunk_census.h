#ifndef TENSORWIRE_IO_JOBS_INSPECT_CHUNK_CENSUS_H_
#define TENSORWIRE_IO_JOBS_INSPECT_CHUNK_CENSUS_H_

#include <optional>
#include <string_view>

#include "tensorwire/spec.h"

namespace tensorwire::internal {

// What the placements in a TFRecord say of a chunk stream.
struct ChunkCensus {
  void Add(std::string_view record);
  // Says how the chunks fall short. The places are checked by an Assembler.
  absl::Status CheckCount() const;

  TensorSpec whole;
  int64_t count = 0;
  std::optional<int64_t> expected;  // Known from the last chunk.
};

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_IO_JOBS_INSPECT_CHUNK_CENSUS_H_
