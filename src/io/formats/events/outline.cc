// What became of each tag over a run, in constant memory for each.

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "core/base/string_building.h"
#include "core/numeric/scalar.h"
#include "io/formats/events/events.h"
#include "io/formats/events/scanner.h"

namespace tensorwire::internal {
namespace {

// The means of equally long stretches, which double in length as a series
// grows.
class Sparkline {
 public:
  void Add(double value) {
    if (count_ == stretch_ * static_cast<int64_t>(sums_.size())) {
      for (size_t i = 0; i < sums_.size(); ++i)
        sums_[i] = i < sums_.size() / 2 ? sums_[2 * i] + sums_[2 * i + 1] : 0;
      stretch_ *= 2;
    }
    sums_[count_++ / stretch_] += value;
  }

  // "!" stands for a stretch with a NaN or an infinity.
  std::string Text() const {
    constexpr std::array kBars = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    std::vector<double> means;
    double low = std::numeric_limits<double>::max();
    double high = -low;
    for (int64_t at = 0; at < count_; at += stretch_) {
      const double mean = means.emplace_back(
          sums_[at / stretch_] /
          static_cast<double>(std::min(stretch_, count_ - at)));
      if (!std::isfinite(mean)) continue;
      low = std::min(low, mean);
      high = std::max(high, mean);
    }
    std::string text;
    for (const double mean : means) {
      const double height = std::fmax(
          0, (mean / 2 - low / 2) / (high / 2 - low / 2));  // 0 if flat.
      text += std::isfinite(mean)
                  ? kBars[std::lround(height * (kBars.size() - 1))]
                  : "!";
    }
    return text;
  }

 private:
  std::array<double, 32> sums_ = {};
  int64_t stretch_ = 1;
  int64_t count_ = 0;
};

struct TagHistory {
  void Add(const SummaryScanner::Tag& tag, int64_t step,
           std::string_view elements) {
    const TensorSpec now = {tag.dtype, tag.shape};
    if (count++ == 0) {
      first_step = step;
      spec = now;
    }
    last_step = step;
    varies |= now != spec;
    const DTypeInfo& info = GetDTypeInfo(tag.dtype);
    if (info.kind == DTypeKind::kBytes || info.kind == DTypeKind::kComplex)
      return;
    for (size_t at = 0; at < elements.size(); at += info.size) {
      const Scalar scalar = LoadScalar(
          tag.dtype, reinterpret_cast<const std::byte*>(&elements[at]));
      const double value = std::visit(
          []<typename T>(const T& one) -> double {
            if constexpr (std::is_arithmetic_v<T>)
              return static_cast<double>(one);
            return 0;
          },
          scalar);
      const Number number = {value, scalar, tag.dtype};
      if (std::isnan(value)) {
        first_nan_step = first_nan_step.value_or(step);
      } else {
        if (!least || value < least->value) least = number;
        if (!most || value > most->value) most = number;
      }
      if (tag.shape.rank() > 0) continue;
      last = number;
      trend.Add(value);
    }
  }

  Report Row(const SummaryScanner::Tag& tag) const {
    const auto cell = [](const std::optional<Number>& number) {
      return number ? NumberOrText(FormatScalar(number->exact, number->dtype))
                    : Report();
    };
    return {
        {"name", tag.name},
        {"type", tag.fault.ok() ? Cat(spec, varies ? " at first" : "")
                                : Cat("unreadable: ", tag.fault.message())},
        {"count", count},
        {"steps", Cat(first_step, " to ", last_step)},
        {"min", cell(least)},
        {"max", cell(most)},
        {"last", cell(last)},
        {"first_nan_step", first_nan_step ? Report(*first_nan_step) : Report()},
        {"trend", last ? Report(trend.Text()) : Report()}};
  }

  struct Number {
    double value;
    Scalar exact;
    DType dtype;
  };

  TensorSpec spec;
  bool varies = false;
  int64_t count = 0;
  int64_t first_step = 0;
  int64_t last_step = 0;
  std::optional<int64_t> first_nan_step;
  std::optional<Number> least;
  std::optional<Number> most;
  std::optional<Number> last;
  Sparkline trend;
};

}  // namespace

StreamOutline OutlineEvents(RecordReader& records,
                            const DecodeOptions& options) {
  SummaryScanner scanner(options);
  std::vector<TagHistory> histories;
  const auto add = [&](size_t id, int64_t step, std::string_view elements) {
    histories.resize(scanner.tags().size());
    histories[id].Add(scanner.tags()[id], step, elements);
  };
  StreamOutline result = ScanRecords(records, [&](std::string_view event) {
    return scanner.Scan(event, add);
  });
  histories.resize(scanner.tags().size());
  std::vector<Report> rows;
  rows.reserve(histories.size());
  for (size_t id = 0; id < histories.size(); ++id)
    rows.push_back(histories[id].Row(scanner.tags()[id]));
  SortByName(rows);
  result.outline = {{"holds", Counted(result.sizes.count, "Event")},
                    {"tables", {{"tags", std::move(rows)}}}};
  return result;
}

}  // namespace tensorwire::internal
