#include "proto/example/gatherer.h"

#include <numeric>

#include "core/base/errors.h"
#include "proto/example/feature_rules.h"
#include "core/tensor/layout.h"

namespace tensorwire::internal {
namespace {

template <typename T>
std::span<const T> ItemsOf(const GrowingBytes& bytes) {
  return {reinterpret_cast<const T*>(bytes.data()), bytes.size() / sizeof(T)};
}

ABSL_ATTRIBUTE_ALWAYS_INLINE inline void AppendValues(
    const FeatureValues& values, RawColumn& column) {
  column.count += values.count;
  if (column.borrows) return column.payload.AppendItem(values.payload);
  const int64_t size = std::ssize(values.payload);
  CopyFewBytes(values.payload, column.payload.Reserve(size));
  column.payload.Advance(size);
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

absl::StatusOr<Tensor> RawColumn::TakeRowSplits(int64_t row_count,
                                                int64_t item_size) {
  TW_ASSIGN_OR_RETURN(Buffer buffer,
                      Buffer::Zeros(DType::kInt64, {row_count + 1}));
  const std::span<int64_t> splits = *buffer.view().As<int64_t>();
  for (const Row& row : ItemsOf<Row>(rows))
    splits[row.number + 1] =
        item_size == 1 ? row.length : row.length / item_size;
  std::partial_sum(splits.begin(), splits.end(), splits.begin());
  rows = {};
  return std::move(buffer).Freeze();
}

absl::StatusOr<Tensor> RawColumn::TakeStepSplits() {
  TensorBuilder splits(DType::kInt64);
  splits.Append(int64_t{0});
  splits.elements().Append(AsText(step_ends.data(), step_ends.size()));
  step_ends = {};
  const int64_t size = splits.count();
  return std::move(splits).Finish({size});
}

std::optional<int64_t> RawColumn::UniformLength(int64_t row_count) const {
  if (count == 0) return 0;
  const std::span<const Row> present = ItemsOf<Row>(rows);
  const bool uniform =
      std::ranges::count(present, present[0].length, &Row::length) == row_count;
  return uniform ? std::optional(present[0].length) : std::nullopt;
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
  Column& column = columns_.emplace_back();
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
    columns_.emplace_back().ignored =
        options_.only && key.name != *options_.only &&
        Cat(kListPrefix, key.name) != *options_.only;
  }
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
  // A feature without a kind is as if absent.
  if (values.dtype == DType::kInvalid || columns_[id].ignored)
    return absl::OkStatus();
  TW_RETURN_IF_ERROR(AdoptKind(id, values.dtype));
  Column& column = columns_[id];
  if (column.fixed_count >= 0 ||
      (column.item_size > 1 && values.count % column.item_size != 0)) {
    return Invalid(
        keys()[id].Label(), " has ", Counted(values.count, "value"),
        ", but its shape ", column.spec->shape,
        column.fixed_count >= 0 ? " needs " : " needs a multiple of ",
        column.item_size);
  }
  column.raw.rows.AppendItem(RawColumn::Row{rows_, values.count});
  AppendValues(values, column.raw);
  return absl::OkStatus();
}

absl::Status ColumnGatherer::AddList(const ExampleScanner::Found& list) {
  Column& column = columns_[list.id];
  if (column.ignored) return absl::OkStatus();
  const bool fixed =
      column.spec != nullptr && column.spec->kind == FeatureSpec::Kind::kFixed;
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
    column.raw.step_ends.AppendItem(column.raw.count);
  }
  column.raw.rows.AppendItem(RawColumn::Row{rows_, list.values.count});
  column.last_row = rows_;
  return absl::OkStatus();
}

absl::Status ColumnGatherer::FillAbsent() {
  for (const int id : demanding_) {
    Column& column = columns_[id];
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

// Growing would copy a column several times. The first record is taken as
// typical, up to a size that a misleading one may waste.
void ColumnGatherer::ReserveForAllRows() {
  int64_t left = int64_t{64} << 20;
  for (Column& column : columns_) {
    for (GrowingBytes* bytes : {&column.raw.payload, &column.raw.rows}) {
      const int64_t size = std::min(
          left, bytes->size() * std::min(left, options_.expected_rows - 1));
      bytes->Reserve(size);
      left -= size;
    }
  }
}

absl::Status ColumnGatherer::Add(std::string_view record) {
  TW_RETURN_IF_ERROR(scanner_.Scan(record));
  if (options_.borrow_strings && scanner_.rewritten() != nullptr)
    owners_.push_back(scanner_.rewritten());
  if (options_.spec == nullptr) AddDiscoveredColumns();
  size_t fixed = 0;
  const int64_t row = rows_;
  Column* const columns = columns_.data();
  for (const ExampleScanner::Found& found : scanner_.features()) {
    Column& column = columns[found.id];
    if (found.values.count == column.fixed_count &&
        found.values.dtype == column.raw.dtype) {
      AppendValues(found.values, column.raw);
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

}  // namespace tensorwire::internal
