#include "io/dataset/feature_survey.h"

#include <array>
#include <bit>
#include <cfloat>
#include <charconv>
#include <cmath>
#include <vector>

#include "absl/strings/ascii.h"
#include "core/wire/wire_format.h"
#include "io/file/binary_fields.h"
#include "io/json/element_reader.h"
#include "proto/example/feature_rules.h"
#include "tensorwire/limits.h"

namespace tensorwire::internal {
bool FitsFloat32(double real, std::string_view text) {
  const auto narrow = static_cast<float>(real);
  if (narrow == real || std::isnan(narrow)) return true;
  // 1700000100.0 states every digit of a timestamp, which 1.7000001e9 does not.
  if (std::abs(narrow - real) >= 1 &&
      text.find_first_of("eE") == std::string_view::npos)
    return false;
  // Any FLT_DIG digits survive, and the text has at least a point or an "e".
  if (std::isnormal(narrow) && text.size() <= FLT_DIG + 1) return true;
  std::array<char, 32> shortest = {};
  double printed = 0;
  std::from_chars(
      shortest.data(),
      std::to_chars(shortest.data(), shortest.data() + shortest.size(), narrow,
                    std::chars_format::scientific)
          .ptr,
      printed);
  return printed == real;
}

int SignificantBits(uint64_t size) {
  return size == 0 ? 0 : 64 - std::countl_zero(size) - std::countr_zero(size);
}

namespace {

int SignificantBitsOf(const JsonToken& token) {
  if (token.kind == JsonToken::Kind::kHugeInteger) return 64;
  const auto bits = static_cast<uint64_t>(token.integer);
  const bool is_negative =
      token.kind == JsonToken::Kind::kInteger && token.integer < 0;
  return SignificantBits(is_negative ? -bits : bits);
}

bool Contradict(const FeatureSurvey::Feature& a,
                const FeatureSurvey::Feature& b) {
  return ((a.has_text || b.has_text) &&
          (a.has_integer || a.has_float || b.has_integer || b.has_float)) ||
         (a.form != b.form && a.form != FeatureForm::kEitherForm &&
          b.form != FeatureForm::kEitherForm);
}

void AddSeen(const FeatureSurvey::Feature& seen, FeatureSurvey::Feature& all) {
  if (seen.form != FeatureForm::kEitherForm) all.form = seen.form;
  all.has_integer |= seen.has_integer;
  all.has_float |= seen.has_float;
  all.has_float_word |= seen.has_float_word;
  all.has_text |= seen.has_text;
  all.fits_float32 &= seen.fits_float32;
  if (all.beyond_float64.empty()) all.beyond_float64 = seen.beyond_float64;
  all.bare_empties += seen.bare_empties;
  all.float32_needs_text |= seen.float32_needs_text;
  all.had_only_empties |= seen.had_only_empties;
  all.census.present += seen.census.present;
  for (const auto bounds : {&FeatureCensus::length, &FeatureCensus::steps}) {
    if ((seen.census.*bounds).empty()) continue;
    (all.census.*bounds).Add((seen.census.*bounds).least);
    (all.census.*bounds).Add((seen.census.*bounds).most);
  }
}

}  // namespace

absl::Status FeatureSurvey::Feature::OnElement(const FeatureItem& item) {
  const JsonToken& token = item.token;
  if (token.kind == JsonToken::Kind::kString) {
    (!item.is_base64 && FloatNamed(token.text) ? has_float_word : has_text) =
        true;
  } else if (token.kind == JsonToken::Kind::kReal) {
    has_float = true;
    fits_float32 = fits_float32 && FitsFloat32(token.real, token.text);
  } else {
    has_integer = true;
    has_unsigned |= token.kind == JsonToken::Kind::kUnsigned;
    const int bits = SignificantBitsOf(token);
    fits_float32 &= bits <= FLT_MANT_DIG;
    if (bits > DBL_MANT_DIG && beyond_float64.empty())
      beyond_float64 =
          ToStd(absl::StripAsciiWhitespace(ToAbsl(token.text.substr(0, 100))));
  }
  if (!has_text || !(has_float || has_integer)) return absl::OkStatus();
  return Invalid(token.kind == JsonToken::Kind::kString
                     ? "a string among numbers"
                     : "a number among strings");
}

absl::Status FeatureSurvey::Feature::OnList(int64_t count,
                                            std::optional<DType> spelled_kind) {
  ++lists;
  last_list_has_kind = spelled_kind != DType::kInvalid;
  if (last_list_has_kind) census.length.Add(count);
  if (spelled_kind && last_list_has_kind) spelled = *spelled_kind;
  return absl::OkStatus();
}

absl::StatusOr<size_t> FeatureSurvey::IdOf(std::string_view name) {
  constexpr int64_t kBookkeepingBytes = 512;
  if (!features_.empty()) {
    const size_t predicted = features_[last_id_].next;
    if (features_[predicted].name == name) return last_id_ = predicted;
  }
  auto known = ids_.find(name);
  if (known == ids_.end()) {
    const int64_t bytes = key_bytes_ + std::ssize(name) + kBookkeepingBytes;
    TW_RETURN_IF_ERROR(CheckIndexSize(bytes, options_.limits));
    key_bytes_ = bytes;
    Feature& feature = features_.emplace_back(Feature{std::string(name)});
    feature.is_wanted = !options_.wants || options_.wants({feature.name});
    if (options_.spec) {
      const auto& [features, lists] = *options_.spec;
      if (const auto given = features.find(feature.name);
          given != features.end()) {
        feature.given = given->second.dtype;
        feature.form = FeatureForm::kFeature;
      } else if (const auto list = lists.find(feature.name.substr(
                     name.starts_with(kListPrefix) ? kListPrefix.size() : 0));
                 list != lists.end()) {
        feature.given = list->second.dtype;
        feature.form = FeatureForm::kFeatureList;
      }
    }
    known = ids_.emplace(feature.name, features_.size() - 1).first;
  }
  features_[last_id_].next = known->second;
  return last_id_ = known->second;
}

absl::Status FeatureSurvey::Add(JsonCursor& cursor) {
  return ForEachMember(cursor, [&](size_t id) -> absl::Status {
    Feature& feature = features_[id];
    feature.lists = 0;
    TW_ASSIGN_OR_RETURN(const FeatureForm form,
                        WalkFeature(cursor, item_, feature));
    if (form == FeatureForm::kEitherForm) {
      ++feature.bare_empties;
      return absl::OkStatus();
    }
    if (const FeatureForm before = std::exchange(feature.form, form);
        before != form && before != FeatureForm::kEitherForm) {
      return MixesFeatureForms();
    }
    if (form == FeatureForm::kFeatureList)
      feature.census.steps.Add(feature.lists);
    if (form == FeatureForm::kFeatureList || feature.last_list_has_kind)
      ++feature.census.present;
    return absl::OkStatus();
  });
}

bool FeatureSurvey::Merge(int64_t objects,
                          std::span<const Feature* const> seen) {
  std::vector<size_t> ids;
  ids.reserve(seen.size());
  for (const Feature* const one : seen) {
    const absl::StatusOr<size_t> id = IdOf(one->name);
    if (!id.ok() || Contradict(*one, features_[*id])) return false;
    ids.push_back(*id);
  }
  for (size_t i = 0; i < ids.size(); ++i) AddSeen(*seen[i], features_[ids[i]]);
  objects_ += objects;
  return true;
}

const FeatureSurvey::Feature* FeatureSurvey::Find(std::string_view name) const {
  const auto known = ids_.find(name);
  return known == ids_.end() ? nullptr : &features_[known->second];
}

absl::StatusOr<DType> FeatureSurvey::DTypeOf(const Feature& feature) const {
  if (feature.given != DType::kInvalid) return feature.given;
  if (feature.has_float || (feature.has_integer && feature.has_float_word)) {
    if (options_.float_dtype) return *options_.float_dtype;
    if (feature.beyond_float64.empty())
      return feature.fits_float32 ? DType::kFloat32 : DType::kFloat64;
    return Advise(Invalid("feature ", Quote(feature.name),
                          " has floats, and float64 would round ",
                          feature.beyond_float64),
                  Remedy::Kind::kSetDType, {"float64"});
  }
  if (feature.has_integer)
    return feature.has_unsigned ? DType::kUInt64 : DType::kInt64;
  return feature.has_text || feature.has_float_word ? DType::kString
                                                    : feature.spelled;
}

FeatureKey FeatureSurvey::KeyOf(const Feature& feature) {
  const bool is_list = feature.form == FeatureForm::kFeatureList;
  return {feature.name.substr(is_list && feature.name.starts_with(kListPrefix)
                                  ? kListPrefix.size()
                                  : 0),
          is_list};
}

absl::StatusOr<Census> FeatureSurvey::Finish() {
  Census all = {.rows = objects_};
  for (Feature& feature : features_) {
    if (!feature.is_wanted) continue;
    FeatureCensus& census = feature.census;
    TW_ASSIGN_OR_RETURN(census.dtype, DTypeOf(feature));
    const FeatureKey key = KeyOf(feature);
    if (feature.bare_empties > 0 &&
        (key.is_list || census.dtype != DType::kInvalid)) {
      census.present += feature.bare_empties;
      (key.is_list ? census.steps : census.length).Add(0);
    }
    all.has_lists |= key.is_list;
    if (!all.features.emplace(key, census).second)
      return Invalid("two keys are the ", key.Label());
  }
  return all;
}

}  // namespace tensorwire::internal
