#ifndef TENSORWIRE_FEATURE_H_
#define TENSORWIRE_FEATURE_H_

// What to read from tf.train.Examples, in the terms of tf.io.parse_example.
// Plain values that are safe to read from many threads.

#include <map>
#include <optional>
#include <string>
#include <utility>

#include "tensorwire/dtype.h"
#include "tensorwire/shape.h"
#include "tensorwire/tensor.h"

namespace tensorwire {

struct FeatureSpec {
  enum class Kind {
    kFixed,     // FixedLenFeature: a dense column.
    kVariable,  // VarLenFeature: a sparse one.
    kRagged,    // RaggedFeature.
  };

  static FeatureSpec Fixed(DType dtype, PartialShape shape = {},
                           std::optional<Tensor> default_value = {}) {
    return {Kind::kFixed, dtype, std::move(shape), std::move(default_value)};
  }
  static FeatureSpec Variable(DType dtype) { return {Kind::kVariable, dtype}; }
  static FeatureSpec Ragged(DType dtype) { return {Kind::kRagged, dtype}; }

  Kind kind = Kind::kRagged;
  DType dtype = DType::kFloat32;  // Or int64, or string.
  // For kFixed: the shape in one record, or in one step of a feature list. With
  // an unknown first dim, as in FixedLenSequenceFeature, records are padded.
  PartialShape shape = {};
  // For kFixed: what a record without the feature gets. Where records or steps
  // are padded it is the scalar padding, and allows a feature list to be
  // absent.
  std::optional<Tensor> default_value = {};
};

struct ExampleSpec {
  std::map<std::string, FeatureSpec> features =
      {};  // Or a SequenceExample's context.
  std::map<std::string, FeatureSpec> feature_lists = {};
};

// "float32[4], default {0, 0, 0, 0}", or "ragged int64".
std::string ToString(const FeatureSpec& spec);

}  // namespace tensorwire

#endif  // TENSORWIRE_FEATURE_H_
