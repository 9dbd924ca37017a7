#include "absl/hash/hash.h"
#include "support.h"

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

TypeSpec GoldenSpec(const std::string& name) {
  v1::TypeSpecProto proto;
  Must(ParseMessage(Golden("specs/" + name), MessageFormat::kBinary, &proto));
  return Must(FromProto(proto));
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
               "not a RAGGED_TENSOR_SPEC");
  EXPECT_ERROR(DeserializeComposite(Int64s({1})),
               "is not a CompositeTensorVariant");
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
               "row_splits_0[2] is 1");
  EXPECT_ERROR(Composite::Ragged(three, {Int64s({1, 3})}),
               "row_splits_0 must start with 0");
  EXPECT_ERROR(Composite::Ragged(three, {Int64s({0, 1}), Int64s({0, 2})}),
               "row_splits_1[1] is 2");
  EXPECT_ERROR(Composite::Ragged(three, {Int64s({0, 1}), Literal({2}, {0, 3})}),
               "row_splits_1 is int32[2]");
  EXPECT_ERROR(Composite::Ragged(three, {Literal<float>({2}, {0, 3})}),
               "int32 or int64");
  EXPECT_ERROR(
      Composite::Make(Must(TypeSpec::Make(RaggedSpec{DType::kInt32, {2, 2}})),
                      {three, Int64s({0, 2, 3})}),
      "row 1 a length of 1");
  EXPECT_ERROR(
      Composite::Sparse(Literal<int64_t>({3, 1}, {0, 4, 1}), three, {4}),
      "indices[1, 0] is 4");
  EXPECT_ERROR(Composite::Sparse(Literal<int64_t>({2, 1}, {0, 1}), three, {4}),
               "need [3, 1]");
  EXPECT_ERROR(Composite::IndexedSlices(three, Int64s({0, 1, 5}), Int64s({5})),
               "indices[2] is 5");
  EXPECT_ERROR(Composite::IndexedSlices(three, Int64s({0})),
               "values is int32[3], but must be int32[1]");
  std::vector<Tensor> parts = GoldenNested().components();
  parts[1] = Int64s({0, 1, 2});
  EXPECT_ERROR(Composite::Make(GoldenNested().spec(), parts),
               "field 'words': row_splits_0[2]");
  EXPECT_ERROR(Composite::Make(GoldenNested().spec(), {}), "4 components");
}

TEST(CompositeTest, FindsFieldsByDTypeAndShapeNotByPosition) {
  EXPECT_THAT(GoldenNested().Field("scores.mask"),
              TensorEq(Literal({2}, {true, false})));
  EXPECT_ERROR(GoldenNested().Field("score"), "'words', 'scores'");
  const Composite masked =
      std::get<Composite>(Must(GoldenNested().Field("scores")));
  const Composite swapped = Must(Composite::Make(
      masked.spec(), {masked.components()[1], masked.components()[0]}));
  EXPECT_THAT(swapped.Field("values"), TensorEq(Literal<float>({2}, {0.5, 2})));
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
               "indices[1] repeats [1]");
  EXPECT_ERROR(
      Must(Composite::Sparse(twice, Int64s({1, 2}), {1 << 30})).ToDense(),
      "--max-fill-bytes");
  EXPECT_ERROR(GoldenSparse().ToDense(nines), "scalar of float32");
}

TEST(TypeSpecTest, BuildersEqualTensorFlowAndOtherClassesPassThrough) {
  EXPECT_EQ(Must(TypeSpec::Make(RowPartitionSpec{3, 6, 2}))
                .proto()
                .SerializeAsString(),
            Golden("specs/row_partition.pb"));
  EXPECT_EQ(
      Must(GoldenSpec("row_partition.pb").AsRowPartition()).uniform_row_length,
      2);
  const TensorSpec scalar = {DType::kFloat32, Shape()};
  v1::StructuredValue pair =
      Must(GoldenSpec("optional.pb").AsOptional()).element;
  EXPECT_EQ(Must(TypeSpec::Make(OptionalSpec{pair})),
            GoldenSpec("optional.pb"));
  EXPECT_EQ(
      ToString(Must(TypeSpec::Make(OptionalSpec{ToStructuredValue(scalar)}))),
      "OptionalSpec(float32[])");
  const TypeSpec dataset = GoldenSpec("dataset.pb");
  EXPECT_EQ(dataset.proto().SerializeAsString(), Golden("specs/dataset.pb"));
  EXPECT_EQ(ToString(dataset), "DatasetSpec(int64[], [])");
  EXPECT_ERROR(dataset.AsRagged(), "not a RAGGED_TENSOR_SPEC");
  const auto registered = FromText<v1::TypeSpecProto>(R"(
      type_spec_class: 40 type_state { tuple_value {
        values { dict_value { fields { key: "b" value { bool_value: true } } fields { key: "a" value { none_value {} } } } }
        values { named_tuple_value { name: "P" values { key: "x" value { float64_value: 0.5 } } } }
        values { list_value { values { string_value: "\n" } values { int64_value: -1 } } } } })");
  EXPECT_EQ(ToString(Must(FromProto(registered))),
            R"(TypeSpec<40>({a: None, b: True}, P(x: 0.5), ['\x0a', -1]))");
}

TEST(TypeSpecTest, MergesComparesAndHashesByMeaning) {
  const TypeSpec open = Must(TypeSpec::Make(
      RaggedSpec{DType::kInt32, PartialShape::UnknownRank(), 2}));
  const TypeSpec known = GoldenRagged().spec();
  EXPECT_EQ(Must(open.Merge(known)), known);
  EXPECT_NE(open, known);
  EXPECT_ERROR(known.Merge(Must(TypeSpec::Make(
                   RaggedSpec{DType::kInt32, PartialShape::UnknownRank(), 1}))),
               "incompatible");
  v1::TypeSpecProto terse = known.proto();
  terse.clear_type_spec_class_name();
  terse.clear_num_flat_components();
  EXPECT_EQ(Must(FromProto(terse)), known);
  EXPECT_EQ(absl::Hash<TypeSpec>()(Must(FromProto(terse))),
            absl::Hash<TypeSpec>()(known));

  auto& state = *terse.mutable_type_state()->mutable_tuple_value();
  state.mutable_values(1)->set_tensor_dtype_value(
      static_cast<v1::DataType>(33));
  EXPECT_ERROR(Must(FromProto(terse)).AsRagged(), "unknown dtype number 33");
  state.mutable_values(2)->set_int64_value(3);
  EXPECT_ERROR(FromProto(terse), "ragged_rank must be below the rank");
  state.mutable_values(0)->set_bool_value(true);
  EXPECT_ERROR(FromProto(terse), "member 0 of type_state is not a shape");
}

TEST(TypeSpecTest, EveryInnerDimIsRaggedByDefault) {
  const TypeSpec spec =
      Must(TypeSpec::Make(RaggedSpec{DType::kInt32, {-1, -1, -1}}));
  EXPECT_EQ(Must(spec.AsRagged()).ragged_rank, 2);
  EXPECT_ERROR(TypeSpec::Make(RaggedSpec()), "needs a ragged_rank");
}

}  // namespace
}  // namespace tensorwire::testing
