// Writes what the library builds, and the command cannot, for TensorFlow to
// check. Usage: interop_driver FOLDER

#include <iostream>

#include "tensorwire/cast.h"
#include "tensorwire/document.h"
#include "tensorwire/example.h"
#include "tensorwire/scan.h"
#include "tensorwire/testing/generators.h"

namespace tensorwire {
namespace {

using testing::Literal;

template <typename Spec>
absl::Status SaveSpec(const Spec& native, const std::string& path) {
  TW_ASSIGN_OR_RETURN(const TypeSpec spec, TypeSpec::Make(native));
  return WriteDocument(
      Message::Of(std::make_shared<v1::TypeSpecProto>(spec.proto())), path);
}

absl::Status SaveValue(const absl::StatusOr<Value>& value,
                       const std::string& path) {
  TW_RETURN_IF_ERROR(value.status());
  return WriteDocument({.entries = {Entry::Of("value", *value)}}, path);
}

absl::Status SaveSpecs(const std::string& folder) {
  const v1::StructuredValue floats =
      ToStructuredValue(TensorSpec{DType::kFloat32, {kUnknownDim}});
  const v1::StructuredValue bools =
      ToStructuredValue(TensorSpec{DType::kBool, {kUnknownDim}});
  TW_RETURN_IF_ERROR(SaveSpec(SparseSpec{DType::kString, {kUnknownDim, 7}},
                              folder + "/sparse.spec.pb"));
  TW_RETURN_IF_ERROR(SaveSpec(
      RaggedSpec{DType::kFloat16, {2, kUnknownDim, 4, 3}, 2, DType::kInt32},
      folder + "/ragged.spec.pb"));
  TW_RETURN_IF_ERROR(
      SaveSpec(IndexedSlicesSpec{DType::kFloat64, {kUnknownDim, 3}},
               folder + "/slices.spec.pb"));
  TW_RETURN_IF_ERROR(
      SaveSpec(RowPartitionSpec{.nrows = 3, .dtype = DType::kInt32},
               folder + "/partition.spec.pb"));
  TW_RETURN_IF_ERROR(
      SaveSpec(OptionalSpec{floats}, folder + "/optional.spec.pb"));
  return SaveSpec(
      ExtensionSpec{"demo.Masked", {{"values", floats}, {"mask", bools}}},
      folder + "/masked.spec.pb");
}

absl::Status SaveComposites(const std::string& folder) {
  TW_RETURN_IF_ERROR(SaveValue(
      Composite::IndexedSlices(Literal<float>({2, 2}, {1, 2, 3, 4}),
                               Literal({2}, {4, 0}), Literal({2}, {5, 2})),
      folder + "/slices.pb"));
  TW_ASSIGN_OR_RETURN(const TypeSpec rows,
                      TypeSpec::Make(RowPartitionSpec{.nrows = 2}));
  TW_RETURN_IF_ERROR(
      SaveValue(Composite::Make(rows, {Literal<int64_t>({3}, {0, 1, 4})}),
                folder + "/partition.pb"));
  TW_ASSIGN_OR_RETURN(
      const Composite words,
      Composite::Ragged(Literal<std::string_view>({3}, {"a", "b", "c"}),
                        {Literal({3}, {0, 1, 3})}));
  TW_ASSIGN_OR_RETURN(
      const Composite scores,
      Composite::Extension("demo.Masked", {{"values", Literal<float>({1}, {2})},
                                           {"mask", Literal({1}, {true})}}));
  return SaveValue(Composite::Extension("demo.Document",
                                        {{"words", words}, {"scores", scores}}),
                   folder + "/document.pb");
}

// state = 3 * state + x, over the x of one chunk in the direction of the walk.
absl::StatusOr<Value> Recur(const Tensor& xs, int64_t chunk) {
  const auto step =
      [chunk](
          std::span<const Tensor> in) -> absl::StatusOr<std::vector<Tensor>> {
    TW_ASSIGN_OR_RETURN(Buffer out,
                        Buffer::Zeros(DType::kInt64, in[0].shape().dims()));
    TW_ASSIGN_OR_RETURN(const std::span<int64_t> states,
                        out.view().As<int64_t>());
    TW_ASSIGN_OR_RETURN(int64_t state, in[1].view().At<int64_t>({}));
    for (int64_t i = 0; i < std::ssize(states); ++i) {
      const int64_t at = chunk > 0 ? i : std::ssize(states) - 1 - i;
      TW_ASSIGN_OR_RETURN(const int64_t x, in[0].view().At<int64_t>({at}));
      states[at] = state = 3 * state + x;
    }
    TW_ASSIGN_OR_RETURN(const Tensor frozen, std::move(out).Freeze());
    return std::vector{frozen, Literal({}, {state})};
  };
  const ScanPlan plan = {{{InputMapping::Kind::kScan, 0, 0, chunk},
                          {InputMapping::Kind::kState, 1}},
                         {{.full_slot = 0, .chunk = chunk}, {.state = true}}};
  TW_ASSIGN_OR_RETURN(
      const auto outputs,
      RunScan(plan, std::vector{xs, Literal<int64_t>({}, {1})}, step));
  return outputs[0];
}

// Random values of each dtype, and what each other dtype makes of them.
absl::Status SaveCasts(const std::string& folder) {
  const auto in_tf_cast = [](const DTypeInfo& info) {
    return !info.numpy_code.empty() || info.dtype == DType::kBFloat16;
  };
  for (const DTypeInfo& from : AllDTypes()) {
    if (!in_tf_cast(from)) continue;
    const Tensor extreme =
        testing::Generator(1).NextTensor({from.dtype, {500}});
    const Tensor mild = testing::Generator(1, {.extreme_values = false})
                            .NextTensor({from.dtype, {500}});
    for (const auto& [name, values] :
         {std::pair("extreme", extreme), {"mild", mild}}) {
      for (const DTypeInfo& to : AllDTypes()) {
        if (!in_tf_cast(to)) continue;
        TW_ASSIGN_OR_RETURN(Buffer out, Buffer::Zeros(to.dtype, {500}));
        TW_RETURN_IF_ERROR(
            CastInto(values, out.view(), {CastPolicy::kTensorFlow}));
        TW_RETURN_IF_ERROR(SaveValue(Tensor::Borrow(out.view()),
                                     folder + "/cast-" + name + "-" +
                                         ToString(from.dtype) + "-" +
                                         ToString(to.dtype) + ".pb"));
      }
    }
  }
  return absl::OkStatus();
}

// The same spec is in test_examples.py.
absl::Status SaveExamples(const std::string& folder) {
  using enum DType;
  const ExampleSpec spec = {
      {{"box", FeatureSpec::Fixed(kFloat32, {2, 2})},
       {"label", FeatureSpec::Fixed(kInt64, {}, Literal<int64_t>({}, {-1}))},
       {"name", FeatureSpec::Fixed(kString, {2}, Literal({2}, {"a", "b"}))},
       {"ids", FeatureSpec::Ragged(kInt64)},
       {"words", FeatureSpec::Variable(kString)}},
      {{"frames", FeatureSpec::Fixed(kFloat32, {3})},
       {"tags", FeatureSpec::Ragged(kString)},
       {"clicks", FeatureSpec::Variable(kInt64)}}};
  for (int seed = 0; seed < 4; ++seed) {
    const std::string stem = folder + "/examples-" + std::to_string(seed);
    const Tensor records =
        testing::Generator(seed).NextExamples(spec, 1 + 60 * seed);
    TW_RETURN_IF_ERROR(SaveValue(records, stem + ".pb"));
    TW_ASSIGN_OR_RETURN(const NamedValues columns,
                        ParseExamples(records, {spec}));
    for (const auto& [name, column] : columns) {
      TW_RETURN_IF_ERROR(SaveValue(column, stem + "-" + name + ".pb"));
    }
  }
  return absl::OkStatus();
}

absl::Status SaveAll(const std::string& folder) {
  TW_RETURN_IF_ERROR(SaveExamples(folder));
  TW_RETURN_IF_ERROR(SaveSpecs(folder));
  TW_RETURN_IF_ERROR(SaveCasts(folder));
  TW_RETURN_IF_ERROR(SaveComposites(folder));
  const Tensor xs = testing::Generator(1, {.extreme_values = false})
                        .NextTensor({DType::kInt64, {23}});
  TW_RETURN_IF_ERROR(SaveValue(xs, folder + "/xs.npy"));
  for (const int chunk : {1, 5, -1, -5}) {
    TW_RETURN_IF_ERROR(SaveValue(
        Recur(xs, chunk), folder + "/scan" + std::to_string(chunk) + ".npy"));
  }
  return absl::OkStatus();
}

}  // namespace
}  // namespace tensorwire

int main(int argc, char** argv) {
  const absl::Status status =
      argc == 2 ? tensorwire::SaveAll(argv[1])
                : absl::InvalidArgumentError("usage: interop_driver FOLDER");
  if (!status.ok()) std::cerr << status.message() << "\n";
  return status.ok() ? 0 : 1;
}
