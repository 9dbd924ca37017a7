// Between Records and Arrow's streams.

#include <memory>
#include <utility>

#include "io/dataset/arrow_types.h"
#include "io/dataset/table_spool.h"
#include "io/document/record_source.h"
#include "tensorwire/arrow.h"

namespace tensorwire {

absl::Status ExportArrow(Records table, ArrowArrayStream* out) {
  if (!table.is_table()) return table.NextBatch().status();
  return internal::CatchOutOfMemory([&]() -> absl::Status {
    internal::BatchReader& batches = *table.source().batches();
    ArrowLayout layout = {.order = batches.column_order()};
    const auto spool = std::make_shared<internal::TableSpool>();
    TW_RETURN_IF_ERROR(internal::ForEachBatch(batches, [&](const Table& batch) {
      TW_RETURN_IF_ERROR(layout.Add(batch));
      return spool->Add(batch);
    }));
    return ExportArrow(
        std::move(layout), [spool] { return spool->NextBatch(); }, out);
  });
}

absl::StatusOr<Records> ImportArrow(ArrowArrayStream* stream) {
  return internal::CatchOutOfMemory([&]() -> absl::StatusOr<Records> {
    TW_ASSIGN_OR_RETURN(Records::BatchSource next,
                        internal::ImportArrowBatches(stream));
    return Records::OfBatches(std::move(next));
  });
}

}  // namespace tensorwire
