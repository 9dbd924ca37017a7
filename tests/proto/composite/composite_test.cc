#include "test_helpers.h"

namespace tensorwire::testing {
namespace {

Composite GoldenNested() {
  const Composite words = Must(Composite::Ragged(
      Literal<std::string_view>({3}, {"a", "b", "c"}), {Int64s({0, 1, 3})}));
  const Composite scores = Must(Composite::Extension(
      "demo.Masked", {{"values", Literal<float>({2}, {0.5, 2})},
                      {"mask", Literal({2}, {true, false})}}));
  return Must(Composite::Extension("demo.Document",
                                   {{"words", words}, {"scores", scores}}));
}

TEST(CompositeTest, WritesAndReadsEveryFormOfTensorFlow) {
  using enum CompositeForm;
  const Composite slices = Must(
      Composite::IndexedSlices(Literal<float>({2, 3}, {1, 1, 1, 1, 1, 1}),
                               Literal({2}, {0, 4}), Literal({2}, {5, 3})));
  const std::vector<std::tuple<std::string, Composite, CompositeForm>> cases = {
      {"ragged", GoldenRagged(), kVariant},
      {"sparse", GoldenSparse(), kVariant},
      {"slices", slices, kVariant},
      {"nested", GoldenNested(), kVariant},
      {"ragged_whole", GoldenRagged(), kRaggedVariant},
      {"ragged_rows", GoldenRagged(), kRaggedRows},
      {"sparse_strings", GoldenSparse(), kSparseStrings},
      {"sparse_variants", GoldenSparse(), kSparseVariants}};
  for (const auto& [name, composite, form] : cases) {
    const std::string golden = Golden("composites/" + name + ".pb");
    EXPECT_EQ(Must(Encode(Must(SerializeComposite(composite, form)))), golden)
        << name;
    EXPECT_THAT(DeserializeComposite(Must(Decode(golden))), TensorEq(composite))
        << name;
  }
  EXPECT_ERROR(SerializeComposite(GoldenSparse(), kRaggedRows),
               kInvalidArgument, "not a RAGGED_TENSOR_SPEC");
  EXPECT_ERROR(DeserializeComposite(Int64s({1})), kInvalidArgument,
               "is not a CompositeTensorVariant");
}

TEST(CompositeTest, GivesItsPartsByRole) {
  const SparseParts sparse = Must(GoldenSparse().AsSparse());
  EXPECT_THAT(sparse.values, TensorEq(Literal<float>({2}, {1.5, -2})));
  EXPECT_THAT(sparse.dense_shape, TensorEq(Int64s({3, 4})));
  const RaggedParts ragged = Must(GoldenRagged().AsRagged());
  EXPECT_THAT(ragged.values, TensorEq(Literal({3}, {1, 2, 3})));
  EXPECT_EQ(ragged.row_splits.size(), 2U);
  EXPECT_ERROR(GoldenRagged().AsIndexedSlices(), kInvalidArgument,
               "INDEXED_SLICES");
}

TEST(CompositeTest, AToleranceCoversValuesByRoleAndNotByName) {
  const auto scored = [](float score) {
    return Must(Composite::Extension(
        "demo.Scored", {{"indices", Literal<float>({1}, {score})}}));
  };
  EXPECT_THAT(scored(1), TensorNear(scored(1.25), {.absolute = 0.5}));
  const auto nested = [](int64_t split) {
    return Must(Composite::Extension(
        "demo.Rows",
        {{"rows",
          Must(Composite::Ragged(Int64s({7, 8}), {Int64s({0, split, 2})}))}}));
  };
  EXPECT_THAT(nested(0), Not(TensorNear(nested(1), {.absolute = 5})));
}

TEST(CompositeTest, RandomValuesSurvive) {
  Generator random(8, {.max_rank = 3, .max_dim = 3});
  for (int trial = 0; trial < 60; ++trial) {
    const Composite composite = random.NextComposite();
    ASSERT_THAT(composite, SurvivesRoundTrip());
    ASSERT_THAT(Unflatten(composite.spec(), Flatten(composite)),
                TensorEq(composite));
  }
}

TEST(CompositeTest, ValidationNamesTheComponentAndPosition) {
  const Tensor three = Literal({3}, {1, 2, 3});
  EXPECT_ERROR(Composite::Ragged(three, {Int64s({0, 2, 1, 3})}),
               kInvalidArgument, "row_splits_0[2] is 1");
  EXPECT_ERROR(Composite::Ragged(three, {Int64s({1, 3})}), kInvalidArgument,
               "row_splits_0 must start with 0");
  EXPECT_ERROR(Composite::Ragged(three, {Int64s({0, 1}), Int64s({0, 2})}),
               kInvalidArgument, "row_splits_1[1] is 2");
  EXPECT_ERROR(Composite::Ragged(three, {Int64s({0, 1}), Literal({2}, {0, 3})}),
               kInvalidArgument, "row_splits_1 is int32[2]");
  EXPECT_ERROR(Composite::Ragged(three, {Literal<float>({2}, {0, 3})}),
               kInvalidArgument, "int32 or int64");
  EXPECT_ERROR(
      Composite::Make(Must(TypeSpec::Make(RaggedSpec{DType::kInt32, {2, 2}})),
                      {three, Int64s({0, 2, 3})}),
      kInvalidArgument, "row 1 a length of 1");
  EXPECT_ERROR(
      Composite::Sparse(Literal<int64_t>({3, 1}, {0, 4, 1}), three, {4}),
      kInvalidArgument, "indices[1, 0] is 4");
  EXPECT_ERROR(Composite::Sparse(Literal<int64_t>({2, 1}, {0, 1}), three, {4}),
               kInvalidArgument, "need [3, 1]");
  EXPECT_ERROR(Composite::IndexedSlices(three, Int64s({0, 1, 5}), Int64s({5})),
               kInvalidArgument, "indices[2] is 5");
  EXPECT_ERROR(Composite::IndexedSlices(three, Int64s({0})), kInvalidArgument,
               "values is int32[3], but must be int32[1]");
  std::vector<Tensor> parts = GoldenNested().components();
  parts[1] = Int64s({0, 1, 2});
  EXPECT_ERROR(Composite::Make(GoldenNested().spec(), parts), kInvalidArgument,
               "field 'words': row_splits_0[2]");
  EXPECT_ERROR(Composite::Make(GoldenNested().spec(), {}), kInvalidArgument,
               "4 components");
}

TEST(CompositeTest, FindsFieldsByDTypeAndShapeNotByPosition) {
  EXPECT_THAT(GoldenNested().Field("scores.mask"),
              TensorEq(Literal({2}, {true, false})));
  EXPECT_ERROR(GoldenNested().Field("score"), kNotFound, "'words', 'scores'");
  const Composite masked =
      std::get<Composite>(Must(GoldenNested().Field("scores")));
  const Composite swapped = Must(Composite::Make(
      masked.spec(), {masked.components()[1], masked.components()[0]}));
  EXPECT_THAT(swapped.Field("values"), TensorEq(Literal<float>({2}, {0.5, 2})));
}

// As a value that TensorFlow sent: nothing says how it was flattened.
Composite Received(const std::vector<std::pair<std::string, Value>>& fields) {
  const Composite made = Must(Composite::Extension("demo.Fields", fields));
  return Must(Composite::Make(made.spec(), made.components()));
}

TEST(CompositeTest, RefusesAFieldThatCouldBeAnother) {
  const Composite received = Received({{"low", Int64s({1})},
                                       {"high", Int64s({9})},
                                       {"on", Literal({}, {true})}});
  EXPECT_ERROR(received.Field("low"), kInvalidArgument, "cannot tell");
  EXPECT_THAT(received.Field("on"), TensorEq(Literal({}, {true})));
}

TEST(CompositeTest, KnowsTheFieldsThatItWasMadeFrom) {
  const Composite range = Must(Composite::Extension(
      "demo.Range", {{"low", Int64s({1})}, {"high", Int64s({9})}}));
  EXPECT_THAT(
      Must(Composite::Extension("demo.Outer", {{"r", range}})).Field("r.high"),
      TensorEq(Int64s({9})));
}

TEST(CompositeTest, AFieldKeepsItsComponentsTogether) {
  // `ids` fits the splits too, but those must follow the ragged values.
  const Composite rows =
      Must(Composite::Ragged(Literal<float>({1}, {5}), {Int64s({0, 1})}));
  const Composite received =
      Received({{"ids", Int64s({7, 8})}, {"rows", rows}});
  const Composite swapped = Must(Composite::Make(
      received.spec(),
      {rows.components()[0], rows.components()[1], Int64s({7, 8})}));
  for (const Composite& composite : {received, swapped}) {
    EXPECT_THAT(composite.Field("ids"), TensorEq(Int64s({7, 8})));
    EXPECT_THAT(composite.Field("rows"), TensorEq(rows));
  }
}

TEST(CompositeTest, GoesToAndFromDense) {
  const Tensor dense =
      Literal<float>({3, 4}, {0, 1.5, 0, 0, 0, 0, 0, 0, -2, 0, 0, 0});
  EXPECT_THAT(GoldenSparse().ToDense(), TensorEq(dense));
  EXPECT_THAT(Composite::SparseFromDense(dense), TensorEq(GoldenSparse()));
  const DenseOptions nines = {Literal({}, {9})};
  const Tensor padded =
      Literal({3, 2, 2}, {1, 2, 9, 9, 9, 9, 9, 9, 3, 9, 9, 9});
  EXPECT_THAT(GoldenRagged().ToDense(nines), TensorEq(padded));
  EXPECT_THAT(Must(Composite::RaggedFromDense(padded, 2, nines)).components(),
              ElementsAre(TensorEq(Literal({3}, {1, 2, 3})),
                          TensorEq(Int64s({0, 2, 4, 6})),
                          TensorEq(Int64s({0, 2, 2, 2, 2, 3, 3}))));
  EXPECT_THAT(Must(Composite::RaggedFromDense(padded)).ToDense(),
              TensorEq(padded));
  const Tensor twice = Literal<int64_t>({2, 1}, {1, 1});
  EXPECT_ERROR(Must(Composite::Sparse(twice, Int64s({1, 2}), {2})).ToDense(),
               kInvalidArgument, "indices[1] repeats [1]");
  EXPECT_THAT(
      Must(Composite::Sparse(twice, Int64s({1, 2}), {1 << 30})).ToDense(),
      IsOverLimit("max_fill_bytes"));
  EXPECT_ERROR(GoldenSparse().ToDense(nines), kInvalidArgument,
               "scalar of float32");
}

TEST(CompositeTest, ARaggedRankOfZeroComesBackFromEitherVariant) {
  const Composite flat = Must(
      Composite::Make(Must(TypeSpec::Make(RaggedSpec{DType::kInt64, {2}, 0})),
                      {Int64s({1, 2})}));
  for (const CompositeForm form :
       {CompositeForm::kVariant, CompositeForm::kRaggedVariant}) {
    EXPECT_THAT(DeserializeComposite(Must(SerializeComposite(flat, form))),
                TensorEq(flat));
  }
}

}  // namespace
}  // namespace tensorwire::testing
