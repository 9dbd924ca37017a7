// JSON has no types, so all the objects are surveyed before any is read.

#ifndef TENSORWIRE_IO_DATASET_FEATURE_SURVEY_H_
#define TENSORWIRE_IO_DATASET_FEATURE_SURVEY_H_

#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "core/base/errors.h"
#include "core/base/string_building.h"
#include "io/dataset/json_feature.h"
#include "io/json/cursor.h"
#include "proto/example/census.h"
#include "tensorwire/feature.h"
#include "tensorwire/limits.h"
#include "tensorwire/status.h"

namespace tensorwire::internal {

// Whether float32 holds the number that is written as `text`, or prints back as
// it.
bool FitsFloat32(double real, std::string_view text);
// How many bits a float needs to hold an integer of this size.
int SignificantBits(uint64_t size);

class FeatureSurvey {
 public:
  struct Options {
    // Overrules what the survey finds of the features that it names.
    std::optional<ExampleSpec> spec = {};
    // Of every column with a float. If unset, it is float32 if that holds, or
    // prints back, each of the column's numbers, and otherwise float64.
    std::optional<DType> float_dtype = {};
    Limits limits = {};
    // A key that this turns down may hold any JSON. If unset, all are read.
    std::function<bool(const FeatureKey&)> wants = nullptr;
  };

  // What is known of one key. It is the visitor of WalkFeature.
  struct Feature {
    absl::Status OnElement(const FeatureItem& item);
    absl::Status OnList(int64_t count, std::optional<DType> spelled_kind);

    std::string name;
    bool is_wanted = true;
    FeatureForm form = FeatureForm::kEitherForm;
    DType given = DType::kInvalid;
    DType spelled = DType::kInvalid;
    bool has_integer = false;
    bool has_unsigned = false;
    bool has_float = false;
    bool has_float_word = false;
    bool has_text = false;
    bool fits_float32 = true;
    std::string beyond_float64 = {};  // An integer that float64 would round.
    int64_t lists = 0;                // In the object that is being surveyed.
    bool last_list_has_kind = true;
    int64_t bare_empties = 0;  // How often it was "[]".
    FeatureCensus census = {};
    // These two are about PlainColumns: whether one has a number that must be
    // rounded to float32 from its text, and whether one has nothing but "[]".
    bool float32_needs_text = false;
    bool had_only_empties = false;

    int64_t last_object = -1;
    size_t next = 0;  // The key that followed it, which predicts the next.
  };

  explicit FeatureSurvey(Options options) : options_(std::move(options)) {}

  // Takes one object from the cursor.
  absl::Status Add(JsonCursor& cursor);
  // Takes what was `seen` of each key in some more objects. False if Add would
  // fail for one of them, which it then still does.
  bool Merge(int64_t objects, std::span<const Feature* const> seen);
  // After the last object: settles each feature's dtype and form.
  absl::StatusOr<Census> Finish();

  // Calls `visit(id)` with the cursor at each value that is wanted and not
  // null.
  template <typename Visit>
  absl::Status ForEachMember(JsonCursor& cursor, Visit visit);

  const std::deque<Feature>& features() const { return features_; }
  // Null for a key that has not turned up.
  const Feature* Find(std::string_view name) const;
  static FeatureKey KeyOf(const Feature& feature);

 private:
  absl::StatusOr<size_t> IdOf(std::string_view name);
  absl::StatusOr<DType> DTypeOf(const Feature& feature) const;

  Options options_;
  std::deque<Feature> features_;
  absl::flat_hash_map<std::string_view, size_t> ids_;
  size_t last_id_ = 0;
  int64_t key_bytes_ = 0;
  int64_t objects_ = 0;
  FeatureItem item_;
};

template <typename Visit>
absl::Status FeatureSurvey::ForEachMember(JsonCursor& cursor, Visit visit) {
  if (cursor.Next().kind != JsonToken::Kind::kObjectStart) {
    TW_RETURN_IF_ERROR(cursor.status());
    return Invalid("expected an object of features");
  }
  for (++objects_; cursor.Peek().kind == JsonToken::Kind::kKey;) {
    TW_ASSIGN_OR_RETURN(const size_t id, IdOf(cursor.Next().text));
    Feature& feature = features_[id];
    absl::Status status;
    if (std::exchange(feature.last_object, objects_) == objects_) {
      status = Invalid("it is given twice");
    } else if (!feature.is_wanted ||
               cursor.Peek().kind == JsonToken::Kind::kNull) {
      status = cursor.Skip(cursor.Next());
    } else {
      status = visit(id);
    }
    TW_RETURN_IF_ERROR(cursor.status());
    if (!status.ok()) return Annotate(status, "feature " + Quote(feature.name));
  }
  cursor.Next();
  return cursor.status();
}

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_IO_DATASET_FEATURE_SURVEY_H_
