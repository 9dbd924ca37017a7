#include "proto/example/gatherer.h"

#include <algorithm>
#include <utility>

#include "core/base/errors.h"
#include "core/tensor/layout.h"
#include "proto/example/feature_rules.h"

namespace tensorwire::internal {
namespace {

ABSL_ATTRIBUTE_ALWAYS_INLINE inline void AppendValues(
    const FeatureValues& values, RawColumn& column) {
  column.count += values.count;
  if (column.borrows) return column.payload.AppendItem(values.payload);
  const int64_t size = std::ssize(values.payload);
  CopyFewBytes(values.payload, column.payload.Reserve(size));
  column.payload.Advance(size);
}

constexpr int64_t kShortPayload = sizeof(uint64_t);

// The same, for values that lie in a record. Their headers come before them, so
// a short payload is the end of one word.
ABSL_ATTRIBUTE_ALWAYS_INLINE inline void AppendScanned(
    const FeatureValues& values, RawColumn& column) {
  const int64_t size = std::ssize(values.payload);
  if (size == 0 || size > kShortPayload || column.borrows)
    return AppendValues(values, column);
  const auto word =
      Load<uint64_t>(values.payload.data() + size - kShortPayload);
  column.count += values.count;
  char* const out = column.payload.Reserve(kShortPayload);
  column.payload.Advance(size);
  // There are more columns than the processor follows by itself.
  __builtin_prefetch(out + 64, /*rw=*/1);
  Store(out, word >> (64 - 8 * size));
}

absl::StatusOr<Tensor> TakeFixedColumn(
    RawColumn& column, int64_t rows, bool is_list, const FeatureSpec& spec,
    FillBudget& budget, const std::shared_ptr<const void>& owner) {
  DimVector dims = ToVector(ItemDims(spec));
  if (!IsPadded(spec, is_list)) {
    dims.insert(dims.begin(), rows);
    return column.TakeValues(dims, owner);
  }
  const int64_t item_size = *CountElements(dims);
  dims.insert(dims.begin(), column.count / item_size);
  TW_ASSIGN_OR_RETURN(Tensor splits,
                      column.index.RowSplits(rows, is_list ? 1 : item_size));
  TW_ASSIGN_OR_RETURN(const Tensor items, column.TakeValues(dims, owner));
  TW_ASSIGN_OR_RETURN(const Composite ragged,
                      Composite::Ragged(items, {std::move(splits)}));
  DenseOptions options = {.limits = budget.left()};
  if (spec.default_value)
    options.padding = Tensor::Borrow(*spec.default_value->view().Reshape({}));
  TW_ASSIGN_OR_RETURN(Tensor padded, ragged.ToDense(options));
  TW_RETURN_IF_ERROR(budget.TakeTensor(padded.dtype(), padded.shape(),
                                       items.view().size_bytes()));
  return padded;
}

}  // namespace

absl::StatusOr<Tensor> RawColumn::TakeValues(
    Dims dims, std::shared_ptr<const void> owner_of_records) {
  TensorBuilder builder(dtype == DType::kInvalid ? DType::kFloat32 : dtype);
  if (builder.info().dtype == DType::kFloat32) {
    builder.elements() = std::move(payload);
    return std::move(builder).Finish(dims);
  }
  const int64_t size = count * builder.info().size;
  auto* out = reinterpret_cast<std::byte*>(builder.elements().Reserve(size));
  builder.elements().Advance(size);
  if (borrows) {
    for (const std::string_view piece : ItemsOf<std::string_view>(payload)) {
      WireReader list(piece, /*max_depth=*/0);
      for (WireField text; list.Next(text); out += sizeof(std::string_view))
        Store(out, text.bytes);
    }
    return std::move(builder).Finish(dims, std::move(owner_of_records));
  }
  DecodePayload({dtype, count, AsText(payload.data(), payload.size())}, out);
  std::shared_ptr<char> characters = std::move(payload).Release();
  return std::move(builder).Finish(
      dims, dtype == DType::kString ? std::move(characters) : nullptr);
}

ColumnGatherer::ColumnGatherer(const Options& options)
    : options_(options),
      scanner_(options.spec, options.limits),
      budget_(options.limits) {
  if (options.spec == nullptr) return;
  for (const auto& [name, spec] : options.spec->features)
    AddColumn(spec, /*is_list=*/false);
  for (const auto& [name, spec] : options.spec->feature_lists)
    AddColumn(spec, /*is_list=*/true);
}

void ColumnGatherer::AddColumn(const FeatureSpec& spec, bool is_list) {
  const int id = static_cast<int>(columns_.size());
  Slot& column = columns_.emplace_back();
  used_.push_back(id);
  column.spec = &spec;
  column.raw.dtype = spec.dtype;
  column.raw.borrows = options_.borrow_strings && spec.dtype == DType::kString;
  if (spec.kind != FeatureSpec::Kind::kFixed) return;
  column.item_size = *CountElements(ItemDims(spec));
  if (IsPadded(spec, is_list)) {
    if (is_list && !spec.default_value) demanding_.push_back(id);
    return;
  }
  demanding_.push_back(id);
  column.fixed_count = column.item_size;
  if (!spec.default_value) return;
  std::string payload;
  AppendPayload(*spec.default_value, payload);
  column.default_payload = *owners_.emplace_back(
      std::make_shared<const std::string>(std::move(payload)));
}

void ColumnGatherer::AddDiscoveredColumns() {
  while (columns_.size() < keys().size()) {
    const FeatureKey& key = keys()[columns_.size()];
    columns_.emplace_back().ignored = options_.wants && !options_.wants(key);
  }
}

RawColumn& ColumnGatherer::Use(int id) {
  RawColumn& raw = columns_[id].raw;
  if (options_.spec == nullptr && raw.index.empty()) used_.push_back(id);
  return raw;
}

absl::Status ColumnGatherer::AdoptKind(int id, DType dtype) {
  RawColumn& raw = columns_[id].raw;
  if (dtype == raw.dtype || dtype == DType::kInvalid) return absl::OkStatus();
  if (raw.dtype != DType::kInvalid)
    return WrongKind(keys()[id], dtype, raw.dtype, options_.spec != nullptr);
  raw.dtype = dtype;
  raw.borrows = options_.borrow_strings && dtype == DType::kString;
  return absl::OkStatus();
}

absl::Status ColumnGatherer::AddUnusual(int id, const FeatureValues& values) {
  Slot& column = columns_[id];
  if (column.ignored) return absl::OkStatus();
  if (values.dtype == DType::kInvalid) {  // It takes a default, as if absent.
    Use(id).index.AddKindlessRow(rows_);
    return absl::OkStatus();
  }
  TW_RETURN_IF_ERROR(AdoptKind(id, values.dtype));
  if (column.fixed_count >= 0 ||
      (column.item_size > 1 && values.count % column.item_size != 0)) {
    return Invalid(
        keys()[id].Label(), " has ", Counted(values.count, "value"),
        ", but its shape ", column.spec->shape,
        column.fixed_count >= 0 ? " needs " : " needs a multiple of ",
        column.item_size);
  }
  Use(id).index.AddRow(rows_, values.count);
  AppendValues(values, column.raw);
  return absl::OkStatus();
}

absl::Status ColumnGatherer::AddList(const ExampleScanner::Found& list) {
  Slot& column = columns_[list.id];
  if (column.ignored) return absl::OkStatus();
  const bool fixed =
      column.spec != nullptr && column.spec->kind == FeatureSpec::Kind::kFixed;
  Use(list.id).index.AddRow(rows_, list.values.count);
  const std::span<const FeatureValues> steps = scanner_.StepsOf(list);
  for (const FeatureValues& step : steps) {
    TW_RETURN_IF_ERROR(AdoptKind(list.id, step.dtype));
    if (fixed && step.count != column.item_size) {
      return Invalid(keys()[list.id].Label(), " has ",
                     Counted(step.count, "value"), " in step ",
                     &step - steps.data(), ", but its shape ",
                     column.spec->shape, " needs ", column.item_size);
    }
    if (step.count > 0) AppendValues(step, column.raw);
    column.raw.index.AddStep(column.raw.count, step.dtype == DType::kInvalid);
  }
  column.last_row = rows_;
  return absl::OkStatus();
}

absl::Status ColumnGatherer::FillAbsent() {
  for (const int id : demanding_) {
    Slot& column = columns_[id];
    if (column.last_row == rows_) continue;
    if (!column.default_payload)
      return Invalid(keys()[id].Label(), " is missing, and has no default");
    TW_RETURN_IF_ERROR(
        budget_.Take(1, std::ssize(*column.default_payload),
                     [&] { return "the default of " + keys()[id].Label(); }));
    AppendValues(
        {column.raw.dtype, column.fixed_count, *column.default_payload},
        column.raw);
  }
  return absl::OkStatus();
}

void ColumnGatherer::BorrowLargeStrings(int64_t record_size) {
  constexpr int64_t kShortest = 2 << 10;
  for (const ExampleScanner::Found& found : scanner_.features()) {
    RawColumn& raw = columns_[found.id].raw;
    if (raw.dtype == DType::kString && std::ssize(found.values.payload) >=
                                           std::max(kShortest, record_size / 4))
      raw.borrows = borrows_ = true;
  }
}

// Growing would copy a column several times. The first record is taken as
// typical, up to a size that a misleading one may waste.
void ColumnGatherer::ReserveForAllRows() {
  int64_t left = int64_t{64} << 20;
  for (Slot& column : columns_) {
    for (GrowingBytes* bytes :
         {&column.raw.payload, &column.raw.index.row_bytes()}) {
      const int64_t size = std::min(
          left, bytes->size() * std::min(left, options_.expected_rows - 1));
      if (size > 0) bytes->Reserve(size + kShortPayload);
      left -= size;
    }
  }
}

absl::Status ColumnGatherer::Add(std::string_view record) {
  TW_RETURN_IF_ERROR(scanner_.Scan(record));
  if (rows_ == 0 && options_.borrow_large_strings)
    BorrowLargeStrings(std::ssize(record));
  if (borrows_ && scanner_.rewritten() != nullptr)
    owners_.push_back(scanner_.rewritten());
  if (options_.spec == nullptr) AddDiscoveredColumns();
  size_t fixed = 0;
  const int64_t row = rows_;
  Slot* const columns = columns_.data();
  for (const ExampleScanner::Found& found : scanner_.features()) {
    Slot& column = columns[found.id];
    if (found.values.count == column.fixed_count &&
        found.values.dtype == column.raw.dtype) {
      AppendScanned(found.values, column.raw);
      column.last_row = row;
      ++fixed;
    } else {
      TW_RETURN_IF_ERROR(AddUnusual(found.id, found.values));
    }
  }
  for (const ExampleScanner::Found& list : scanner_.lists())
    TW_RETURN_IF_ERROR(AddList(list));
  if (fixed < demanding_.size()) TW_RETURN_IF_ERROR(FillAbsent());
  if (++rows_ == 1 && options_.expected_rows > 1) ReserveForAllRows();
  return absl::OkStatus();
}

absl::StatusOr<Column> ColumnGatherer::TakeColumn(
    int id, const std::shared_ptr<const void>& owner) {
  Slot& slot = columns_[id];
  RawColumn raw = std::exchange(slot.raw, {slot.raw.dtype, slot.raw.borrows});
  slot.last_row = -1;
  const bool is_list = keys()[id].is_list;
  using enum RowIndex::Form;
  if (slot.spec == nullptr) {
    // Each new key would otherwise cost as much as there are records.
    TW_RETURN_IF_ERROR(
        budget_.Take(rows_ - raw.index.present_count(), sizeof(int64_t),
                     [] { return "the empty rows of missing features"; }));
  } else if (slot.spec->kind == FeatureSpec::Kind::kFixed) {
    return TakeFixedColumn(raw, rows_, is_list, *slot.spec, budget_, owner);
  }
  TW_ASSIGN_OR_RETURN(Tensor values, raw.TakeValues({raw.count}, owner));
  return raw.index.MakeColumn(std::move(values), rows_, is_list,
                              slot.spec == nullptr ? kInferred
                              : slot.spec->kind == FeatureSpec::Kind::kRagged
                                  ? kRagged
                                  : kSparse);
}

absl::StatusOr<Table> ColumnGatherer::TakeTable(
    std::shared_ptr<const void> owner_of_records) {
  if (borrows_ && !owners_.empty()) {
    auto owners = std::make_shared<std::vector<std::shared_ptr<const void>>>(
        owners_.begin(), owners_.end());
    owners->push_back(std::move(owner_of_records));
    owner_of_records = std::move(owners);
  }
  Table::Columns columns;
  for (const int id : used_) {
    const FeatureKey& key = keys()[id];
    absl::StatusOr<Column> column = TakeColumn(id, owner_of_records);
    if (!column.ok()) return Annotate(column.status(), key.Label());
    if (!columns
             .try_emplace(ColumnName(key, scanner_.HasFeature(key.name)),
                          *std::move(column))
             .second) {
      return Invalid(key.Label(), " would have the name of another column");
    }
  }
  if (options_.spec == nullptr) used_.clear();
  budget_ = FillBudget(options_.limits);
  return Table::Make(std::move(columns), std::exchange(rows_, 0));
}

}  // namespace tensorwire::internal
