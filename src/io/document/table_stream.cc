// The rows of a table, as records, as columns and as an outline.

#include <algorithm>
#include <memory>
#include <string>
#include <utility>

#include "io/dataset/outline.h"
#include "io/dataset/table_spool.h"
#include "io/document/message_type.h"
#include "io/document/record_source.h"
#include "proto/example/feature_rules.h"
#include "tensorwire/example.h"

namespace tensorwire::internal {
namespace {

// The features that the row has.
absl::StatusOr<NamedValues> FeaturesOfRow(const Table& batch, int64_t row) {
  NamedValues features;
  for (const auto& [name, column] : batch) {
    TW_ASSIGN_OR_RETURN(const FlatColumn flat, FlatColumn::Of(name, column));
    if (!flat.Has(row)) continue;
    TW_ASSIGN_OR_RETURN(features[name], flat.Row(row));
  }
  return features;
}

// An Example whose entries keep their exact values, or else those alone.
absl::StatusOr<Document> RowAsExample(const NamedValues& features,
                                      const RecordParser& parser) {
  Values exact = {.named = true};
  for (const auto& [name, value] : features)
    exact.entries.push_back(Entry::Of(name, value));
  absl::StatusOr<std::string> record = EncodeExample(features);
  if (!record.ok()) return Document(std::move(exact));
  const ReadOptions& options = parser.options();
  for (const auto& [name, value] : features) {
    if (options.on_note && !options.name &&
        Flatten(value)[0].dtype() == DType::kFloat64)
      options.on_note("as an Example, " + RoundingNote({name}));
  }
  TW_ASSIGN_OR_RETURN(
      Document example,
      parser.Parse(SharedBytes::FromString(*std::move(record))));
  std::get<Message>(example.content).values = std::move(exact);
  return example;
}

}  // namespace

TableStream::TableStream(std::shared_ptr<BatchReader> batches,
                         const ReadOptions& options, std::string label)
    : RecordSource({ReadExampleRecord, options}, std::move(label)),
      batches_(std::move(batches)),
      encoder_(*batches_, options.limits, options.on_note) {}

std::string TableStream::Where() const { return encoder_.Where(label()); }

absl::StatusOr<Document> TableStream::Pick(int64_t index) {
  for (int64_t first = 0;;) {
    TW_ASSIGN_OR_RETURN(const std::optional<Table> batch, batches_->Next());
    if (!batch) return NoSuchRecord(index, first);
    if (index >= first && index - first < batch->rows()) {
      TW_ASSIGN_OR_RETURN(const NamedValues features,
                          FeaturesOfRow(*batch, index - first));
      return RowAsExample(features, parser());
    }
    first += batch->rows();
  }
}

absl::StatusOr<Values> TableStream::ReadColumns() {
  TW_ASSIGN_OR_RETURN(const std::shared_ptr<TableSpool> spool,
                      batches_->SpoolAll());
  const Census& census = spool->census();
  Values columns = {.named = true, .rows = census.rows};
  int64_t missing = 0;
  for (const auto& [key, feature] : census.features) {
    missing += census.rows - feature.present;
    columns.entries.push_back({census.NameOf(key), [spool, kept = key] {
                                 return spool->LoadColumn(kept);
                               }});
  }
  const int64_t carried = MostCarried(
      batches_->sizes().bytes > 0 ? batches_->sizes().bytes : spool->size());
  TW_RETURN_IF_ERROR(Annotate(
      FillBudget(parser().options().limits)
          .Take(std::max<int64_t>(0, missing - carried / 8), sizeof(int64_t),
                [] { return "the empty rows of missing features"; }),
      label()));
  std::ranges::sort(columns.entries, {}, &Entry::name);
  return columns;
}

absl::StatusOr<StreamOutline> TableStream::Outline() {
  Census census;
  TW_RETURN_IF_ERROR(CountBatches(*batches_, /*reads_values=*/true, census));
  return StreamOutline{batches_->sizes(), OutlineOf(census), absl::OkStatus()};
}

}  // namespace tensorwire::internal
