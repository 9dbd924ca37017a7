// All the scalars of a log as one table.

#include <algorithm>
#include <array>
#include <cstring>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/base/errors.h"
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
      : series_(std::move(series)), dtype_(dtype) {}

  std::vector<std::string> column_order() const override {
    return {Scalars::kColumns.begin(), Scalars::kColumns.end()};
  }

 private:
  absl::StatusOr<std::optional<Census>> SurveyAhead() override {
    ScalarBatches again(series_, dtype_);
    Census census;
    TW_RETURN_IF_ERROR(CountBatches(again, /*reads_values=*/false, census));
    return census;
  }

  // Without any rows, one empty batch still shows the columns.
  NextTable ReadBatch() override {
    constexpr int64_t kRows = 1 << 16;
    if (std::exchange(has_begun_, true) && next_series_ == series_->size())
      return std::nullopt;
    std::array columns = {
        TensorBuilder(DType::kString), TensorBuilder(DType::kString),
        TensorBuilder(DType::kInt64), TensorBuilder(DType::kFloat64),
        TensorBuilder(dtype_)};
    auto& [runs, tags, steps, wall_times, values] = columns;
    int64_t rows = 0;
    for (; rows < kRows && next_series_ < series_->size(); ++rows) {
      const ScalarSeries& series = (*series_)[next_series_];
      const Point& point = series.points[next_point_];
      runs.Append(std::string_view(series.run));
      tags.Append(std::string_view(series.tag));
      steps.Append(point.step);
      wall_times.Append(point.wall_time);
      if (const absl::Status status = AppendValue(point, values); !status.ok())
        return Annotate(status, Cat(Quote(NameInRun(series.run, series.tag)),
                                    ": step ", point.step));
      if (++next_point_ < series.points.size()) continue;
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

  absl::Status AppendValue(const Point& point, TensorBuilder& values) const {
    const int64_t size = values.info().size;
    char* const out = values.elements().Reserve(size);
    values.elements().Advance(size);
    if (point.dtype() != dtype_)
      return WidenElement(point.dtype(), point.number(), dtype_,
                          reinterpret_cast<std::byte*>(out));
    std::memcpy(out, point.number(), size);
    return absl::OkStatus();
  }

  SharedSeries series_;
  DType dtype_;
  size_t next_series_ = 0;
  size_t next_point_ = 0;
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
      const size_t others = std::erase_if(
          series.points, [](const Point& point) { return !point.is_number; });
      if (others > 0 || !series.fault.ok()) left_out.push_back(name);
      if (series.points.empty()) continue;
      TW_RETURN_IF_ERROR(
          Annotate(Annotate(series.fault, EntryLabel(name)), log.label));
      for (const Point& point : series.points) {
        if (point.dtype() != scalars.value_dtype)
          scalars.value_dtype = CommonDType(scalars.value_dtype, point.dtype());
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
