// The test kit as a user's test would use it.

#include "gtest/gtest.h"
#include "tensorwire/copy.h"
#include "tensorwire/testing/generators.h"
#include "tensorwire/testing/matchers.h"

namespace {

namespace tw = tensorwire;
using tw::testing::Literal;

// The code under test: it packs an embedding as float16, in as few bytes as it
// can.
absl::StatusOr<std::string> PackEmbedding(const tw::TensorView& embedding) {
  TW_ASSIGN_OR_RETURN(const tw::Tensor half,
                      Cast(embedding, tw::DType::kFloat16));
  return Encode(half, {.encoding = tw::Encoding::kSmallest});
}

TEST(PackEmbedding, KeepsTheValuesWhateverTheEncoding) {
  EXPECT_THAT(PackEmbedding(Literal<float>({3}, {0.5, 0.5, 0.5})),
              tw::testing::TensorEq(
                  Literal<float>({3}, {0.5, 0.5, 0.5}, tw::DType::kFloat16)));
}

TEST(PackEmbedding, TakesAnyLayout) {
  tw::testing::Generator random(/*seed=*/1, {.extreme_values = false});
  for (int trial = 0; trial < 20; ++trial) {
    const tw::Tensor embedding =
        random.NextTensor({tw::DType::kFloat32, {tw::kUnknownDim, 8}});
    const absl::StatusOr<std::string> packed =
        PackEmbedding(random.Rearrange(embedding));
    EXPECT_THAT(packed, tw::testing::FitsSpec(tw::TensorSpec{
                            tw::DType::kFloat16, {tw::kUnknownDim, 8}}));
    EXPECT_THAT(packed, tw::testing::TensorNear(
                            Cast(embedding, tw::DType::kFloat16), {.ulps = 1}));
    EXPECT_THAT(packed, tw::testing::SurvivesRoundTrip());
  }
}

}  // namespace
