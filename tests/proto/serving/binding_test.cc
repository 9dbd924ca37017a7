#include "proto/serving/serving_rules.h"
#include "tensorwire/serving.h"
#include "test_helpers.h"

namespace tensorwire::testing {
namespace {

TEST(BindingTest, FlattensToTheRightKeysAndBack) {
  const Signature signature = DefaultSignature("structured");
  Generator random(9);
  for (int trial = 0; trial < 20; ++trial) {
    const NamedValues values = random.NextInputs(signature);
    const NamedTensors flat = Must(BindInputs(signature, values));
    ASSERT_THAT(flat.at("x_2"), TensorEq(Flatten(values.at("x"))[1]));
    ASSERT_EQ(flat.at("x_2").shape().dim(0), flat.at("x_1").shape().dim(0) + 1);
    const NamedValues back = Must(AssembleInputs(signature, flat));
    for (const auto& [name, value] : values) {
      ASSERT_THAT(back.at(name), TensorEq(value));
    }
  }
  EXPECT_EQ(Must(FindInput(signature, "feats_2"))->name, "feats.ids");
  Signature clashing = signature;
  clashing.inputs[0].name = "pair";
  EXPECT_ERROR(FindInput(clashing, "pair"), kInvalidArgument, "ambiguous");
  EXPECT_EQ(Must(BindInputs(DefaultSignature("with_default"),
                            {{"x", Counting(DType::kFloat32)}}))
                .size(),
            1);
  EXPECT_ERROR(BindInputs(DefaultSignature("v1"), {{"sparse", GoldenSparse()}}),
               kInvalidArgument, "cannot feed");
}

TEST(BindingTest, ReportsEveryMismatchAtOnce) {
  const Signatures signatures = LoadSignatures("structured");
  const Signature& signature = signatures.begin()->second;
  NamedValues values = Generator(10).NextInputs(signature);
  PredictRequest request = {.inputs = Must(BindInputs(signature, values)),
                            .output_filter = {"total", "total", "nope"}};
  values.erase("x");
  values.insert_or_assign("x_1", Literal({1}, {1}));
  values.insert_or_assign("pair.0", Counting(DType::kFloat32));
  values.emplace("stray", Tensor());
  values.emplace("pair_1", Int64s({}));
  EXPECT_THAT(
      ErrorOf(BindInputs(signature, values)),
      AllOf(HasSubstr("input 'x' (keys 'x', 'x_2') is missing"),
            HasSubstr("it is int32[1], but must be int64[?]"),
            HasSubstr("it is float32[2, 3], but must be float32[?]"),
            HasSubstr("unknown input 'stray'"), HasSubstr("given twice")));
  request.inputs["x_2"] = Int64s({0, 1000});
  request.inputs["stray"] = Tensor();
  request.inputs.erase("feats_1");
  EXPECT_THAT(
      ErrorOf(CheckRequest(signatures, request)),
      AllOf(HasSubstr("row_splits_0[1] is 1000"),
            HasSubstr("key 'feats_1' is missing"),
            HasSubstr("unknown input key 'stray'"), HasSubstr("'total' twice"),
            HasSubstr("unknown output 'nope'")));
}

TEST(BindingTest, PutsOutputsBackTogether) {
  const Signature signature = DefaultSignature("v1");
  const Composite ragged = Must(Composite::Ragged(
      Literal<std::string_view>({1}, {"a"}), {Int64s({0, 1})}));
  for (const NamedTensors& outputs :
       {NamedTensors{{"ragged", Must(SerializeComposite(ragged))}},
        NamedTensors{{"ragged/flat_values:0", ragged.components()[0]},
                     {"ragged/row_splits_0:0", ragged.components()[1]}}}) {
    EXPECT_THAT(Must(AssembleOutputs(signature, outputs)).at("ragged"),
                TensorEq(ragged));
  }
  EXPECT_THAT(
      ErrorOf(AssembleOutputs(signature,
                              {{"dense", Int64s({})}, {"extra", Tensor()}})),
      AllOf(HasSubstr("output 'dense'"), HasSubstr("unknown output 'extra'")));
}

TEST(BindingTest, ALimitKeepsItsCode) {
  const NamedTensors outputs = {
      {"ragged", Must(SerializeComposite(GoldenRagged()))}};
  EXPECT_TRUE(
      absl::IsResourceExhausted(AssembleOutputs(DefaultSignature("v1"), outputs,
                                                {.limits = {.max_depth = 1}})
                                    .status()));
}

TEST(BindingTest, WarnsOfSparseIndicesOutOfOrder) {
  const Signatures signatures = LoadSignatures("structured");
  const Signature& signature = signatures.at("serving_default");
  const auto warnings_for = [&](const Tensor& indices) {
    NamedValues values = Generator(1).NextInputs(signature);
    values.insert_or_assign(
        "feats.ids",
        Must(Composite::Sparse(indices, Literal({2}, {1, 2}), {2, 10})));
    return internal::FindUnorderedInputs(
        signature, {{"m"}, Must(BindInputs(signature, values))});
  };
  const auto has_warning = ::testing::Contains(HasSubstr("indices[1]"));
  EXPECT_THAT(warnings_for(Literal<int64_t>({2, 2}, {1, 0, 0, 2})),
              has_warning);
  EXPECT_THAT(warnings_for(Literal<int64_t>({2, 2}, {0, 2, 1, 0})),
              Not(has_warning));
}

}  // namespace
}  // namespace tensorwire::testing
