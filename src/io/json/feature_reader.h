#ifndef TENSORWIRE_IO_JSON_FEATURE_READER_H_
#define TENSORWIRE_IO_JSON_FEATURE_READER_H_

// JSON objects as Examples: a value or a list is a feature, and a list of lists
// is a feature list.

#include <functional>
#include <map>
#include <string>

#include "proto/example/owned_example.h"
#include "io/json/element_reader.h"
#include "tensorwire/feature.h"

namespace tensorwire::internal {

// JSON has no types, so every object is first surveyed, and then read.
class FeatureReader {
 public:
  // `given` may be null. It overrules the dtypes that the survey finds.
  // A key that `wants` turns down may hold anything, and has no kind.
  FeatureReader(const ExampleSpec* given, const Limits& limits,
                std::function<bool(const std::string&)> wants = nullptr);

  // Each takes one object from the cursor.
  absl::Status Survey(JsonCursor& cursor);
  absl::StatusOr<std::string> Read(JsonCursor& cursor);

 private:
  struct Column {
    // One float makes a column float. So does "NaN" among numbers.
    DType dtype() const;

    DType given = DType::kInvalid;
    bool has_integer = false;
    bool has_float = false;
    bool has_text = false;
    bool has_float_word = false;
    int depth = 0;  // 1 for a feature, and 2 for a list of them. 0 until a
                    // value shows it.
  };

  template <typename Visit>
  absl::Status ForEachMember(JsonCursor& cursor, Visit visit);
  absl::Status SurveyValue(JsonCursor& cursor, int depth, Column& column);
  absl::Status ReadElement(JsonCursor& cursor, OwnedFeature& feature);
  absl::Status ReadFeature(JsonCursor& cursor, OwnedFeature& feature);

  std::map<std::string, Column, std::less<>> columns_;
  Limits limits_;
  std::function<bool(const std::string&)> wants_;
  int64_t key_bytes_ = 0;
  ElementReader floats_{DType::kFloat32, /*guessed=*/false};
  ElementReader integers_{DType::kInt64, /*guessed=*/false};
};

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_IO_JSON_FEATURE_READER_H_
