// Comparing datasets, in which a missing feature differs from an empty list.

#ifndef TENSORWIRE_IO_JOBS_DIFF_TABLES_H_
#define TENSORWIRE_IO_JOBS_DIFF_TABLES_H_

#include <optional>
#include <string>

#include "absl/functional/function_ref.h"
#include "io/dataset/batch_reader.h"
#include "tensorwire/report.h"
#include "tensorwire/table.h"

namespace tensorwire::internal {

// Row by row, in the memory of one batch of each. It reports each feature that
// differs, with the first records in which it does.
absl::Status CompareTables(BatchReader& actual, BatchReader& expected,
                           absl::FunctionRef<void(const Difference&)> report,
                           const CompareOptions& options);

// For two columns whose values are the same: the first row that only one has.
absl::StatusOr<std::optional<std::string>> FindMissingRow(
    const Column& actual, const Column& expected,
    const CompareOptions& options);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_IO_JOBS_DIFF_TABLES_H_
