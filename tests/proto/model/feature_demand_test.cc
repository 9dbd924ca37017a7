#include "proto/model/feature_demand.h"

#include <string>
#include <vector>

#include "test_helpers.h"

namespace tensorwire::testing {
namespace {

FeatureSpec RequiredFloats(int64_t count) {
  return FeatureSpec::Fixed(DType::kFloat32, {count});
}
FeatureSpec OptionalFloat(float fallback) {
  return FeatureSpec::Fixed(DType::kFloat32, {1}, Literal({1}, {fallback}));
}

// An input with one parser for each spec of the feature "f".
Parameter ParsedBy(const std::vector<FeatureSpec>& specs) {
  Parameter input = {"inputs", TensorSpec{DType::kString, {kUnknownDim}}, {}};
  for (const FeatureSpec& spec : specs)
    internal::AddParser({.features = {{"f", spec}}}, input);
  return input;
}

std::string FeatureVerdict(const std::vector<FeatureSpec>& before,
                           const std::vector<FeatureSpec>& after) {
  std::string verdict;
  for (const SignatureChange& change :
       internal::CompareFeatures(ParsedBy(before), ParsedBy(after)))
    verdict += change.breaking ? "breaking" : "compatible";
  return verdict;
}

TEST(FeatureDemandTest, TheStricterOfTwoParsersWinsInEitherOrder) {
  for (const Parameter& input :
       {ParsedBy({RequiredFloats(1), OptionalFloat(0)}),
        ParsedBy({OptionalFloat(0), RequiredFloats(1)})}) {
    EXPECT_EQ(ToString(Must(input.examples).features.at("f")), "float32[1]");
    EXPECT_TRUE(input.further_examples.empty());
  }
}

TEST(FeatureDemandTest, ParsersThatDisagreeAreBothKept) {
  const Parameter input =
      ParsedBy({OptionalFloat(0), FeatureSpec::Ragged(DType::kInt64)});
  EXPECT_EQ(Must(input.examples).features.at("f").dtype, DType::kFloat32);
  EXPECT_EQ(input.further_examples.at(0).features.at("f").dtype, DType::kInt64);
}

TEST(FeatureDemandTest, AskingMoreOfARecordIsBreaking) {
  const FeatureSpec any = FeatureSpec::Ragged(DType::kFloat32);
  EXPECT_EQ(FeatureVerdict({}, {RequiredFloats(1)}), "breaking");
  EXPECT_EQ(FeatureVerdict({OptionalFloat(0)}, {RequiredFloats(1)}),
            "breaking");
  EXPECT_EQ(FeatureVerdict({RequiredFloats(1)}, {RequiredFloats(2)}),
            "breaking");
  EXPECT_EQ(FeatureVerdict({any}, {OptionalFloat(0)}), "breaking");
  EXPECT_EQ(FeatureVerdict({any}, {FeatureSpec::Ragged(DType::kInt64)}),
            "breaking");
}

TEST(FeatureDemandTest, AskingNoMoreIsCompatible) {
  EXPECT_EQ(FeatureVerdict({}, {OptionalFloat(0)}), "compatible");
  EXPECT_EQ(FeatureVerdict({OptionalFloat(0)}, {OptionalFloat(1)}),
            "compatible");
  EXPECT_EQ(FeatureVerdict({RequiredFloats(1)}, {}), "compatible");
  EXPECT_EQ(FeatureVerdict({RequiredFloats(2)},
                           {FeatureSpec::Variable(DType::kFloat32)}),
            "compatible");
  EXPECT_EQ(FeatureVerdict({OptionalFloat(0)}, {OptionalFloat(0)}), "");
}

}  // namespace
}  // namespace tensorwire::testing
