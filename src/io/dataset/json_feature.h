// How one feature is written in JSON:
//
//   7, "a", [1, 2], {"b64": "/w=="}     a feature
//   [[1], [2, 3]]                       a feature list
//   {}                                  a feature, or a step, of no kind
//   {"int64_list": []}                  an empty one of a stated kind
//   {"feature_list": []}                a feature list without steps

#ifndef TENSORWIRE_IO_DATASET_JSON_FEATURE_H_
#define TENSORWIRE_IO_DATASET_JSON_FEATURE_H_

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "core/base/errors.h"
#include "core/base/string_building.h"
#include "io/json/cursor.h"
#include "tensorwire/dtype.h"
#include "tensorwire/status.h"

namespace tensorwire::internal {

struct SpelledKind {
  std::string_view key;
  DType dtype;
};
inline constexpr auto kSpelledKinds =
    std::to_array<SpelledKind>({{"bytes_list", DType::kString},
                                {"float_list", DType::kFloat32},
                                {"int64_list", DType::kInt64}});
inline constexpr std::string_view kNoStepsKey = "feature_list";

// A token, or a whole object.
struct FeatureItem {
  enum class Kind : uint8_t {
    kElement,
    kListStart,
    kListEnd,
    kSpelledList,
    kNoSteps
  };

  absl::Status Read(JsonCursor& cursor);

  Kind kind = Kind::kListEnd;
  JsonToken token = {};    // Of an element.
  bool is_base64 = false;  // The token is then a string of the decoded bytes.
  DType spelled = DType::kInvalid;  // Of a spelled list. kInvalid is no kind.

 private:
  absl::Status ReadObject(JsonCursor& cursor);

  std::string decoded_;
};

enum class FeatureForm : uint8_t {
  kEitherForm,  // "[]"
  kFeature,
  kFeatureList,
};

inline absl::Status MixesFeatureForms() {
  return Invalid("it has both values and lists of them");
}

// Reads the list that has `item` first.
template <typename Visitor>
absl::Status WalkElements(JsonCursor& cursor, FeatureItem& item, bool is_step,
                          Visitor& visitor) {
  using enum FeatureItem::Kind;
  int64_t count = 0;
  for (; item.kind == kElement; ++count) {
    TW_RETURN_IF_ERROR(visitor.OnElement(item));
    TW_RETURN_IF_ERROR(item.Read(cursor));
  }
  if (item.kind == kListEnd) return visitor.OnList(count, std::nullopt);
  return is_step ? Invalid(
                       "an Example holds lists, and lists of lists, but "
                       "nothing deeper")
                 : MixesFeatureForms();
}

// Calls `visitor.OnElement(item)` for each value, and then
// `visitor.OnList(count, spelled kind if any)` for the feature or for each
// step. For "[]" it calls neither.
template <typename Visitor>
absl::StatusOr<FeatureForm> WalkFeature(JsonCursor& cursor, FeatureItem& item,
                                        Visitor& visitor) {
  using enum FeatureItem::Kind;
  TW_RETURN_IF_ERROR(item.Read(cursor));
  if (item.kind == kNoSteps) return FeatureForm::kFeatureList;
  if (item.kind == kSpelledList) {
    TW_RETURN_IF_ERROR(visitor.OnList(0, item.spelled));
    return FeatureForm::kFeature;
  }
  if (item.kind == kElement) {
    TW_RETURN_IF_ERROR(visitor.OnElement(item));
    TW_RETURN_IF_ERROR(visitor.OnList(1, std::nullopt));
    return FeatureForm::kFeature;
  }
  TW_RETURN_IF_ERROR(item.Read(cursor));
  if (item.kind == kListEnd) return FeatureForm::kEitherForm;
  if (item.kind == kElement) {
    TW_RETURN_IF_ERROR(WalkElements(cursor, item, /*is_step=*/false, visitor));
    return FeatureForm::kFeature;
  }
  while (item.kind != kListEnd) {
    if (item.kind == kSpelledList) {
      TW_RETURN_IF_ERROR(visitor.OnList(0, item.spelled));
    } else if (item.kind == kListStart) {
      TW_RETURN_IF_ERROR(item.Read(cursor));
      TW_RETURN_IF_ERROR(WalkElements(cursor, item, /*is_step=*/true, visitor));
    } else {
      return MixesFeatureForms();
    }
    TW_RETURN_IF_ERROR(item.Read(cursor));
  }
  return FeatureForm::kFeatureList;
}

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_IO_DATASET_JSON_FEATURE_H_
