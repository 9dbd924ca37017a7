#include <cmath>

#include "io/documents.h"
#include "tensorwire/json.h"
#include "test_helpers.h"

namespace tensorwire::testing {
namespace {

TEST(ValuesTest, InfersTypesAndKeepsThemExact) {
  const std::vector<std::pair<std::string, Value>> cases = {
      {"[9223372036854775807, -1]", Int64s({INT64_MAX, -1})},
      {"18446744073709551615", Literal<uint64_t>({}, {UINT64_MAX})},
      {R"([[1.0, "NaN"], ["-Infinity", 0.1]])",
       Literal<double>({2, 2}, {1, NAN, -HUGE_VAL, 0.1})},
      {"[true, false]", Literal({2}, {true, false})},
      {R"(["a\n\"", {"b64": "/w=="}])",
       Literal<std::string_view>({2}, {"a\n\"", "\xFF"})},
      {R"({"real": 1.0, "imag": -2.5})",
       Literal<std::complex<double>>({}, {{1, -2.5}})},
      {"[[], []]", Literal<double>({2, 0}, {})},
      {"[[1], [], [2, 3]]",
       Must(Composite::Ragged(Int64s({1, 2, 3}), {Int64s({0, 1, 1, 3})}))},
  };
  for (const auto& [json, value] : cases) {
    EXPECT_THAT(ValueIn(json), TensorEq(value));
    EXPECT_EQ(Must(BytesOf(value, "values")), json + "\n");
  }
  EXPECT_THAT(ValueIn("\xEF\xBB\xBF[NaN]\r\n"),
              TensorEq(Literal<double>({1}, {NAN})));
  EXPECT_THAT(
      ValueIn(Golden("formats/sparse.json"), {.dtype = DType::kFloat32}),
      TensorEq(GoldenSparse()));
  EXPECT_THAT(ValueIn("[2049, 2051]", {.dtype = DType::kFloat16}),
              TensorEq(Literal({2}, {2048, 2052}, DType::kFloat16)));
}

TEST(ValuesTest, ASpecSettlesWhatJsonLeavesOpen) {
  const TypeSpec spec = Must(TypeSpec::Make(
      RaggedSpec{DType::kFloat32, {-1, -1, 2}, 1, DType::kInt32}));
  for (const char* json :
       {"[[[1, 2]], [[3, 4]]]", "[[[1, 2]], []]", "[[], []]", "[]"}) {
    EXPECT_THAT(ValueIn(json, {.spec = spec}), FitsSpec(spec)) << json;
  }
  EXPECT_THAT(ValueIn("[]", {.spec = TensorSpec{DType::kInt8, {-1, 3}}}),
              HasDTypeAndShape(DType::kInt8, {0, 3}));
  Generator random(16);
  for (int trial = 0; trial < 100; ++trial) {
    const Value value =
        trial % 2 == 0 ? Value(random.NextTensor()) : random.NextValue(spec);
    ASSERT_THAT(ValueIn(Must(BytesOf(value, "values")),
                        {.format = "values", .spec = SpecOf(value)}),
                TensorEq(value));
  }
}

TEST(ValuesTest, RefusesByPosition) {
  EXPECT_ERROR(ValueIn("[[1, 2], [3, 300]]", {.dtype = DType::kInt8}),
               kInvalidArgument, "element [1, 1]: int8 cannot hold 300");
  EXPECT_ERROR(ValueIn("[-9223372036854775809]", {.dtype = DType::kInt64}),
               kInvalidArgument, "cannot hold");
  EXPECT_ERROR(ValueIn("[1, null]"), kInvalidArgument, "element [1]");
  EXPECT_ERROR(ValueIn("[[1, 2], 3]"), kInvalidArgument,
               "different depths: [1]");
  EXPECT_ERROR(ValueIn("[1,\n2"), kInvalidArgument, "line 2");
  EXPECT_THAT(ValueIn(std::string(65, '[')), IsOverLimit("max_depth"));
  EXPECT_ERROR(ValueIn(R"({"values": [1]})"), kInvalidArgument, "dense_shape");
  EXPECT_ERROR(
      ValueIn(R"({"indices": [[0]], "values": [1], "dense_shape": [2, 2]})"),
      kInvalidArgument, "must have shape [?, 2]");
  EXPECT_ERROR(BytesOf(Literal<float>({int64_t{1} << 40, 0}, {}), "values"),
               kResourceExhausted, "limit");
}

TEST(ValuesTest, RoundsOnceFromWhatWasWritten) {
  const auto read = [](const char* json, DType dtype) {
    return FromJson(json, {dtype});
  };
  EXPECT_THAT(read("7.038531e-26", DType::kFloat32),
              TensorEq(Literal({}, {7.038531e-26F})));
  EXPECT_THAT(
      read("[1.00000017881393432617187499, 1.000000178813934326171875, "
           "-1.0000000596046447753906251]",
           DType::kFloat32),
      TensorEq(Literal<float>({3}, {1 + 0x1p-23, 1 + 0x1p-22, -1 - 0x1p-23})));
  EXPECT_THAT(read("[2049.0000000000000000001, 2050.9999999999999999999, "
                   "65519.999999999999999999]",
                   DType::kFloat16),
              TensorEq(Literal({3}, {2050, 2050, 65504}, DType::kFloat16)));
  EXPECT_ERROR(read("1.0000000000000000001", DType::kInt32), kInvalidArgument,
               "cannot hold");
}

TEST(ValuesTest, AGuessedDTypeNeverRoundsAnInteger) {
  for (const char* json :
       {"[-9223372036854775809]", "[18446744073709551616]",
        "[9007199254740993, 0.5]", "[0.5, 9007199254740993]"}) {
    EXPECT_THAT(FromJson(json), Suggests(Remedy::Kind::kSetDType, {"float64"}));
    EXPECT_OK(FromJson(json, {DType::kFloat64}));
  }
  EXPECT_THAT(FromJson("[100000000000000000000, 0.5]"),
              TensorEq(Literal({2}, {1e20, 0.5})));
}

TEST(ValuesTest, RefusesAKeyGivenTwiceAndAShapeThatDoesNotFit) {
  EXPECT_ERROR(
      FromJson(
          R"({"indices": [[0]], "values": [1], "values": [2], "dense_shape": [2]})"),
      kInvalidArgument, "found 'values'");
  EXPECT_ERROR(FromJson(R"({"real": 1, "real": 2})"), kInvalidArgument, "imag");
  EXPECT_ERROR(
      FromJson("[[1, 2]]", {.spec = TensorSpec{DType::kInt8, {-1, 3}}}),
      kInvalidArgument, "must be int8[?, 3]");
  EXPECT_ERROR(
      FromJson(
          "[[1], [2, 3]]",
          {.spec = Must(TypeSpec::Make(RaggedSpec{DType::kInt8, {-1, 2}}))}),
      kInvalidArgument, "the spec says 2");
}

// The text is cut into windows at commas, wherever those are.
TEST(ValuesTest, ACutChangesNeitherValuesNorFaults) {
  for (size_t padding = 16370; padding < 16390; ++padding) {
    const auto read = [&](const std::string& rest) {
      return FromJson("[" + std::string(padding, ' ') + rest);
    };
    EXPECT_THAT(
        read(R"(["],\\", "\","], [{"b64": "YQ=="}, "b"]])"),
        TensorEq(Literal<std::string_view>({2, 2}, {"],\\", "\",", "a", "b"})));
    EXPECT_THAT(read(R"({"real": 1, "imag": 2}, 3])"),
                TensorEq(Literal<std::complex<double>>({2}, {{1, 2}, 3})));
    for (const char* faulty :
         {"1, 2, 3,]", "1, 2,, 3]", "[1], [, 2]]", "1, 2, 3 4]", "1, 2, 03]",
          "1, 2, 3]]", "1, 2, 3], 4", "1, 2, 3}", "1, 2, 1e999]"}) {
      EXPECT_ERROR(read(faulty), kInvalidArgument, "not valid JSON");
    }
  }
}

// A long list goes past the general parser, which reads a lone number.
TEST(ValuesTest, ANumberReadsAlikeInALongList) {
  std::string zeros = "[";
  for (int i = 0; i < 200; ++i) zeros += "[0], ";
  std::vector<std::string> numbers = {
      "-0", "01", "1.", ".5", "-", "1e", "1e+", "+1", "1 2", "1e100",
      "16777217", "0.50000002980232238769531250001", "1e-45", "", "1,", "[1]",
      // Ties and limits of the other dtypes.
      "2049", "2049.0001", "65519.99", "65520", "464", "465", "2.98e-8",
      "2.99e-8", "9007199254740993", "9007199254740993.0", "1e308", "1e309",
      "2.2250738585072014e-308", "1e0001", "0.00012345678901234567",
      "0.0000123456789012345678901", "9223372036854775807",
      "9223372036854775808", "-9223372036854775808", "-9223372036854775809",
      "18446744073709551615", "-0.0", "-1e-30", "true"};
  Generator random(5);
  for (int i = 0; i < 600; ++i) {
    const auto digits = [&] {
      return std::to_string(random.NextInteger(0, INT64_MAX) >>
                            random.NextInteger(0, 62));
    };
    std::string& number = numbers.emplace_back((i % 2 == 0 ? "-" : "") +
                                               (i % 5 < 2 ? "0" : digits()));
    if (i % 3 > 0) number += "." + digits();
    if (i % 7 < 2) number += "E" + std::to_string(random.NextInteger(-40, 20));
  }
  for (const std::string& number : numbers) {
    for (const DTypeInfo& info : AllDTypes()) {
      if (info.kind == DTypeKind::kBytes) continue;
      const DType dtype = info.dtype;
      const auto alone = FromJson("[[0], [" + number + "]]",
                                  {.spec = TensorSpec{dtype, {2, 1}}});
      const auto among =
          FromJson(zeros + "[" + number + "], " + zeros.substr(1, 100) + "[0]]",
                   {.spec = TensorSpec{dtype, {222, 1}}});
      ASSERT_EQ(among.ok(), alone.ok()) << number << " " << ToString(dtype);
      if (!alone.ok()) continue;
      ASSERT_EQ(Must(Encode(Must(std::get<Tensor>(*among).Slice(0, 199, 201)))),
                Must(Encode(std::get<Tensor>(*alone))))
          << number << " " << ToString(dtype);
    }
  }
}

TEST(ValuesTest, ALongListOfFloatsRefusesAnIntegerThatItWouldRound) {
  std::string halves;
  for (int i = 0; i < 200; ++i) halves += "0.5, ";
  EXPECT_ERROR(FromJson("[" + halves + "9007199254740993, " + halves + "1]"),
               kInvalidArgument, "exactly");
}

}  // namespace
}  // namespace tensorwire::testing
