// All the scalars of a log as one table.

#include <algorithm>
#include <array>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/base/errors.h"
#include "core/base/raw_bytes.h"
#include "core/tensor/tensor_builder.h"
#include "io/dataset/batch_reader.h"
#include "io/formats/events/events.h"

namespace tensorwire::internal {
namespace {

struct ScalarSeries {
  std::string run;
  std::string tag;
  std::deque<Point> points;  // At least one, and all numbers.
};
using SharedSeries = std::shared_ptr<const std::vector<ScalarSeries>>;

class ScalarBatches final : public BatchReader {
 public:
  ScalarBatches(SharedSeries series, DType dtype)
      : series_(std::move(series)), dtype_(dtype) {
    for (const ScalarSeries& one : *series_)
      rows_left_ += std::ssize(one.points);
  }

  std::vector<std::string> column_order() const override {
    return {Scalars::kColumns.begin(), Scalars::kColumns.end()};
  }

 private:
  using Builders = std::array<TensorBuilder, Scalars::kColumns.size()>;

  absl::StatusOr<std::optional<Census>> SurveyAhead() override {
    ScalarBatches again(series_, dtype_);
    Census census;
    TW_RETURN_IF_ERROR(CountBatches(again, /*reads_values=*/false, census));
    return census;
  }

  // Without any rows, one empty batch still shows the columns.
  NextTable ReadBatch() override {
    constexpr int64_t kRows = 1 << 16;
    if (std::exchange(has_begun_, true) && rows_left_ == 0) return std::nullopt;
    const int64_t rows = std::min(kRows, rows_left_);
    rows_left_ -= rows;
    Builders columns = {TensorBuilder(DType::kString),
                        TensorBuilder(DType::kString),
                        TensorBuilder(DType::kInt64),
                        TensorBuilder(DType::kFloat64), TensorBuilder(dtype_)};
    for (TensorBuilder& column : columns)
      column.elements().Reserve(rows * column.info().size);
    for (int64_t lacking = rows; lacking > 0;) {
      const ScalarSeries& series = (*series_)[next_series_];
      const int64_t count =
          std::min(lacking, std::ssize(series.points) - next_point_);
      TW_RETURN_IF_ERROR(AppendPoints(series, count, columns));
      lacking -= count;
      next_point_ += count;
      if (next_point_ < std::ssize(series.points)) continue;
      next_point_ = 0;
      ++next_series_;
    }
    Table::Columns table;
    for (size_t i = 0; i < columns.size(); ++i) {
      const bool borrows = columns[i].info().dtype == DType::kString;
      TW_ASSIGN_OR_RETURN(
          table[std::string(Scalars::kColumns[i])],
          std::move(columns[i]).Finish({rows}, borrows ? series_ : nullptr));
    }
    return Table::Make(std::move(table), rows);
  }

  // From `next_point_` on. The columns have room for them.
  absl::Status AppendPoints(const ScalarSeries& series, int64_t count,
                            Builders& columns) const {
    const auto take = [count](TensorBuilder& column) {
      char* const out = column.elements().data() + column.elements().size();
      column.elements().Advance(count * column.info().size);
      return out;
    };
    auto& [runs, tags, steps, wall_times, values] = columns;
    std::fill_n(reinterpret_cast<std::string_view*>(take(runs)), count,
                std::string_view(series.run));
    std::fill_n(reinterpret_cast<std::string_view*>(take(tags)), count,
                std::string_view(series.tag));
    auto* step = reinterpret_cast<int64_t*>(take(steps));
    auto* wall_time = reinterpret_cast<double*>(take(wall_times));
    char* value = take(values);
    const int64_t size = values.info().size;
    auto point = series.points.begin() + next_point_;
    for (; count > 0; --count, ++point, value += size) {
      *step++ = point->step;
      *wall_time++ = point->wall_time;
      if (point->dtype() == dtype_) {
        CopyFewBytes(AsText(point->number(), size), value);
      } else if (const absl::Status status =
                     WidenElement(point->dtype(), point->number(), dtype_,
                                  reinterpret_cast<std::byte*>(value));
                 !status.ok()) {
        return Annotate(status, Cat(Quote(NameInRun(series.run, series.tag)),
                                    ": step ", point->step));
      }
    }
    return absl::OkStatus();
  }

  SharedSeries series_;
  DType dtype_;
  size_t next_series_ = 0;
  int64_t next_point_ = 0;
  int64_t rows_left_ = 0;
  bool has_begun_ = false;
};

}  // namespace

absl::StatusOr<Scalars> ReadLogScalars(const Log& log) {
  RunReader reader(log, {.only_numbers = true});
  const auto kept = std::make_shared<std::vector<ScalarSeries>>();
  Scalars scalars;
  std::vector<std::string> left_out;
  std::vector<std::string> unmatched;
  const auto add = [&](Run run) -> absl::Status {
    TW_RETURN_IF_ERROR(run.fault);
    scalars.hparams[run.name] = std::move(run.hparams);
    for (Series& series : run.series) {
      const std::string name = NameInRun(run.name, series.tag);
      if (!series.is_kept ||
          !MatchesInRun(run.name, series.tag, log.options.match)) {
        unmatched.push_back(name);
        continue;
      }
      const auto is_other = [](const Point& point) { return !point.is_number; };
      const size_t others =
          series.is_uniform ? 0 : std::erase_if(series.points, is_other);
      if (others > 0 || !series.fault.ok()) left_out.push_back(name);
      if (series.points.empty()) continue;
      TW_RETURN_IF_ERROR(
          Annotate(Annotate(series.fault, EntryLabel(name)), log.label));
      for (const Point& point : series.points) {
        if (point.dtype() != scalars.value_dtype)
          scalars.value_dtype = CommonDType(scalars.value_dtype, point.dtype());
        if (series.is_uniform) break;
      }
      scalars.rows += std::ssize(series.points);
      kept->push_back({run.name, series.tag, std::move(series.points)});
    }
    return absl::OkStatus();
  };
  TW_RETURN_IF_ERROR(reader.Read(log.runs, add));
  if (kept->empty() && left_out.empty() && !log.options.match.empty())
    return Annotate(OfferNames(NoEntryMatches(log.options.match[0]), unmatched),
                    log.label);
  reader.GiveNotes();
  if (!left_out.empty() && log.options.on_note) {
    log.options.on_note(Cat("skipped the values that are not scalars, in ",
                            Counted(std::ssize(left_out), "tag"), ": ",
                            QuoteAll(left_out)));
  }
  scalars.read = [kept, dtype = scalars.value_dtype, label = log.label,
                  limits = log.options.limits] {
    return Records(std::make_unique<TableStream>(
        std::make_shared<ScalarBatches>(kept, dtype),
        ReadOptions{.limits = limits}, label));
  };
  return scalars;
}

}  // namespace tensorwire::internal
