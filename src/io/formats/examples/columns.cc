#include "proto/example/feature_rules.h"
#include "io/file/spool.h"
#include "io/formats/examples/dataset.h"
#include "io/records/feed.h"
#include "proto/example/columns.h"

namespace tensorwire::internal {
namespace {

class SpooledColumns {
 public:
  // Moves what the gatherer holds to the spool.
  absl::Status Take(ColumnGatherer& gatherer) {
    columns_.resize(gatherer.keys().size());
    rows_ = gatherer.rows();
    for (size_t id = 0; id < columns_.size(); ++id) {
      RawColumn& raw = gatherer.column(id);
      Column& column = columns_[id];
      column.is_list = gatherer.keys()[id].is_list;
      column.dtype = raw.dtype;
      column.count = raw.count;
      column.present +=
          raw.rows.size() / static_cast<int64_t>(sizeof(RawColumn::Row));
      for (size_t part = 0; part < kParts.size(); ++part) {
        const GrowingBytes bytes = std::exchange(raw.*kParts[part], {});
        if (bytes.size() == 0) continue;
        column.pieces[part].push_back({spool_.size(), bytes.size()});
        TW_RETURN_IF_ERROR(spool_.Write(AsText(bytes.data(), bytes.size())));
      }
    }
    return absl::OkStatus();
  }

  int64_t CountAbsent(size_t id) const { return rows_ - columns_[id].present; }

  absl::StatusOr<Value> Load(size_t id) const {
    const Column& column = columns_[id];
    RawColumn raw = {.dtype = column.dtype, .count = column.count};
    for (size_t part = 0; part < kParts.size(); ++part) {
      GrowingBytes& bytes = raw.*kParts[part];
      int64_t size = 0;
      for (const Piece& piece : column.pieces[part]) size += piece.size;
      bytes.Reserve(size);
      for (const Piece& piece : column.pieces[part]) {
        TW_RETURN_IF_ERROR(spool_.ReadInto(
            piece.offset, std::span(bytes.Reserve(piece.size), piece.size)));
        bytes.Advance(piece.size);
      }
    }
    FillBudget checked_before({.max_fill_bytes = INT64_MAX});
    return FinishColumn(raw, {rows_, column.is_list}, checked_before);
  }

 private:
  static constexpr std::array kParts = {&RawColumn::payload, &RawColumn::rows,
                                        &RawColumn::step_ends};

  struct Piece {
    int64_t offset;
    int64_t size;
  };
  struct Column {
    bool is_list = false;
    DType dtype = DType::kInvalid;
    int64_t count = 0;
    int64_t present = 0;
    std::array<std::vector<Piece>, kParts.size()> pieces;
  };

  Spool spool_;
  std::vector<Column> columns_;
  int64_t rows_ = 0;
};

}  // namespace

absl::StatusOr<Document> ReadExampleColumns(
    RecordReader& records, const std::optional<std::string>& name,
    const Limits& limits) {
  constexpr size_t kBytesAtOnce = 4 << 20;
  const auto columns = std::make_shared<SpooledColumns>();
  ColumnGatherer gatherer({.limits = limits, .only = name});
  size_t bytes = 0;
  TW_RETURN_IF_ERROR(ForEachRecord(records, [&](std::string_view record) {
    TW_RETURN_IF_ERROR(gatherer.Add(record));
    const size_t before = std::exchange(bytes, bytes + record.size());
    return before / kBytesAtOnce == bytes / kBytesAtOnce
               ? absl::OkStatus()
               : columns->Take(gatherer);
  }));
  TW_RETURN_IF_ERROR(columns->Take(gatherer));
  const std::vector<std::string> names = ColumnNames(gatherer.keys());
  Document document = {.named = true};
  int64_t absent = 0;
  for (size_t id = 0; id < names.size(); ++id) {
    if (name.value_or(names[id]) != names[id]) {
      document.entries.push_back(RefusedEntry(
          names[id], absl::FailedPreconditionError("it was not asked for")));
      continue;
    }
    absent += columns->CountAbsent(id);
    document.entries.push_back(
        {names[id], [columns, id] { return columns->Load(id); }});
  }
  TW_RETURN_IF_ERROR(FillBudget(limits).Take(
      std::max<int64_t>(0, absent - MostCarried(bytes) / 8), sizeof(int64_t),
      [] { return "the empty rows of missing features"; }));
  std::ranges::sort(document.entries, {}, &Entry::name);
  return document;
}

absl::StatusOr<NamedValues> LoadColumns(const Document& document) {
  NamedValues columns;
  for (const Entry& entry : document.entries) {
    TW_ASSIGN_OR_RETURN(columns[entry.name], entry.load());
  }
  return columns;
}

absl::Status WriteAsExamples(const Document& columns, RecordWriter& writer,
                             const WriteOptions& options) {
  constexpr int64_t kBytesAtOnce = 1 << 20;
  TW_ASSIGN_OR_RETURN(const NamedValues values, LoadColumns(columns));
  TW_ASSIGN_OR_RETURN(const int64_t rows, CountSharedRows(values));
  TW_ASSIGN_OR_RETURN(const auto flat, FlattenColumns(values));
  int64_t bytes = 0;
  for (const auto& [name, value] : values) {
    for (const Tensor& part : Flatten(value)) {
      bytes += part.view().size_bytes();
      if (part.dtype() == DType::kFloat64 && options.on_omission) {
        options.on_omission(
            EntryLabel(name) +
            " is rounded to float32, the only float of an Example");
      }
    }
  }
  // Rows without elements cost the input nothing.
  TW_RETURN_IF_ERROR(FillBudget(options.limits)
                         .Take(std::max<int64_t>(0, rows - bytes), 16,
                               [] { return "the empty records"; }));
  const int64_t step =
      std::clamp<int64_t>(kBytesAtOnce / (1 + bytes / (rows + 1)), 1, 4096);
  for (int64_t begin = 0; begin < rows; begin += step) {
    TW_ASSIGN_OR_RETURN(const Tensor records,
                        EncodeRows(flat, begin, std::min(rows, begin + step)));
    TW_ASSIGN_OR_RETURN(const auto elements,
                        records.view().As<std::string_view>());
    for (const std::string_view record : elements)
      TW_RETURN_IF_ERROR(writer.Write(record));
  }
  return absl::OkStatus();
}

}  // namespace tensorwire::internal
