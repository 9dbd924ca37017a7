// The calls of a ModelServer, and their status codes.

#include "tensorwire/model_server.h"

#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <thread>
#include <type_traits>
#include <utility>
#include <vector>

#include "threads/fake_backend.h"

namespace tensorwire::testing {
namespace {

template <typename Request, typename Response>
absl::StatusOr<Response> CallAndWait(
    ModelServer& server,
    void (ModelServer::*method)(const Request&, const CallContext&,
                                Callback<Response>),
    const std::type_identity_t<Request>& request) {
  return internal::Await<Response>([&](Callback<Response> done) {
    (server.*method)(request, {}, std::move(done));
  });
}

absl::Status AnswerBytes(ModelServer& server, std::string_view method,
                         const std::string& request) {
  return internal::Await<Segments>([&](Callback<Segments> done) {
           server.Answer(method, Segments{SharedBytes::FromString(request)}, {},
                         std::move(done));
         })
      .status();
}

class ModelServerTest : public ::testing::Test {
 protected:
  absl::StatusOr<PredictResponse> Predict(const ModelSpec& model) {
    return Start(rows_, {model, RequestOf(1).inputs}).get();
  }
  absl::StatusOr<v1::MultiInferenceResponse> Infer(
      const std::vector<InferenceTask>& tasks) {
    return CallAndWait(examples_, &ModelServer::MultiInference,
                       {tasks, ExamplesOfLengths({3})});
  }

  ModelServer rows_{
      RowSignatures(), Echo, {.models = {{"m", 1, {"stable"}}, {"m", 2}}}};
  ModelServer examples_{ExampleSignatures(), ScoreByLength};
};

TEST_F(ModelServerTest, AResponseNamesTheVersionThatAnswered) {
  EXPECT_EQ(Must(Predict({"m"})).model_spec,
            (ModelSpec{"m", "serving_default", 2}));
  EXPECT_EQ(Must(Predict({.name = "m", .version_label = "stable"}))
                .model_spec.version,
            1);
}

TEST_F(ModelServerTest, PredictFailsWithServingsCodes) {
  EXPECT_ERROR(Predict({}), kInvalidArgument, "names no model");
  EXPECT_ERROR(Predict({"other"}), kNotFound, "not served");
  EXPECT_ERROR(Predict({.name = "m", .version = 3}), kNotFound, "version 3");
  EXPECT_ERROR(Predict({.name = "m", .version_label = "new"}), kInvalidArgument,
               "label 'new'");
  EXPECT_ERROR(Predict({"m", "other"}), kFailedPrecondition, "no signature");
}

TEST_F(ModelServerTest, TheStatusListsEachVersion) {
  const auto all =
      Must(CallAndWait(rows_, &ModelServer::GetModelStatus, {"m"}));
  ASSERT_EQ(all.model_version_status_size(), 2);
  EXPECT_EQ(all.model_version_status(1).state(),
            v1::ModelVersionStatus::AVAILABLE);
  EXPECT_EQ(Must(CallAndWait(rows_, &ModelServer::GetModelStatus,
                             {.name = "m", .version = 1}))
                .model_version_status_size(),
            1);
}

TEST_F(ModelServerTest, AServerThatListsNoModelDescribesNone) {
  EXPECT_ERROR(CallAndWait(examples_, &ModelServer::GetModelMetadata, {"m"}),
               kNotFound, "not served");
}

TEST_F(ModelServerTest, ASignatureWithoutADefinitionIsNotDescribedAsEmpty) {
  Signatures signatures = RowSignatures();
  signatures.at("serving_default").definition.Clear();
  ModelServer server(signatures, ScoreByLength, {.models = {{"m"}}});
  EXPECT_ERROR(CallAndWait(server, &ModelServer::GetModelMetadata, {"m"}),
               kFailedPrecondition, "no definition");
}

TEST_F(ModelServerTest, MetadataNeedsTheFieldSignatureDef) {
  const auto ask = [&](const std::string& fields) {
    return AnswerBytes(rows_, internal::kModelMetadataMethod,
                       FromText<v1::GetModelMetadataRequest>(
                           "model_spec { name: 'm' }" + fields)
                           .SerializeAsString());
  };
  EXPECT_OK(ask("metadata_field: 'signature_def'"));
  EXPECT_ERROR(ask(""), kInvalidArgument, "is empty");
  EXPECT_ERROR(ask("metadata_field: 'other'"), kInvalidArgument, "'other'");
}

TEST_F(ModelServerTest, AnUnknownMethodIsUnimplemented) {
  EXPECT_ERROR(AnswerBytes(rows_, "/other", ""), kUnimplemented, "'/other'");
}

TEST_F(ModelServerTest, CallsForStatusAreBounded) {
  Callback<v1::GetModelStatusResponse> held;
  ModelServer server(
      RowSignatures(), Echo,
      {.get_model_status = [&](const auto&, const auto&,
                               auto done) { held = std::move(done); },
       .batching = {.max_pending = 1}});
  server.GetModelStatus({"m"}, {}, [](const auto&) {});
  EXPECT_ERROR(CallAndWait(server, &ModelServer::GetModelStatus, {"m"}),
               kResourceExhausted, "busy");
}

TEST_F(ModelServerTest, HungCallsForStatusBlockOnlyTheirOwnName) {
  std::vector<Callback<v1::GetModelStatusResponse>> held;
  ModelServer server(
      RowSignatures(), Echo,
      {.get_model_status = [&](const auto&, const auto&, auto done) {
        held.push_back(std::move(done));
      }});
  const auto ask = [&](const ModelSpec& model) {
    server.GetModelStatus(model, {}, [](const auto&) {});
  };
  for (int version = 0; version < 600; ++version)
    ask({.name = "hung", .version = version});
  EXPECT_EQ(held.size(), 128);
  ask({"healthy"});
  EXPECT_EQ(held.size(), 129);
  held.clear();
  ask({"hung"});
  EXPECT_EQ(held.size(), 1);
}

TEST_F(ModelServerTest, AnExceptionInALookupIsAnError) {
  ModelServer server(
      RowSignatures(), Echo,
      {.get_model_status = [](const auto&, const auto&, const auto&) {
        throw std::runtime_error("lost");
      }});
  EXPECT_ERROR(CallAndWait(server, &ModelServer::GetModelStatus, {"m"}),
               kInternal, "lost");
}

TEST_F(ModelServerTest, EachExampleGetsTheContext) {
  ExampleInput input = ExamplesOfLengths({1, 2});
  input.context = "abc";
  const v1::RegressionResponse response = Must(
      CallAndWait(examples_, &ModelServer::Regress, {{"m", "values"}, input}));
  EXPECT_THAT(Must(FromProto(response.result())).at("outputs"),
              TensorEq(Literal<float>({2}, {4, 5})));
}

TEST_F(ModelServerTest, MultiInferenceFailsWithServingsCodes) {
  const InferenceTask classify = BothTasks()[0];
  const std::string& method = classify.method_name;
  EXPECT_ERROR(Infer({classify, classify}), kInvalidArgument, "two tasks");
  EXPECT_ERROR(Infer({classify, {{"n", "values"}, method}}), kInvalidArgument,
               "same model");
  EXPECT_ERROR(Infer({{{"m", "other"}, method}}), kInvalidArgument,
               "no signature");
  EXPECT_ERROR(Infer({{{"m", "values"}, method}}), kInvalidArgument, "scores");
  EXPECT_ERROR(Infer({{{"m", "classes"}, "other"}}), kUnimplemented, "'other'");
}

TEST_F(ModelServerTest, AllTasksRunOnTheVersionThatAnsweredTheFirst) {
  std::vector<std::optional<int64_t>> asked;
  ModelServer server(ExampleSignatures(), [&](const PredictRequest& request) {
    asked.push_back(request.model_spec.version);
    PredictResponse response = ScoreByLength(request);
    response.model_spec.version = 4;
    return response;
  });
  const auto response =
      Must(CallAndWait(server, &ModelServer::MultiInference,
                       {BothTasks(), ExamplesOfLengths({3})}));
  EXPECT_THAT(asked, ElementsAre(std::nullopt, 4));
  EXPECT_EQ(response.results(1).regression_result().regressions(0).value(), 3);
}

TEST_F(ModelServerTest, AResultForEachExampleIsRequired) {
  ModelServer server(ExampleSignatures(), [](const PredictRequest&) {
    return PredictResponse{.outputs = {{"outputs", Literal<float>({1}, {1})}}};
  });
  EXPECT_ERROR(CallAndWait(server, &ModelServer::Regress,
                           {{"m", "values"}, ExamplesOfLengths({1, 2})}),
               kInternal,
               "the backend's reply: the model gave 1 result for 2 Examples");
}

TEST_F(ModelServerTest, MergedCallsOfExamplesGetTheirOwnResults) {
  ModelServer server(ExampleSignatures(), ScoreByLength,
                     {.batching = {.row_wise = {"classes", "values"}}});
  const auto call = [&](size_t length) {
    for (int round = 0; round < 20; ++round) {
      const auto response =
          Must(CallAndWait(server, &ModelServer::MultiInference,
                           {BothTasks(), ExamplesOfLengths({length})}));
      ASSERT_EQ(response.results(1).regression_result().regressions(0).value(),
                length);
    }
  };
  std::vector<std::jthread> threads(6);
  for (size_t i = 0; i < threads.size(); ++i)
    threads[i] = std::jthread(call, i);
}

}  // namespace
}  // namespace tensorwire::testing
