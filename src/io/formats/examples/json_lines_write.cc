#include "proto/example/census.h"
#include "proto/example/feature_rules.h"
#include "io/document/message_type.h"
#include "io/file/spool.h"
#include "io/formats/examples/dataset.h"
#include "io/formats/examples/json_lines.h"
#include "io/json/values_writer.h"
#include "io/records/compression.h"
#include "io/records/feed.h"
#include "proto/example/columns.h"
#include "proto/message/reflection.h"

namespace tensorwire::internal {
namespace {

// A feature is a bare value only if it has one in every record, so the census
// of all the records comes first.
class ExampleLines {
 public:
  ExampleLines(const ExampleCensus& census, const Limits& limits,
               ValuesWriter& json)
      : spec_(census.spec()),
        scanner_(&spec_, limits),
        names_(ColumnNames(scanner_.keys())),
        json_(json) {
    for (const auto& [name, feature] : spec_.features) {
      bare_.push_back(feature.kind == FeatureSpec::Kind::kFixed &&
                      feature.shape.rank() == 0);
    }
  }

  absl::Status Write(std::string_view record) {
    TW_RETURN_IF_ERROR(scanner_.Scan(record));
    json_.Open("{");
    for (const ExampleScanner::Found& feature : ByName(scanner_.features())) {
      if (feature.values.dtype == DType::kInvalid) continue;
      json_.PutKey(names_[feature.id]);
      PutValues(feature.values, bare_[feature.id] && feature.values.count == 1);
    }
    for (const ExampleScanner::Found& list : ByName(scanner_.lists())) {
      json_.PutKey(names_[list.id]);
      json_.Open("[");
      for (const FeatureValues& step : scanner_.StepsOf(list))
        PutValues(step, /*bare=*/false);
      json_.Close(']');
    }
    json_.Close('}');
    json_.EndLine();
    return json_.status();
  }

 private:
  const std::vector<ExampleScanner::Found>& ByName(
      std::span<const ExampleScanner::Found> found) {
    sorted_.assign(found.begin(), found.end());
    std::ranges::sort(sorted_, {}, &ExampleScanner::Found::id);
    return sorted_;
  }

  void PutValues(const FeatureValues& values, bool bare) {
    if (!bare) json_.Open("[");
    if (values.count > 0) {
      auto* const elements = reinterpret_cast<std::byte*>(
          decoded_.Reserve(values.count * GetDTypeInfo(values.dtype).size));
      DecodePayload(values, elements);
      json_.PutElements(values.dtype, elements, values.count);
    }
    if (!bare) json_.Close(']');
  }

  ExampleSpec spec_;
  ExampleScanner scanner_;
  std::vector<std::string> names_;
  std::vector<bool> bare_;
  ValuesWriter& json_;
  std::vector<ExampleScanner::Found> sorted_;
  GrowingBytes decoded_;
};

absl::Status PutExampleStream(const Document& stream, const Limits& limits,
                              ValuesWriter& json) {
  ExampleCensus census(/*reads_values=*/false, limits);
  Spool spool;  // For records that come only once.
  RecordWriter keeper(&spool);
  const auto count = [&](std::string_view record) {
    TW_RETURN_IF_ERROR(census.Add(record));
    return stream.reopen ? absl::OkStatus() : keeper.Write(record);
  };
  TW_RETURN_IF_ERROR(InFile(stream, ForEachRecord(*stream.records, count)));
  TW_ASSIGN_OR_RETURN(RecordReader again,
                      stream.reopen
                          ? stream.reopen()
                          : RecordReader::Open(spool.Stream(), {limits}));
  ExampleLines lines(census, limits, json);
  return ForEachRecord(
      again, [&](std::string_view record) { return lines.Write(record); });
}

absl::Status PutColumnLines(const Document& document, ValuesWriter& json) {
  TW_ASSIGN_OR_RETURN(const Document table, ColumnsIfAny(document));
  TW_ASSIGN_OR_RETURN(const NamedValues columns, LoadColumns(table));
  TW_ASSIGN_OR_RETURN(const int64_t rows, CountSharedRows(columns));
  std::vector<std::pair<std::string_view, RaggedParts>> parts;
  for (const auto& [name, column] : columns) {
    TW_ASSIGN_OR_RETURN(RaggedParts one,
                        Annotate(RowsOf(column), EntryLabel(name)));
    json.CheckEmptyLists(one.values.shape());
    parts.emplace_back(name, std::move(one));
  }
  for (int64_t row = 0; row < rows && json.status().ok(); ++row) {
    json.Open("{");
    for (const auto& [name, one] : parts) {
      json.PutKey(name);
      json.PutRow(one, row);
    }
    json.Close('}');
    json.EndLine();
  }
  return absl::OkStatus();
}

absl::Status PutLines(const Document& document, const Limits& limits,
                      ValuesWriter& json) {
  if (document.kind() == Document::Kind::kRecords &&
      (document.record_type == "Example" || !document.read_columns)) {
    return PutExampleStream(document, limits, json);
  }
  if (document.kind() == Document::Kind::kMessage &&
      TypeName(*document.message).ends_with("Example")) {
    const std::string record = Deterministic(*document.message);
    ExampleCensus census(/*reads_values=*/false, limits);
    TW_RETURN_IF_ERROR(census.Add(record));
    return ExampleLines(census, limits, json).Write(record);
  }
  if (document.entries.empty() && !document.named && !document.read_columns)
    return document.OnlyValue().status();
  return PutColumnLines(document, json);
}

}  // namespace

absl::Status WriteJsonLines(const Document& document, Sink& sink,
                            const WriteOptions& options) {
  std::optional<Deflater> deflater;
  if (options.compression.value_or(Compression::kNone) != Compression::kNone)
    deflater.emplace(sink, *options.compression);
  const auto output = [&](std::string_view text) {
    return deflater ? deflater->Write(text) : sink.Write(text);
  };
  ValuesWriter json(output, options.limits);
  // In quotes, a column of NaNs would read back as strings.
  json.style().bare_words = true;
  TW_RETURN_IF_ERROR(PutLines(document, options.limits, json));
  TW_RETURN_IF_ERROR(json.Finish());
  return deflater ? deflater->Finish() : absl::OkStatus();
}

}  // namespace tensorwire::internal
