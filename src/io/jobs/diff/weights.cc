#include "io/jobs/diff/weights.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <tuple>
#include <vector>

#include "core/copy/paired_runs.h"
#include "core/numeric/scalar.h"
#include "io/document/entries.h"
#include "proto/model/weight_change.h"

namespace tensorwire::internal {
namespace {

bool IsInfiniteElement(DType dtype, const std::byte* element) {
  const Scalar value = LoadScalar(dtype, element);
  if (const auto* complex = std::get_if<std::complex<double>>(&value))
    return std::isinf(complex->real()) || std::isinf(complex->imag());
  const auto* real = std::get_if<double>(&value);
  return real != nullptr && std::isinf(*real);
}

// Only for variables: in a graph, an infinite constant is a usual mask or
// bound. `before` is null for a weight that was added.
WeightChange WithNewInfinities(const TensorView* before,
                               const TensorView& after, WeightChange change) {
  int64_t count = Summarize(after).infinite_count;
  if (count > 0 && before != nullptr && before->spec() == after.spec()) {
    const DTypeInfo& info = GetDTypeInfo(after.dtype());
    count = 0;
    ForEachRun<const std::byte>(*before, after, {}, [&](const auto& run) {
      for (int64_t at = 0; at < run.count * info.size; at += info.size) {
        if (IsInfiniteElement(info.dtype, run.target + at) &&
            !IsInfiniteElement(info.dtype, run.source + at))
          ++count;
      }
      return true;
    });
  }
  if (count == 0) return change;
  return {WeightChange::Kind::kNotFinite,
          Cat(Counted(count, "new infinity", "new infinities"), "; ",
              change.description)};
}

absl::StatusOr<std::optional<WeightChange>> CompareWeight(
    const Entry* before, const Entry* after, const Findings& findings) {
  if (after == nullptr) {
    return WeightChange{WeightChange::Kind::kStructure,
                        "removed: " + findings.OnlyIn(true)};
  }
  TW_ASSIGN_OR_RETURN(const Tensor second, LoadDense(*after, "a model"));
  if (before == nullptr) {
    return WithNewInfinities(
        nullptr, second, NewWeight(second, "added: " + findings.OnlyIn(false)));
  }
  TW_ASSIGN_OR_RETURN(const Tensor first, LoadDense(*before, "a model"));
  const TensorView& old = first.view();
  std::optional<WeightChange> change =
      FindWeightChange(old, second, findings.options.tolerance);
  if (!change) return change;
  return WithNewInfinities(&old, second, *std::move(change));
}

}  // namespace

std::map<std::string_view, std::pair<const Entry*, const Entry*>> PairByName(
    std::span<const Entry> a, std::span<const Entry> b) {
  std::map<std::string_view, std::pair<const Entry*, const Entry*>> pairs;
  for (const Entry& entry : a) pairs[entry.name].first = &entry;
  for (const Entry& entry : b) pairs[entry.name].second = &entry;
  return pairs;
}

absl::Status CompareWeights(std::span<const Entry> before,
                            std::span<const Entry> after, WeightsOf owner,
                            const Findings& findings) {
  std::vector<std::pair<std::string_view, WeightChange>> changes;
  for (const auto& [name, pair] : PairByName(before, after)) {
    TW_ASSIGN_OR_RETURN(auto change,
                        CompareWeight(pair.first, pair.second, findings));
    if (change) changes.emplace_back(name, *std::move(change));
  }
  std::ranges::sort(changes, {}, [](const auto& named) {
    return std::tuple(named.second.kind, -named.second.largest_error,
                      named.first);
  });
  using enum WeightChange::Kind;
  for (const auto& [name, change] : changes) {
    findings.report(owner == WeightsOf::kModel
                        ? Difference{"weight " + Quote(name),
                                     change.description,
                                     change.kind == kNotFinite, "weights"}
                        : Difference{Quote(name), change.description,
                                     change.kind != kValues});
  }
  return absl::OkStatus();
}

}  // namespace tensorwire::internal
