#include "absl/strings/str_join.h"
#include "support.h"
#include "tensorwire/serving.h"

namespace tensorwire::testing {
namespace {

Signatures LoadSignatures(const std::string& model) {
  const Model loaded = Must(Model::Load(DataPath("models/" + model)));
  return Must(loaded.Select())->signatures;
}

Signature DefaultSignature(const std::string& model) {
  return LoadSignatures(model).at("serving_default");
}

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
        "there are 'on_gpu'");
    EXPECT_ERROR(model.Select({"gpu"}), "'serve', 'serve,gpu'");
  }
  EXPECT_ERROR(Model::Load(DataPath("models")), "no saved_model.pb");
  EXPECT_ERROR(Model::Load(DataPath("tensors/float32.pb")), "no MetaGraph");
  EXPECT_ERROR(
      Model::Load(DataPath("models/v1"), {.limits = {.max_index_bytes = 10}}),
      "--max-index-bytes");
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
               "unknown dtype");
  EXPECT_ERROR(ToTensorInfo(GoldenSparse().spec(), {{"one"}}),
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
  EXPECT_THAT(CompareSignatures(old_version, renamed).at(0).description,
              HasSubstr("moved from input 'feats.ids'"));
}

TEST(BindingTest, FlattensToTheRightKeysAndBack) {
  const Signature signature = DefaultSignature("structured");
  Generator random(9);
  for (int trial = 0; trial < 20; ++trial) {
    const NamedValues values = random.NextInputs(signature);
    const NamedTensors flat = Must(BindInputs(signature, values));
    ASSERT_THAT(flat.at("x_2"), TensorEq(Flatten(values.at("x"))[1]));
    ASSERT_EQ(flat.at("x_2").shape().dim(0), flat.at("x_1").shape().dim(0) + 1);
    const NamedValues back = Must(AssembleInputs(signature, flat));
    for (const auto& [name, value] : values) {
      ASSERT_THAT(back.at(name), TensorEq(value));
    }
  }
  EXPECT_EQ(Must(FindInput(signature, "feats_2"))->name, "feats.ids");
  Signature clashing = signature;
  clashing.inputs[0].name = "pair";
  EXPECT_ERROR(FindInput(clashing, "pair"), "ambiguous");
  EXPECT_EQ(Must(BindInputs(DefaultSignature("with_default"),
                            {{"x", Counting(DType::kFloat32)}}))
                .size(),
            1);
  EXPECT_ERROR(BindInputs(DefaultSignature("v1"), {{"sparse", GoldenSparse()}}),
               "cannot feed");
}

TEST(BindingTest, ReportsEveryMismatchAtOnce) {
  const Signatures signatures = LoadSignatures("structured");
  const Signature& signature = signatures.begin()->second;
  NamedValues values = Generator(10).NextInputs(signature);
  PredictRequest request = {.inputs = Must(BindInputs(signature, values)),
                            .output_filter = {"total", "total", "nope"}};
  values.erase("x");
  values.insert_or_assign("x_1", Literal({1}, {1}));
  values.insert_or_assign("pair.0", Counting(DType::kFloat32));
  values.emplace("stray", Tensor());
  values.emplace("pair_1", Int64s({}));
  EXPECT_THAT(
      ErrorOf(BindInputs(signature, values)),
      AllOf(HasSubstr("input 'x' (keys 'x', 'x_2') is missing"),
            HasSubstr("it is int32[1], but must be int64[?]"),
            HasSubstr("it is float32[2, 3], but must be float32[?]"),
            HasSubstr("unknown input 'stray'"), HasSubstr("given twice")));
  request.inputs["x_2"] = Int64s({0, 1000});
  request.inputs["stray"] = Tensor();
  request.inputs.erase("feats_1");
  EXPECT_THAT(
      ErrorOf(CheckRequest(signatures, request)),
      AllOf(HasSubstr("row_splits_0[1] is 1000"),
            HasSubstr("key 'feats_1' is missing"),
            HasSubstr("unknown input key 'stray'"), HasSubstr("'total' twice"),
            HasSubstr("unknown output 'nope'")));
}

TEST(BindingTest, PutsOutputsBackTogether) {
  const Signature signature = DefaultSignature("v1");
  const Composite ragged = Must(Composite::Ragged(
      Literal<std::string_view>({1}, {"a"}), {Int64s({0, 1})}));
  for (const NamedTensors& outputs :
       {NamedTensors{{"ragged", Must(SerializeComposite(ragged))}},
        NamedTensors{{"ragged/flat_values:0", ragged.components()[0]},
                     {"ragged/row_splits_0:0", ragged.components()[1]}}}) {
    EXPECT_THAT(Must(AssembleOutputs(signature, outputs)).at("ragged"),
                TensorEq(ragged));
  }
  EXPECT_THAT(
      ErrorOf(AssembleOutputs(signature,
                              {{"dense", Int64s({})}, {"extra", Tensor()}})),
      AllOf(HasSubstr("output 'dense'"), HasSubstr("unknown output 'extra'")));
}

TEST(BindingTest, ALimitKeepsItsCode) {
  const NamedTensors outputs = {
      {"ragged", Must(SerializeComposite(GoldenRagged()))}};
  EXPECT_TRUE(
      absl::IsResourceExhausted(AssembleOutputs(DefaultSignature("v1"), outputs,
                                                {.limits = {.max_depth = 1}})
                                    .status()));
}

TEST(ServingTest, ReadsSignaturesOutOfAMetadataResponse) {
  const Model model = Must(Model::Load(DataPath("models/with_default")));
  v1::GetModelMetadataResponse response;
  EXPECT_ERROR(FromProto(response), "no signature_def");
  auto& any = (*response.mutable_metadata())["signature_def"];
  any.set_type_url("type.googleapis.com/tensorflow.serving.SignatureDefMap");
  any.set_value(model.meta_graphs[0].definitions.SerializeAsString());
  const Signatures signatures = Must(FromProto(response));
  ASSERT_EQ(signatures.size(), 1);
  EXPECT_THAT(InputsOf(signatures.at("serving_default")),
              ElementsAre("gain=gain", "x=x"));
}

}  // namespace
}  // namespace tensorwire::testing
