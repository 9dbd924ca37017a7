#include "io/dataset/feature_survey.h"

#include <array>
#include <bit>
#include <cfloat>
#include <charconv>
#include <cmath>

#include "absl/strings/ascii.h"
#include "core/wire/wire_format.h"
#include "io/file/binary_fields.h"
#include "io/json/element_reader.h"
#include "proto/example/feature_rules.h"
#include "tensorwire/limits.h"

namespace tensorwire::internal {
namespace {

// Whether float32 holds the number, or prints back as it.
bool FitsFloat32(const JsonToken& token) {
  const auto narrow = static_cast<float>(token.real);
  if (narrow == token.real || std::isnan(narrow)) return true;
  // 1700000100.0 states every digit of a timestamp, which 1.7000001e9 does not.
  if (std::abs(narrow - token.real) >= 1 &&
      token.text.find_first_of("eE") == std::string_view::npos)
    return false;
  // Any FLT_DIG digits survive, and the text has at least a point or an "e".
  if (std::isnormal(narrow) && token.text.size() <= FLT_DIG + 1) return true;
  std::array<char, 32> text = {};
  double printed = 0;
  std::from_chars(text.data(),
                  std::to_chars(text.data(), text.data() + text.size(), narrow,
                                std::chars_format::scientific)
                      .ptr,
                  printed);
  return printed == token.real;
}

// How many bits a float needs to hold an integer.
int SignificantBits(const JsonToken& token) {
  if (token.kind == JsonToken::Kind::kHugeInteger) return 64;
  const auto bits = static_cast<uint64_t>(token.integer);
  const uint64_t size =
      token.kind == JsonToken::Kind::kInteger && token.integer < 0 ? -bits
                                                                   : bits;
  return size == 0 ? 0 : 64 - std::countl_zero(size) - std::countr_zero(size);
}

}  // namespace

absl::Status FeatureSurvey::Feature::OnElement(const FeatureItem& item) {
  const JsonToken& token = item.token;
  if (token.kind == JsonToken::Kind::kString) {
    (!item.is_base64 && FloatNamed(token.text) ? has_float_word : has_text) =
        true;
  } else if (token.kind == JsonToken::Kind::kReal) {
    has_float = true;
    fits_float32 = fits_float32 && FitsFloat32(token);
  } else {
    has_integer = true;
    has_unsigned |= token.kind == JsonToken::Kind::kUnsigned;
    const int bits = SignificantBits(token);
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
    TW_RETURN_IF_ERROR(CheckIndexSize(
        key_bytes_ += std::ssize(name) + kBookkeepingBytes, options_.limits));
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
