#include "core/base/errors.h"
#include "core/base/unicode.h"
#include "tensorwire/example_calls.h"

namespace tensorwire {
namespace {

// Null if there is none.
absl::StatusOr<const TensorView*> FindResult(const NamedTensors& outputs,
                                             const std::string& name,
                                             const TensorSpec& spec) {
  const auto found = outputs.find(name);
  if (found == outputs.end()) return nullptr;
  if (spec.IsCompatibleWith(found->second.spec())) return &found->second.view();
  return internal::Invalid("output ", internal::Quote(name), " is ",
                           found->second.spec(), ", but must be ", spec);
}

}  // namespace

absl::StatusOr<v1::ClassificationResult> ToClassificationResult(
    const NamedTensors& outputs) {
  const PartialShape matrix = {kUnknownDim, kUnknownDim};
  TW_ASSIGN_OR_RETURN(const TensorView* scores,
                      FindResult(outputs, "scores", {DType::kFloat32, matrix}));
  TW_ASSIGN_OR_RETURN(
      const TensorView* classes,
      FindResult(outputs, "classes",
                 {DType::kString,
                  scores != nullptr ? PartialShape(scores->shape()) : matrix}));
  if (scores == nullptr && classes == nullptr)
    return internal::Invalid("Classify needs the output 'scores' or 'classes'");
  const Shape& shape = (scores != nullptr ? scores : classes)->shape();
  v1::ClassificationResult result;
  for (int64_t row = 0; row < shape.dim(0); ++row) {
    v1::Classifications& all = *result.add_classifications();
    for (int64_t column = 0; column < shape.dim(1); ++column) {
      v1::Class& one = *all.add_classes();
      if (scores != nullptr) one.set_score(*scores->At<float>({row, column}));
      if (classes != nullptr)
        one.set_label(
            std::string(*classes->At<std::string_view>({row, column})));
      if (!internal::IsUtf8(one.label()))
        return internal::Invalid("the class ", internal::Quote(one.label()),
                                 " is not UTF-8");
    }
  }
  return result;
}

absl::StatusOr<v1::RegressionResult> ToRegressionResult(
    const NamedTensors& outputs) {
  auto found =
      FindResult(outputs, "outputs", {DType::kFloat32, {kUnknownDim, 1}});
  if (!found.ok())
    found = FindResult(outputs, "outputs", {DType::kFloat32, {kUnknownDim}});
  TW_ASSIGN_OR_RETURN(const TensorView* given, found);
  if (given == nullptr)
    return internal::Invalid("Regress needs the output 'outputs'");
  TW_ASSIGN_OR_RETURN(const TensorView values,
                      given->Reshape({given->num_elements()}));
  v1::RegressionResult result;
  for (int64_t row = 0; row < values.num_elements(); ++row)
    result.add_regressions()->set_value(*values.At<float>({row}));
  return result;
}

absl::StatusOr<NamedTensors> FromProto(const v1::ClassificationResult& result) {
  const int64_t rows = result.classifications_size();
  const int64_t width =
      rows == 0 ? 0 : result.classifications(0).classes_size();
  std::vector<float> scores;
  std::vector<std::string_view> classes;
  for (const v1::Classifications& row : result.classifications()) {
    if (row.classes_size() != width)
      return internal::Invalid(
          "the Examples have different numbers of classes");
    for (const v1::Class& one : row.classes()) {
      scores.push_back(one.score());
      classes.emplace_back(one.label());
    }
  }
  NamedTensors outputs;
  TW_ASSIGN_OR_RETURN(outputs["scores"], Tensor::CopyOf(scores, {rows, width}));
  TW_ASSIGN_OR_RETURN(outputs["classes"],
                      Tensor::CopyOf(classes, {rows, width}));
  return outputs;
}

absl::StatusOr<NamedTensors> FromProto(const v1::RegressionResult& result) {
  std::vector<float> values;
  for (const v1::Regression& one : result.regressions())
    values.push_back(one.value());
  NamedTensors outputs;
  TW_ASSIGN_OR_RETURN(outputs["outputs"],
                      Tensor::CopyOf(values, {std::ssize(values)}));
  return outputs;
}

}  // namespace tensorwire
