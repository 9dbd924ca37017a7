#include <filesystem>

#include "core/base/errors.h"
#include "io/records/reading.h"
#include "proto/example/census.h"
#include "proto/example/feature_rules.h"
#include "proto/example/gatherer.h"
#include "tensorwire/dataset.h"

namespace tensorwire {
namespace {

absl::StatusOr<ExampleSpec> InferSpec(const std::vector<std::string>& paths,
                                      const RecordReaderOptions& options) {
  for (const std::string& path : paths) {
    if (std::error_code ignored;
        path == "-" || std::filesystem::is_other(path, ignored)) {
      return internal::Invalid(internal::Quote(path),
                               " can be read only once, so it needs a spec");
    }
  }
  RecordReader records =
      RecordReader::OfShards(paths, internal::ForSecondReading(options));
  internal::ExampleCounter counter(/*reads_values=*/false, options.limits);
  TW_RETURN_IF_ERROR(internal::ForEachRecord(
      records, [&](std::string_view record) { return counter.Add(record); }));
  return counter.census().spec();
}

}  // namespace

absl::StatusOr<ExampleReader> ExampleReader::Open(
    const std::vector<std::string>& paths,
    const ExampleReaderOptions& options) {
  if (options.batch_size < 1)
    return internal::Invalid("a batch needs at least one record, not ",
                             options.batch_size);
  ExampleReaderOptions settled = options;
  if (!settled.spec) {
    TW_ASSIGN_OR_RETURN(settled.spec, internal::CatchOutOfMemory([&] {
                          return InferSpec(paths, options.records);
                        }));
  }
  TW_RETURN_IF_ERROR(internal::CheckExampleSpec(*settled.spec));
  return ExampleReader(RecordReader::OfShards(paths, options.records),
                       std::move(settled));
}

absl::StatusOr<std::optional<Table>> ExampleReader::ReadBatch() {
  internal::ColumnGatherer gatherer({.spec = &spec(),
                                     .expected_rows = options_.batch_size,
                                     .limits = options_.records.limits});
  while (gatherer.rows() < options_.batch_size) {
    TW_ASSIGN_OR_RETURN(const auto record, records_.Next());
    if (!record) break;
    if (const absl::Status status = gatherer.Add(*record); !status.ok())
      return Annotate(status, records_.Where());
  }
  if (gatherer.rows() == 0) return std::nullopt;
  return gatherer.TakeTable();
}

absl::StatusOr<std::optional<Table>> ExampleReader::Next() {
  TW_RETURN_IF_ERROR(status_);
  auto batch = internal::CatchOutOfMemory([&] { return ReadBatch(); });
  status_ = batch.status();
  return batch;
}

}  // namespace tensorwire
