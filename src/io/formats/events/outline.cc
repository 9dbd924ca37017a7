// What became of each tag in each run, and how the runs were set up.

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "core/base/string_building.h"
#include "core/numeric/scalar.h"
#include "io/formats/events/events.h"
#include "tensorwire/compare.h"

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

enum class Better { kUnknown, kLower, kHigher };

// A log does not say, so this goes by the last word of the tag that tells.
Better BetterOf(const std::string& tag) {
  constexpr auto kLower = std::to_array<std::string_view>(
      {"loss", "losses", "error", "err", "cost", "mse", "mae", "rmse", "nll",
       "crossentropy", "perplexity", "ppl", "wer", "cer", "fid"});
  constexpr auto kHigher = std::to_array<std::string_view>(
      {"accuracy", "acc", "auc", "precision", "recall", "f1", "reward",
       "return", "iou", "miou", "map", "bleu", "psnr", "ssim"});
  // As in "loss_scale", these make it another quantity.
  constexpr auto kNeither = std::to_array<std::string_view>(
      {"scale", "scaler", "scaling", "weight", "coef", "coeff", "std"});
  Better better = Better::kUnknown;
  const std::vector<std::string> words =
      absl::StrSplit(absl::AsciiStrToLower(tag), absl::ByAnyChar("/_-. @"));
  for (const std::string& word : words) {
    if (std::ranges::count(kLower, word) > 0) better = Better::kLower;
    if (std::ranges::count(kHigher, word) > 0) better = Better::kHigher;
    if (std::ranges::count(kNeither, word) > 0) better = Better::kUnknown;
  }
  return better;
}

class TagHistory {
 public:
  explicit TagHistory(const Series& series) : series_(series) {
    for (const Point& point : series.points) {
      first_step_ = std::min(first_step_, point.step);
      last_step_ = std::max(last_step_, point.step);
      if (point.is_number) {
        last_ = Add(point, point.payload);
        trend_.Add(last_->value);
        continue;
      }
      const StoredValue& stored = series.stored[point.payload];
      for (const std::optional<uint64_t>& end : {stored.least, stored.most}) {
        if (end) Add(point, *end);
      }
      if (stored.has_nan && !first_nan_step_) first_nan_step_ = point.step;
    }
  }

  // With a `run`, the row is one of several to compare.
  Report Row(const Report& run) const {
    const Better better =
        run.is_null() || !last_ ? Better::kUnknown : BetterOf(series_.tag);
    std::optional<Number> best;
    if (better != Better::kUnknown)
      best = better == Better::kLower ? least_ : most_;
    return {
        {"name", series_.tag},
        {"run", run},
        {"aliases", run.is_null() ? Report::array()
                                  : Report::array({NameInRun(
                                        run.get<std::string>(), series_.tag)})},
        {"type",
         series_.fault.ok()
             ? Cat(series_.first_spec, series_.varies ? " at first" : "")
             : Cat("unreadable: ", series_.fault.message())},
        {"count", series_.points.size()},
        {"steps", series_.points.empty()
                      ? Report()
                      : Report(Cat(first_step_, " to ", last_step_))},
        {"min", Cell(least_)},
        {"max", Cell(most_)},
        {"last", Cell(last_)},
        {"best", Cell(best)},
        {"best_step", best ? Report(best->step) : Report()},
        {"first_nan_step",
         first_nan_step_ ? Report(*first_nan_step_) : Report()},
        {"trend", last_ ? Report(trend_.Text()) : Report()}};
  }

 private:
  struct Number {
    double value;
    Scalar exact;
    DType dtype;
    int64_t step;
  };

  static Report Cell(const std::optional<Number>& number) {
    return number ? NumberOrText(FormatScalar(number->exact, number->dtype))
                  : Report();
  }

  Number Add(const Point& point, uint64_t element) {
    const Scalar exact =
        LoadScalar(point.dtype(), reinterpret_cast<const std::byte*>(&element));
    const Number number = {RealOf(exact), exact, point.dtype(), point.step};
    if (std::isnan(number.value)) {
      first_nan_step_ = first_nan_step_.value_or(point.step);
    } else {
      if (!least_ || number.value < least_->value) least_ = number;
      if (!most_ || number.value > most_->value) most_ = number;
    }
    return number;
  }

  const Series& series_;
  int64_t first_step_ = std::numeric_limits<int64_t>::max();
  int64_t last_step_ = std::numeric_limits<int64_t>::min();
  std::optional<int64_t> first_nan_step_;
  std::optional<Number> least_;
  std::optional<Number> most_;
  std::optional<Number> last_;
  Sparkline trend_;
};

// Tells the hyperparameters that differ from those that all runs share. Runs
// without any, such as Keras's "validation", do not count.
class HparamTables {
 public:
  void Add(const Run& run) {
    if (run.hparams.empty()) return;
    auto& texts = by_run_[run.name];
    for (const auto& [name, value] : run.hparams) {
      const std::string& text = texts[name] = FormatScalar(
          LoadScalar(value.dtype(), value.view().data()), value.dtype());
      Use& use = uses_.try_emplace(name, Use{value, text}).first->second;
      if (!FindDifference(use.first, value)) ++use.runs_alike;
    }
  }

  Report Differing() const {
    Report rows = Report::array();
    for (const auto& [run, texts] : by_run_) {
      std::vector<std::string> settings;
      for (const auto& [name, text] : texts) {
        if (uses_.at(name).runs_alike < by_run_.size())
          settings.push_back(Cat(name, "=", text));
      }
      if (!settings.empty())
        rows.push_back({{"name", run},
                        {"values", absl::StrJoin(settings, ", ")},
                        {"always_shown", true}});
    }
    return rows;
  }

  Report Shared() const {
    Report rows = Report::array();
    for (const auto& [name, use] : uses_) {
      if (use.runs_alike != by_run_.size()) continue;
      std::vector<std::string> aliases = {"hparams/" + name};
      for (const auto& [run, texts] : by_run_)
        aliases.push_back(NameInRun(run, "hparams/" + name));
      rows.push_back({{"name", name},
                      {"value", NumberOrText(use.text)},
                      {"aliases", aliases}});
    }
    return rows;
  }

 private:
  struct Use {
    Tensor first;
    std::string text;
    size_t runs_alike = 0;
  };

  std::map<std::string, std::map<std::string, std::string>> by_run_;
  std::map<std::string, Use> uses_;
};

}  // namespace

StreamOutline OutlineLog(const Log& log) {
  RunReader reader(log, {.finds_ranges = true});
  StreamOutline result;
  std::vector<Report> rows;
  HparamTables hparams;
  const bool names_runs = log.runs.size() > 1 || log.runs[0].name != kTopRun;
  const auto add = [&](const Run& run) {
    result.fault.Update(run.fault);
    hparams.Add(run);
    for (const Series& series : run.series) {
      if (series.is_kept)
        rows.push_back(
            TagHistory(series).Row(names_runs ? Report(run.name) : Report()));
    }
    return absl::OkStatus();
  };
  result.fault.Update(reader.Read(log.runs, add));
  reader.GiveNotes();
  std::ranges::sort(rows, [](const Report& a, const Report& b) {
    return a["name"] != b["name"] ? a["name"] < b["name"] : a["run"] < b["run"];
  });
  result.sizes = reader.sizes();
  result.outline = {
      {"holds",
       Cat(Counted(result.sizes.count, "Event"),
           names_runs ? " in " + Counted(std::ssize(log.runs), "run") : "")},
      {"tables",
       {{"hyperparameters", hparams.Shared()},
        {"hyperparameters that differ, by run", hparams.Differing()},
        {"tags", std::move(rows)}}}};
  return result;
}

}  // namespace tensorwire::internal
