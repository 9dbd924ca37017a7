#include "tensorwire/example_calls.h"
#include "tensorwire/prediction_log.h"
#include "tensorwire/serving.h"
#include "test_helpers.h"

namespace tensorwire::testing {
namespace {

// A few bytes that stand for 2.4 MB of zeros.
v1::PredictRequest TinyRequestOfManyZeros() {
  return FromText<v1::PredictRequest>(
      "inputs { key: 'x' value { dtype: DT_FLOAT tensor_shape { dim { size: "
      "600000 } } } }");
}

TEST(ServerLimitsTest, ApplyByDefault) {
  EXPECT_THAT(DecodeRequest(TinyRequestOfManyZeros().SerializeAsString()),
              IsOverLimit("max_fill_bytes"));
  EXPECT_THAT(FromProto(TinyRequestOfManyZeros()),
              IsOverLimit("max_fill_bytes"));
}

TEST(ServerLimitsTest, StayWhenOtherOptionsAreGiven) {
  const std::string bytes = TinyRequestOfManyZeros().SerializeAsString();
  EXPECT_THAT(DecodeRequest(bytes, {.aliasing = Aliasing::kAlways}),
              IsOverLimit("max_fill_bytes"));
  EXPECT_THAT(
      DecodeRequest(bytes, DecodeOptions{.aliasing = Aliasing::kAlways}),
      IsOverLimit("max_fill_bytes"));
  EXPECT_THAT(DecodeRequest(bytes, {.limits = {.max_message_bytes = 1 << 30}}),
              IsOverLimit("max_fill_bytes"));
}

TEST(ServerLimitsTest, CanBeRaised) {
  const std::string bytes = TinyRequestOfManyZeros().SerializeAsString();
  EXPECT_OK(DecodeRequest(bytes, {.limits = {.max_fill_bytes = 4 << 20}}));
  EXPECT_OK(DecodeRequest(bytes, {.limits = Limits()}));
}

TEST(ServerLimitsTest, DoNotApplyToLogFiles) {
  v1::PredictionLog log;
  *log.mutable_predict_log()->mutable_request() = TinyRequestOfManyZeros();
  EXPECT_OK(DecodeLog(log.SerializeAsString()));
}

TEST(ServerLimitsTest, BoundTheNumberOfTinyFields) {
  // An input, an output's name, a ModelSpec and an unknown field.
  for (const char* field : {"120412020801", "1a00", "0a00", "7a00"}) {
    std::string request;
    for (int i = 0; i < 5000; ++i) request += Hex(field);
    EXPECT_OK(DecodeRequest(request, {.limits = Limits()}));
    EXPECT_THAT(DecodeRequest(request), IsOverLimit("max_index_bytes"));
  }
}

TEST(ServerLimitsTest, BoundTheNumberOfTasks) {
  std::string request;
  for (int i = 0; i < 5000; ++i) request += Hex("0a00");
  EXPECT_THAT(DecodeMultiInferenceRequest(request, {.limits = kServerLimits}),
              IsOverLimit("max_index_bytes"));
}

}  // namespace
}  // namespace tensorwire::testing
