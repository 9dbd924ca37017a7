#include "absl/hash/hash.h"
#include "test_helpers.h"

namespace tensorwire::testing {
namespace {

TypeSpec GoldenSpec(const std::string& name) {
  v1::TypeSpecProto proto;
  Must(ParseMessage(Golden("specs/" + name), MessageFormat::kBinary, &proto));
  return Must(FromProto(proto));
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
  EXPECT_ERROR(dataset.AsRagged(), kInvalidArgument,
               "not a RAGGED_TENSOR_SPEC");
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
               kInvalidArgument, "incompatible");
  v1::TypeSpecProto terse = known.proto();
  terse.clear_type_spec_class_name();
  terse.clear_num_flat_components();
  EXPECT_EQ(Must(FromProto(terse)), known);
  EXPECT_EQ(absl::Hash<TypeSpec>()(Must(FromProto(terse))),
            absl::Hash<TypeSpec>()(known));

  auto& state = *terse.mutable_type_state()->mutable_tuple_value();
  state.mutable_values(1)->set_tensor_dtype_value(
      static_cast<v1::DataType>(33));
  EXPECT_ERROR(Must(FromProto(terse)).AsRagged(), kInvalidArgument,
               "unknown dtype number 33");
  state.mutable_values(2)->set_int64_value(3);
  EXPECT_ERROR(FromProto(terse), kInvalidArgument,
               "ragged_rank must be below the rank");
  state.mutable_values(0)->set_bool_value(true);
  EXPECT_ERROR(FromProto(terse), kInvalidArgument,
               "member 0 of type_state is not a shape");
}

TEST(TypeSpecTest, EveryInnerDimIsRaggedByDefault) {
  const TypeSpec spec =
      Must(TypeSpec::Make(RaggedSpec{DType::kInt32, {-1, -1, -1}}));
  EXPECT_EQ(Must(spec.AsRagged()).ragged_rank, 2);
  EXPECT_ERROR(TypeSpec::Make(RaggedSpec()), kInvalidArgument,
               "needs a ragged_rank");
}

}  // namespace
}  // namespace tensorwire::testing
