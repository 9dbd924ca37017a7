#include "tensorwire/batch.h"

#include "proto/example/columns.h"
#include "tensorwire/example_calls.h"
#include "tensorwire/prediction_log.h"
#include "tensorwire/testing/message_matchers.h"
#include "tensorwire/testing/status_matchers.h"
#include "test_helpers.h"

namespace tensorwire::testing {
namespace {

ValueSpec NextBatchSpec(Generator& random) {
  const DType dtype = random.NextDType();
  const int64_t width = random.NextInteger(0, 3);
  switch (random.NextInteger(0, 3)) {
    case 0:
      return TensorSpec{dtype, {kUnknownDim, width}};
    case 1:
      return Must(TypeSpec::Make(SparseSpec{dtype, {kUnknownDim, width, 2}}));
    case 2:
      return Must(TypeSpec::Make(RaggedSpec{
          dtype, {kUnknownDim, kUnknownDim, width}, 1, DType::kInt32}));
    default:
      return Must(TypeSpec::Make(
          RaggedSpec{dtype, {kUnknownDim, kUnknownDim, kUnknownDim}}));
  }
}

TEST(BatchTest, SplitAfterConcatIsTheIdentity) {
  Generator random(17);
  for (int trial = 0; trial < 200; ++trial) {
    const ValueSpec spec = NextBatchSpec(random);
    std::vector<Value> values(random.NextInteger(1, 4));
    std::vector<int64_t> rows;
    for (Value& value : values) {
      std::vector<Tensor> parts = Flatten(random.NextValue(spec));
      for (Tensor& part : parts) part = random.Rearrange(part);
      value = Must(Unflatten(spec, parts));
      rows.push_back(Must(internal::CountRows(value)));
    }
    const std::vector<Value> back = Must(Split(Must(Concat(values)), rows));
    for (size_t i = 0; i < values.size(); ++i)
      ASSERT_THAT(back.at(i), TensorEq(values[i])) << spec;
  }
}

TEST(BatchTest, StacksAndPads) {
  const std::vector<Value> rows = {Int64s({1, 2}), Int64s({3})};
  EXPECT_THAT(Stack(rows), StatusIs(absl::StatusCode::kInvalidArgument,
                                    HasSubstr("value 1")));
  EXPECT_THAT(Stack(rows, {true, Literal<int64_t>({}, {-1})}),
              TensorEq(Literal<int64_t>({2, 2}, {1, 2, 3, -1})));
  EXPECT_THAT(
      Stack({Literal({1}, {"a"}), Literal({2}, {"b", "c"})}, {.pad = true}),
      TensorEq(Literal({2, 2}, {"a", "", "b", "c"})));
  EXPECT_THAT(Stack(rows, {.pad = true, .limits = {.max_fill_bytes = 4}}),
              IsOverLimit("max_fill_bytes"));
  EXPECT_THAT(Stack({Literal({1}, {"a"}), Literal({2}, {"b", "c"})},
                    {true,
                     Literal({}, {"a long word for nothing"}),
                     {.max_fill_bytes = 20}}),
              IsOverLimit("max_fill_bytes"));
  for (const Composite& one : {GoldenRagged(), GoldenSparse()}) {
    const Tensor dense = Must(one.ToDense());
    EXPECT_THAT(std::get<Composite>(Must(Stack({one, one}))).ToDense(),
                TensorEq(Stack({dense, dense})));
  }
  EXPECT_ERROR(Concat({GoldenSparse(), Counting(DType::kFloat32)}),
               kInvalidArgument, "sparse");
  EXPECT_ERROR(Split(Int64s({1, 2}), {3, -1}), kInvalidArgument, "2 rows");
}

TEST(BatchTest, SplitsSparseEntriesThatAreOutOfOrder) {
  const Composite shuffled = Must(Composite::Sparse(
      Literal<int64_t>({3, 1}, {1, 2, 0}), Literal({3}, {"b", "c", "a"}), {3}));
  EXPECT_THAT(std::get<Composite>(Must(Split(shuffled, {2, 1}))[0]).ToDense(),
              TensorEq(Literal({2}, {"a", "b"})));
}

PredictRequest ImageAndText(Generator& random, int64_t rows, int64_t height) {
  const Value words = random.NextValue(
      Must(TypeSpec::Make(RaggedSpec{DType::kString, {rows, kUnknownDim}})));
  return {
      {.name = "m"},
      Must(BindInputs(
          DefaultSignature("image_and_text"),
          {{"image", random.NextTensor({DType::kUInt8, {rows, height, 2, 3}})},
           {"words", words}}))};
}

TEST(MergeTest, SplitAfterMergeIsTheIdentity) {
  const Signatures signatures = LoadSignatures("image_and_text");
  Generator random(18);
  for (int trial = 0; trial < 10; ++trial) {
    std::vector<PredictRequest> requests(12);
    for (PredictRequest& request : requests)
      request = ImageAndText(random, random.NextInteger(0, 3),
                             random.NextInteger(1, 2));
    for (PredictRequest& request : requests)
      request.output_filter = {"sentences"};
    requests[trial].inputs["words_1"] = Int64s({0, 99});
    const MergedRequests merged = MergeRequests(signatures, requests);
    EXPECT_THAT(merged.refused, ElementsAre(::testing::Key(trial)));
    EXPECT_LE(merged.batches.size(), 2);
    size_t answered = 0;
    for (const RequestBatch& batch : merged.batches) {
      TW_ASSERT_OK_AND_ASSIGN(const NamedValues inputs,
                              AssembleInputs(signatures.at("serving_default"),
                                             batch.request.inputs));
      const std::vector<Value> words =
          Must(Split(inputs.at("words"), batch.row_counts));
      const auto responses = Must(SplitResponse(
          batch, {{}, {{"echo", batch.request.inputs.at("image")}}}));
      for (size_t i = 0; i < responses.size(); ++i, ++answered) {
        const NamedTensors& own = requests[batch.indices[i]].inputs;
        ASSERT_THAT(responses[i], ResponseEq(PredictResponse{
                                      {}, {{"echo", own.at("image")}}}));
        ASSERT_THAT(words[i], TensorEq(Composite::Ragged(own.at("words"),
                                                         {own.at("words_1")})));
      }
    }
    EXPECT_EQ(answered, 11);
  }
}

TEST(MergeTest, KeepsApartWhatWouldChangeAnAnswer) {
  const auto count_batches =
      [](const std::function<void(PredictRequest&)>& change,
         const MergeOptions& options = {}) {
        std::vector requests(
            2, PredictRequest{{},
                              {{"x", Counting(DType::kFloat32)},
                               {"gain", Literal<float>({}, {2})}}});
        change(requests[1]);
        return MergeRequests(LoadSignatures("with_default"), requests, options)
            .batches.size();
      };
  EXPECT_EQ(count_batches([](auto& request) {
              request.model_spec.signature_name = "serving_default";
            }),
            1);
  EXPECT_EQ(count_batches([](auto&) {}, {.max_rows = 3}), 2);
  EXPECT_EQ(count_batches([](auto& request) {
              request.inputs["gain"] = Literal<float>({}, {3});
            }),
            2);
  EXPECT_EQ(count_batches([](auto& request) { request.inputs.erase("gain"); }),
            2);
  EXPECT_EQ(
      count_batches([](auto& request) { request.model_spec.version = 2; }), 2);
  EXPECT_EQ(count_batches(
                [](auto& request) { request.other_fields = Hex("320161"); }),
            2);
}

TEST(MergeTest, PadsInputsOnlyWhenAsked) {
  const Signatures signatures = LoadSignatures("image_and_text");
  Generator random(1);
  std::vector sizes = {ImageAndText(random, 1, 1), ImageAndText(random, 1, 2)};
  for (PredictRequest& request : sizes) request.output_filter = {"sentences"};
  EXPECT_EQ(MergeRequests(signatures, sizes).batches.size(), 2);
  EXPECT_EQ(MergeRequests(signatures, sizes, {.pad = true}).batches.size(), 1);
}

TEST(MergeTest, NeverMergesAnOutputWhoseOtherDimsAreOpen) {
  Signatures signatures = LoadSignatures("with_default");
  const std::vector requests(
      2, PredictRequest{{}, {{"x", Counting(DType::kFloat32)}}});
  for (const PartialShape& shape :
       {PartialShape{kUnknownDim, kUnknownDim},
        PartialShape{kUnknownDim, 3, kUnknownDim}, PartialShape::UnknownRank(),
        PartialShape{2, 3}}) {
    signatures.at("serving_default").outputs[0].spec =
        TensorSpec{DType::kFloat32, shape};
    EXPECT_EQ(MergeRequests(signatures, requests).batches.size(), 2);
    EXPECT_EQ(MergeRequests(signatures, requests, {.pad = true}).batches.size(),
              2);
  }
}

TEST(FillTest, MakesValidInputsOfEveryKind) {
  for (const char* model : {"structured", "image_and_text", "classifier"}) {
    const PredictRequest request = {
        {}, Must(FillInputs(DefaultSignature(model), {}, 3))};
    TW_EXPECT_OK(CheckRequest(LoadSignatures(model), request));
    TW_EXPECT_OK(CheckExamples(LoadSignatures(model), request));
    EXPECT_EQ(request.inputs.begin()->second.shape().dim(0), 3);
  }
  const Signature signature = DefaultSignature("with_default");
  EXPECT_THAT(
      Must(FillInputs(signature, {{"x", Literal<float>({1, 3}, {1, 2, 3})}}, 2))
          .at("x"),
      TensorEq(Literal<float>({2, 3}, {1, 2, 3, 1, 2, 3})));
  EXPECT_FALSE(Must(FillInputs(signature, {})).contains("gain"));
  Signature optional = signature;
  for (Parameter& input : optional.inputs) input.has_default = true;
  EXPECT_EQ(Must(FillInputs(optional, {})).size(), 2);
  EXPECT_THAT(FillInputs(signature, {}, int64_t{1} << 40),
              IsOverLimit("max_fill_bytes"));
}

TEST(FieldBindingTest, AnExtensionTypeBindsFieldByField) {
  const Signature signature = DefaultSignature("structured");
  NamedValues values = Generator(2).NextInputs(signature);
  const PredictRequest whole = {{}, Must(BindInputs(signature, values))};
  const Composite document =
      std::get<Composite>(values.extract("feats.doc").mapped());
  values["feats.doc.mask"] = Must(document.Field("mask"));
  EXPECT_ERROR(BindInputs(signature, values), kInvalidArgument,
               "'feats.doc.values'");
  values["feats.doc.values"] = Must(document.Field("values"));
  EXPECT_THAT((PredictRequest{{}, Must(BindInputs(signature, values))}),
              RequestEq(whole));
}

TEST(PredictionLogTest, IsWhatTheGeneratedClassesRead) {
  PredictionLog log = {{{.name = "m"}, {{"x", Int64s({1})}}, {}, Hex("320161")},
                       PredictResponse{{}, {{"y", Int64s({2})}}}};
  log.metadata.set_timestamp_secs(7);
  std::string bytes;
  for (const SharedBytes& segment : Must(EncodeLog(log)))
    bytes += segment.bytes;
  v1::PredictionLog generated;
  ASSERT_TRUE(generated.ParseFromString(bytes));
  EXPECT_EQ(generated.predict_log().request().client_id(), "a");
  EXPECT_THAT(FromProto(generated.predict_log().request()),
              RequestEq(log.request));
  EXPECT_THAT(FromProto(generated.predict_log().response()),
              ResponseEq(*log.response));
  const PredictionLog back = Must(DecodeLog(bytes));
  EXPECT_THAT(*back.response, ResponseEq(*log.response));
  EXPECT_THAT(
      back.request,
      Not(RequestEq(PredictRequest{{.name = "m"}, log.request.inputs})));
  EXPECT_EQ(back.metadata.timestamp_secs(), 7);
  EXPECT_EQ(::testing::PrintToString(back.request),
            "PredictRequest for model 'm'\n  'x': int64[1] {1}");
  EXPECT_ERROR(DecodeLog(Hex("1200")), kInvalidArgument, "no Predict call");
}

}  // namespace
}  // namespace tensorwire::testing
