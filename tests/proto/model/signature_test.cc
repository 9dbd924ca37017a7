#include "absl/strings/str_join.h"
#include "tensorwire/serving.h"
#include "test_helpers.h"

namespace tensorwire::testing {
namespace {

std::vector<std::string> InputsOf(const Signature& signature) {
  std::vector<std::string> inputs;
  inputs.reserve(signature.inputs.size());
  for (const Parameter& input : signature.inputs) {
    inputs.push_back(input.name + "=" + absl::StrJoin(input.keys, "+"));
  }
  return inputs;
}

TEST(ModelTest, RecoversInputsFromTheObjectGraph) {
  for (const char* model : {"structured", "resaved/saved_model.pb"}) {
    const Signature signature = DefaultSignature(model);
    EXPECT_TRUE(signature.inputs_recovered);
    EXPECT_THAT(InputsOf(signature),
                ElementsAre("x_1=x_1", "x=x+x_2", "feats.doc=feats+feats_1",
                            "feats.ids=feats_2+feats_3+feats_4", "pair.0=pair",
                            "pair.1=pair_1"));
    EXPECT_EQ(ToString(signature.inputs[3].spec), "sparse int32[?, 10]");
  }
}

TEST(ModelTest, NeverGuessesFromSuffixes) {
  const Signature signature = DefaultSignature("detached");
  EXPECT_FALSE(signature.inputs_recovered);
  EXPECT_EQ(signature.inputs.size(), 10);
}

TEST(ModelTest, SelectsByExactTagsInBinaryAndText) {
  for (const char* name : {"models/v1", "models/v1_text"}) {
    const Model model = Must(Model::Load(DataPath(name)));
    const Signature* signature =
        Must(FindSignature(Must(model.Select())->signatures));
    EXPECT_THAT(InputsOf(*signature),
                ElementsAre("dense=dense", "ragged=ragged", "sparse=sparse"));
    EXPECT_FALSE(signature->outputs[1].servable);
    EXPECT_ERROR(
        FindSignature(Must(model.Select({"gpu", "serve"}))->signatures),
        kNotFound, "there are 'on_gpu'");
    EXPECT_ERROR(model.Select({"gpu"}), kNotFound, "'serve', 'serve,gpu'");
  }
  EXPECT_ERROR(Model::Load(DataPath("models")), kNotFound, "no saved_model.pb");
  EXPECT_ERROR(Model::Load(DataPath("tensors/float32.pb")), kInvalidArgument,
               "no MetaGraph");
  EXPECT_THAT(
      Model::Load(DataPath("models/v1"), {.limits = {.max_index_bytes = 10}}),
      IsOverLimit("max_index_bytes"));
}

TEST(TensorInfoTest, EveryEncodingGoesBothWays) {
  const auto infos = DefaultSignature("v1").definition.inputs();
  for (const auto& [key, info] : infos) {
    TensorInfoOptions options = {{info.name()}};
    if (key == "sparse") {
      options = {{"sparse/indices:0", "sparse/values:0", "sparse/shape:0"}};
    }
    if (key == "ragged") {
      options = {{"ragged/flat_values:0", "ragged/row_splits_0:0"}};
    }
    EXPECT_EQ(
        Must(ToTensorInfo(Must(FromProto(info)), options)).SerializeAsString(),
        info.SerializeAsString())
        << key;
  }
  const v1::TensorInfo composite =
      Must(ToTensorInfo(GoldenSparse().spec(), {.coo_sparse = false}));
  EXPECT_EQ(composite.composite_tensor().components_size(), 3);
  EXPECT_EQ(Must(FromProto(composite)), ValueSpec(GoldenSparse().spec()));
  EXPECT_EQ(ToString(Must(
                FromProto(FromText<v1::TensorInfo>("dtype: DT_FLOAT_REF")))),
            "float32[...]");
  EXPECT_ERROR(FromProto(FromText<v1::TensorInfo>("dtype: 33")),
               kInvalidArgument, "unknown dtype");
  EXPECT_ERROR(ToTensorInfo(GoldenSparse().spec(), {{"one"}}), kInvalidArgument,
               "needs 3 tensor names");
}

TEST(CompareSignaturesTest, ClassesEachChange) {
  const auto changes = [](const std::string& before, const std::string& after) {
    const auto read = [](const std::string& text) {
      return Signatures{
          {"s", Must(FromProto(FromText<v1::SignatureDef>(text)))}};
    };
    std::string summary;
    for (const SignatureChange& change :
         CompareSignatures(read(before), read(after))) {
      summary += change.breaking ? "breaking" : "compatible";
    }
    return summary;
  };
  const auto tensor = [](const std::string& side, const std::string& dtype,
                         int size) {
    return side + " { key: 'x' value { dtype: " + dtype +
           " tensor_shape { dim { size: " + std::to_string(size) + " } } } }";
  };
  const std::string in = tensor("inputs", "DT_FLOAT", 3);
  const std::string out = tensor("outputs", "DT_FLOAT", 3);
  const std::string optional = in + "defaults { key: 'x' value {} }";
  const std::vector<std::array<std::string, 3>> cases = {
      {in, in, ""},
      {in, tensor("inputs", "DT_FLOAT", -1), "compatible"},
      {tensor("inputs", "DT_FLOAT", -1), in, "breaking"},
      {in, tensor("inputs", "DT_DOUBLE", 3), "breaking"},
      {out, tensor("outputs", "DT_FLOAT", -1), "breaking"},
      {tensor("outputs", "DT_FLOAT", -1), out, "compatible"},
      {"", in, "breaking"},
      {in, "", "breaking"},
      {"", optional, "compatible"},
      {optional, in, "breaking"},
      {"", out, "compatible"},
      {out, "", "breaking"},
      {"", "method_name: 'm'", "breaking"},
      {"", "outputs { key: 'x' value { coo_sparse {} dtype: DT_FLOAT } }",
       "breaking"}};
  for (const auto& [before, after, expected] : cases) {
    EXPECT_EQ(changes(before, after), expected) << before << " to " << after;
  }

  const Signatures old_version = LoadSignatures("structured");
  EXPECT_TRUE(
      CompareSignatures(old_version, LoadSignatures("resaved")).empty());
  EXPECT_TRUE(CompareSignatures(old_version, {}).at(0).breaking);
  EXPECT_FALSE(CompareSignatures({}, old_version).at(0).breaking);
  Signatures renamed = old_version;
  renamed.begin()->second.inputs[3].name = "feats.other";
  const SignatureChange change = CompareSignatures(old_version, renamed).at(0);
  EXPECT_THAT(change.description, HasSubstr("'feats.ids' was renamed"));
  EXPECT_FALSE(change.breaking);
}

TEST(ServingTest, ReadsSignaturesOutOfAMetadataResponse) {
  const Model model = Must(Model::Load(DataPath("models/with_default")));
  v1::GetModelMetadataResponse response;
  EXPECT_ERROR(FromProto(response), kNotFound, "no signature_def");
  auto& any = (*response.mutable_metadata())["signature_def"];
  any.set_type_url("type.googleapis.com/tensorflow.serving.SignatureDefMap");
  any.set_value(model.meta_graphs[0].definitions.SerializeAsString());
  const Signatures signatures = Must(FromProto(response));
  ASSERT_EQ(signatures.size(), 1);
  EXPECT_THAT(InputsOf(signatures.at("serving_default")),
              ElementsAre("gain=gain", "x=x"));
}

TEST(ModelTest, OpensWithoutTagsAndWithLaterDTypes) {
  const Model model = Must(Model::Parse(R"(
      meta_graphs { meta_info_def { tags: "train" } }
      meta_graphs { signature_def { key: "s" value {
        inputs { key: "x" value { dtype: DT_INT2 } } } } })",
                                        MessageFormat::kText));
  EXPECT_EQ(
      ToString(Must(model.Select({""}))->signatures.at("s").inputs[0].spec),
      "dtype(31)[...]");
}

TEST(ServingTest, AMetadataResponseKeepsServingsTypeUrlInEveryFormat) {
  const Signatures signatures = LoadSignatures("with_default");
  const v1::GetModelMetadataResponse response =
      MakeModelMetadata({"m", "", 3}, signatures);
  for (const MessageFormat format :
       {MessageFormat::kBinary, MessageFormat::kText, MessageFormat::kJson}) {
    v1::GetModelMetadataResponse read;
    Must(ParseMessage(Must(SerializeMessage(response, format)), format, &read));
    EXPECT_EQ(read.metadata().at("signature_def").type_url(),
              "type.googleapis.com/tensorflow.serving.SignatureDefMap");
    EXPECT_EQ(read.model_spec().version().value(), 3);
    EXPECT_TRUE(CompareSignatures(Must(FromProto(read)), signatures).empty());
  }
  EXPECT_TRUE(Must(FromProto(FromText<v1::GetModelMetadataResponse>(R"(
      metadata { key: "signature_def" value {
        [type.googleapis.com/tensorflow.serving.SignatureDefMap] { signature_def { key: "s" } } } })")))
                  .contains("s"));
}

}  // namespace
}  // namespace tensorwire::testing
