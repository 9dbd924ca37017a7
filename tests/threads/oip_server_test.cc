// A ModelServer's calls of the Open Inference Protocol.

#include <chrono>
#include <string>
#include <utility>

#include "tensorwire/model_server.h"
#include "tensorwire/oip.h"
#include "tensorwire/rest.h"
#include "threads/fake_backend.h"

namespace tensorwire::testing {
namespace {

template <typename Response>
absl::StatusOr<Response> CallOip(ModelServer& server, const std::string& method,
                                 const PredictRequest& request = {}) {
  TW_ASSIGN_OR_RETURN(
      const Segments reply,
      internal::Await<Segments>([&](Callback<Segments> done) {
        server.Answer("/inference.GRPCInferenceService/" + method,
                      Must(EncodeOipSegments(request)), {}, std::move(done));
      }));
  Response response;
  Must(ParseMessage(internal::JoinSegments(reply), MessageFormat::kBinary,
                    &response));
  return response;
}

absl::StatusOr<bool> IsModelReady(ModelServer& server, const ModelSpec& model) {
  TW_ASSIGN_OR_RETURN(const auto response, CallOip<v1::ModelReadyResponse>(
                                               server, "ModelReady", {model}));
  return response.ready();
}

PredictRequest RequestWithId(int row, const std::string& id) {
  PredictRequest request = RequestOf(row);
  request.oip.id = id;
  return request;
}

class OipServerTest : public ::testing::Test {
 protected:
  ModelServer server_{RowSignatures(), Echo, {.models = {{"m", 3, {"blue"}}}}};
};

TEST_F(OipServerTest, ModelInferRepeatsTheIdAndNamesTheVersion) {
  const auto reply = Must(CallOip<v1::ModelInferResponse>(
      server_, "ModelInfer", RequestWithId(1, "r1")));
  EXPECT_EQ(reply.id(), "r1");
  EXPECT_EQ(reply.model_version(), "3");
  EXPECT_THAT(Must(FromProto(reply)).outputs.at("y"), TensorEq(RowOf(1)));
}

TEST_F(OipServerTest, OnlyAServedModelIsReady) {
  EXPECT_TRUE(Must(IsModelReady(server_, {"m"})));
  EXPECT_TRUE(
      Must(IsModelReady(server_, {.name = "m", .version_label = "blue"})));
  EXPECT_FALSE(Must(IsModelReady(server_, {.name = "m", .version = 4})));
  EXPECT_FALSE(Must(IsModelReady(server_, {"other"})));
  EXPECT_ERROR(IsModelReady(server_, {.name = "m", .version_label = "red"}),
               kInvalidArgument, "no label 'red'");
}

TEST_F(OipServerTest, AServerThatShutsDownIsLiveButNotReady) {
  const auto is_ready = [&] {
    return Must(CallOip<v1::ServerReadyResponse>(server_, "ServerReady"))
        .ready();
  };
  EXPECT_TRUE(is_ready());
  server_.Shutdown(std::chrono::milliseconds(0));
  EXPECT_FALSE(is_ready());
  EXPECT_FALSE(Must(IsModelReady(server_, {"m"})));
  EXPECT_TRUE(
      Must(CallOip<v1::ServerLiveResponse>(server_, "ServerLive")).live());
}

TEST_F(OipServerTest, TritonsExtensionsAreUnimplemented) {
  EXPECT_ERROR(CallOip<v1::ModelReadyResponse>(server_, "ModelConfig"),
               kUnimplemented, "ModelConfig");
}

TEST_F(OipServerTest, ItsRestCallsAreNamed) {
  for (const char* path : {"/v2/models/m/infer", "/v1/models/m:predict"}) {
    const HttpRequest request = {
        "POST", path, R"({"inputs": [{"name": "x", "data": [1, 2, 3]}]})"};
    EXPECT_THAT(
        ErrorOf(internal::Await<std::string>([&](Callback<std::string> done) {
          AnswerRest(server_, request, {}, std::move(done));
        })),
        HasSubstr("Open Inference Protocol"));
  }
}

TEST(OipMetadataTest, ListsEveryVersionUnlessOneIsAskedFor) {
  ModelServer server(RowSignatures(), Echo,
                     {.models = {{"m", 10}, {"other", 5}, {"m", 9}}});
  const auto metadata = [&](const ModelSpec& model) {
    return Must(
        CallOip<v1::ModelMetadataResponse>(server, "ModelMetadata", {model}));
  };
  EXPECT_THAT(metadata({"m"}).versions(), ElementsAre("9", "10"));
  EXPECT_THAT(metadata({.name = "m", .version = 9}).versions(),
              ElementsAre("9"));
}

TEST(OipBatchingTest, MergedCallersKeepTheirOwnIds) {
  FakeBackend backend;
  ModelServer server(RowSignatures(), backend.function(),
                     {.batching = InPairs()});
  FutureResponse first = Start(server, RequestWithId(1, "a"));
  FutureResponse second = Start(server, RequestWithId(2, "b"));
  const FakeBackend::Call batch = backend.Take();
  EXPECT_EQ(batch.rows(), 2);
  EXPECT_EQ(batch.request.oip.id, "");
  batch.Finish();
  EXPECT_EQ(Must(first.get()).oip.id, "a");
  EXPECT_EQ(Must(second.get()).oip.id, "b");
}

TEST(OipBatchingTest, ARequestWithParametersIsNotMerged) {
  FakeBackend backend;
  Batcher batcher(RowSignatures(), backend.function(), InPairs());
  PredictRequest request = RequestWithId(1, "a");
  request.oip.parameters["sequence_id"] = 7;
  Start(batcher, request);
  Start(batcher, request);
  EXPECT_EQ(backend.Take().request.oip, request.oip);
  EXPECT_EQ(backend.Take().rows(), 1);
}

}  // namespace
}  // namespace tensorwire::testing
