#include "io/jobs/inspect/chunk_census.h"

#include "core/base/string_building.h"
#include "tensorwire/chunk.h"

namespace tensorwire::internal {

void ChunkCensus::Add(std::string_view record) {
  const auto placement = PeekPlacement(record).value_or(std::nullopt);
  if (!placement) return;
  ++count;
  if (placement->last && placement->index < INT64_MAX) {
    expected = placement->index + 1;
  }
  if (placement->full_shape) whole.shape = *placement->full_shape;
  if (whole.dtype == DType::kInvalid) {
    whole.dtype = PeekSpec(record).value_or(TensorSpec()).dtype;
  }
}

absl::Status ChunkCensus::CheckCount() const {
  if (count == expected.value_or(0)) return absl::OkStatus();
  return absl::DataLossError(
      expected ? "the stream has " + Counted(count, "chunk") + " of " +
                     std::to_string(*expected)
               : "the stream is truncated: its last chunk is missing");
}

}  // namespace tensorwire::internal
