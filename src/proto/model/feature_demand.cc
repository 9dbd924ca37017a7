#include "proto/model/feature_demand.h"

#include <algorithm>
#include <map>
#include <optional>

#include "absl/strings/str_join.h"
#include "core/base/errors.h"
#include "core/tensor/layout.h"
#include "proto/example/feature_rules.h"
#include "tensorwire/compare.h"

namespace tensorwire::internal {
namespace {

// Which records a spec accepts, whatever it makes of them.
struct FeatureDemand {
  FeatureDemand(const FeatureSpec& spec, bool is_list) : dtype(spec.dtype) {
    if (spec.kind != FeatureSpec::Kind::kFixed) return;
    item_size = CountElements(ItemDims(spec)).value_or(1);
    one_item = is_list || !IsPadded(spec, is_list);
    required = one_item && !spec.default_value;
  }

  // Whether every list of values that fits this also fits `other`.
  bool ValuesFit(const FeatureDemand& other) const {
    if (dtype != other.dtype) return false;
    if (other.one_item) return one_item && item_size == other.item_size;
    return other.item_size > 0 && item_size % other.item_size == 0;
  }
  bool Implies(const FeatureDemand& other) const {
    return ValuesFit(other) && (required || !other.required);
  }

  DType dtype;
  int64_t item_size = 1;  // A record, or a step of a list, holds whole items.
  bool one_item = false;
  bool required = false;
};

std::map<std::string, FeatureSpec>& FeaturesIn(ExampleSpec& spec,
                                               bool is_list) {
  return is_list ? spec.feature_lists : spec.features;
}

// The specs of each feature, from all the parsers of an input.
using SpecsByFeature = std::map<std::string, std::vector<FeatureSpec>>;

SpecsByFeature AllSpecs(const Parameter& input, bool is_list) {
  SpecsByFeature all;
  const auto add = [&](const ExampleSpec& parser) {
    for (const auto& [name, spec] :
         is_list ? parser.feature_lists : parser.features)
      all[name].push_back(spec);
  };
  if (input.examples) add(*input.examples);
  std::ranges::for_each(input.further_examples, add);
  return all;
}

std::string DescribeSpecs(const std::vector<FeatureSpec>& specs) {
  return absl::StrJoin(specs, " and ",
                       [](std::string* out, const FeatureSpec& spec) {
                         *out += ToString(spec);
                       });
}

bool AreSameSpecs(const FeatureSpec& a, const FeatureSpec& b) {
  return a.kind == b.kind && a.dtype == b.dtype && a.shape == b.shape &&
         a.default_value.has_value() == b.default_value.has_value() &&
         (!a.default_value ||
          !FindDifference(*a.default_value, *b.default_value));
}

bool IsRequired(const std::vector<FeatureSpec>& specs, bool is_list) {
  return std::ranges::any_of(specs, [&](const FeatureSpec& spec) {
    return FeatureDemand(spec, is_list).required;
  });
}

SignatureChange DescribeFeatureChange(const std::vector<FeatureSpec>& before,
                                      const std::vector<FeatureSpec>& after,
                                      bool is_list) {
  const bool newly_required =
      IsRequired(after, is_list) && !IsRequired(before, is_list);
  if (before.empty()) {
    return {Cat(newly_required ? "was added, and is required: " : "was added: ",
                DescribeSpecs(after)),
            newly_required};
  }
  if (after.empty()) return {"is no longer read", false};
  const bool values_fit =
      std::ranges::all_of(after, [&](const FeatureSpec& asked) {
        return std::ranges::any_of(before, [&](const FeatureSpec& known) {
          return FeatureDemand(known, is_list).ValuesFit({asked, is_list});
        });
      });
  const std::string from = DescribeSpecs(before);
  const std::string to = DescribeSpecs(after);
  return {from == to ? "has another default"
                     : Cat("changed from ", from, " to ", to,
                           newly_required ? ", and is now required" : ""),
          newly_required || !values_fit};
}

}  // namespace

void AddParser(const ExampleSpec& parser, Parameter& input) {
  if (!input.examples) input.examples.emplace();
  ExampleSpec rest;
  for (const bool is_list : {false, true}) {
    for (auto [name, spec] : is_list ? parser.feature_lists : parser.features) {
      FeatureSpec& kept = FeaturesIn(*input.examples, is_list)
                              .try_emplace(name, spec)
                              .first->second;
      const FeatureDemand known(kept, is_list);
      const FeatureDemand asked(spec, is_list);
      if (known.Implies(asked)) continue;
      if (asked.Implies(known) || asked.required) std::swap(kept, spec);
      if (!asked.Implies(known)) FeaturesIn(rest, is_list).emplace(name, spec);
    }
  }
  if (!rest.features.empty() || !rest.feature_lists.empty())
    input.further_examples.push_back(std::move(rest));
}

std::vector<SignatureChange> CompareFeatures(const Parameter& before,
                                             const Parameter& after) {
  std::vector<SignatureChange> changes;
  for (const bool is_list : {false, true}) {
    SpecsByFeature old_specs = AllSpecs(before, is_list);
    SpecsByFeature new_specs = AllSpecs(after, is_list);
    for (const auto& [name, specs] : new_specs) old_specs.try_emplace(name);
    for (const auto& [name, specs] : old_specs) {
      if (std::ranges::equal(specs, new_specs[name], AreSameSpecs)) continue;
      SignatureChange& change = changes.emplace_back(
          DescribeFeatureChange(specs, new_specs[name], is_list));
      change.description = Cat(is_list ? "feature list " : "feature ",
                               Quote(name), " ", change.description);
    }
  }
  return changes;
}

}  // namespace tensorwire::internal
