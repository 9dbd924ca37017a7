
#include "io/document/record_source.h"
#include "io/document/source.h"
#include "io/documents.h"
#include "tensorwire/chunk.h"
#include "test_helpers.h"

namespace tensorwire::testing {
namespace {

TEST(DocumentTest, EveryFormatIsRecognizedByItsContent) {
  Generator random(14);
  for (const FormatInfo& format : AllFormats()) {
    if (format.name == "sparse" || format.name == "delimited" ||
        format.name == "checkpoint" || format.name == "oip") {
      continue;
    }
    for (int trial = 0; trial < 10; ++trial) {
      const Tensor tensor =
          random.Rearrange(random.NextTensor({DType::kInt64, {2, 2 + trial}}));
      const Document document =
          Must(ReadBytes(Must(BytesOf(tensor, std::string(format.name)))));
      ASSERT_EQ(document.format, format.name);
      ASSERT_THAT(document.OnlyValue(), TensorEq(tensor));
    }
  }
  // An int4 tensor starts with the bytes of a ZLIB header.
  EXPECT_THAT(ValueIn(Must(Encode(Counting(DType::kInt4)))),
              TensorEq(Counting(DType::kInt4)));
  EXPECT_THAT(ValueIn(Must(BytesOf(GoldenRagged(), "delimited")),
                      {.format = "delimited"}),
              TensorEq(GoldenRagged()));
  EXPECT_EQ(Must(BytesOf(GoldenSparse(), "sparse")),
            Golden("composites/sparse_strings.pb"));
  EXPECT_THAT(
      ValueIn(Golden("composites/sparse_variants.pb"), {.format = "sparse"}),
      TensorEq(GoldenSparse()));
}

TEST(DocumentTest, AContainerKeepsADTypeOrRefusesItByName) {
  Generator random(15);
  const std::map<std::string, int> held = {
      {"twa", 30}, {"hurray", 19}, {"safetensors", 18}, {"npz", 15}};
  for (const auto& [format, expected] : held) {
    int kept = 0;
    for (const DTypeInfo& info : AllDTypes()) {
      const Tensor tensor =
          info.dtype == DType::kString
              ? Literal<std::string_view>({2}, {"a", ""})
              : random.Rearrange(random.NextTensor({info.dtype, {3, 7}}));
      const Values document = {.entries = {Entry::Of("é/1", tensor)},
                               .named = true,
                               .metadata = {{"k", "\"é\n"}}};
      const absl::StatusOr<std::string> bytes = WriteBytes(
          document, {.format = format, .compression = Compression::kGzip});
      if (!bytes.ok()) {
        EXPECT_THAT(ErrorOf(bytes), AllOf(HasSubstr("entry 'é/1'"),
                                          HasSubstr(std::string(info.name))));
        continue;
      }
      ++kept;
      EXPECT_THAT(ValueIn(*bytes, {.name = "é/1"}), TensorEq(tensor)) << format;
      EXPECT_EQ(Must(ReadBytes(*bytes)).values().metadata, document.metadata);
    }
    EXPECT_EQ(kept, expected) << format;
    EXPECT_TRUE(
        Must(ReadBytes(Must(WriteBytes({.named = true}, {.format = format}))))
            .values()
            .entries.empty());
    EXPECT_ERROR(WriteBytes({.entries = {Entry::Of("a", Tensor()),
                                         Entry::Of("a", Tensor())}},
                            {.format = format}),
                 kInvalidArgument, "used twice");
  }
  EXPECT_ERROR(BytesOf(GoldenRagged(), "safetensors"), kInvalidArgument,
               "entry 'x': safetensors holds dense tensors only");
}

TEST(DocumentTest, NarrowsToAnEntryARecordOrAMetaGraph) {
  for (const char* name : {"stored.npz", "deflated.npz", "two.safetensors"}) {
    const std::string file = Golden(std::string("containers/") + name);
    EXPECT_THAT(ValueIn(file, {.name = "counting"}),
                TensorEq(Counting(DType::kInt16)));
    EXPECT_THAT(ValueIn(file),
                Suggests(Remedy::Kind::kChooseEntry,
                         {Must(ReadBytes(file)).values().entries[0].name,
                          Must(ReadBytes(file)).values().entries[1].name}));
    EXPECT_ERROR(ValueIn(file, {.name = "nope"}), kNotFound, "no entry 'nope'");
    EXPECT_ERROR(WriteBytes(Must(ReadBytes(file)), {.format = "tfrecord"}),
                 kInvalidArgument, "columns of Examples");
  }
  const std::string records = Golden("records/gzip.tfrecord");
  EXPECT_THAT(ValueIn(records, {.index = 1}), TensorEq(Literal({2}, {0, 1})));
  EXPECT_ERROR(ValueIn(records, {.index = 3}), kOutOfRange,
               "no record 3 among its 3");
  EXPECT_THAT(ValueIn(records), Suggests(Remedy::Kind::kChooseRecord));
  const std::string archive =
      Must(WriteBytes(Must(ReadBytes(records)), {.format = "twa"}));
  EXPECT_EQ(Must(WriteBytes(Must(ReadBytes(archive)), {.format = "tfrecord"})),
            Golden("records/plain.tfrecord"));
  const Document model = Must(ReadDocument(DataPath("models/v1/saved_model.pb"),
                                           {.tags = {"serve", "gpu"}}));
  EXPECT_THAT(Must(WriteBytes(model, {.format = "pbtxt"})),
              HasSubstr("on_gpu"));
  EXPECT_THAT(ValueIn(Golden("formats/request.pb"),
                      {.type = "PredictRequest", .name = "x"}),
              TensorEq(Counting(DType::kFloat32)));
}

TEST(DocumentTest, SaysWhatKindItIs) {
  using enum Document::Kind;
  const auto kind = [](const std::string& name, const std::string& type = "") {
    return Must(ReadDocument(DataPath(name), {.type = type})).kind();
  };
  EXPECT_EQ(kind("npy/c_order.npy"), kValue);
  EXPECT_EQ(kind("formats/version_1.twa"), kNamedValues);
  EXPECT_EQ(kind("formats/request.pb", "PredictRequest"), kMessage);
  EXPECT_EQ(kind("models/v1"), kModel);
  EXPECT_EQ(kind("records/gzip.tfrecord"), kRecords);
}

TEST(SourceTest, OpensSiblingsAndNothingOutsideTheirFolder) {
  const auto file = Must(internal::Source::Open(DataPath("npy/c_order.npy")));
  EXPECT_EQ(Must(Must(file.OpenSibling("unicode.npy")).ReadAll()).bytes,
            Golden("npy/unicode.npy"));
  EXPECT_ERROR(file.OpenSibling("../tensors/int8.pb"), kInvalidArgument,
               "outside");
  EXPECT_ERROR(file.OpenSibling(DataPath("npy/unicode.npy")), kInvalidArgument,
               "outside");
  const internal::Source bytes(InputFile(SharedBytes{}), DataPath("npy/a"));
  EXPECT_ERROR(bytes.OpenSibling("unicode.npy"), kNotFound, "a stream has no");
}

TEST(DocumentTest, ASparseSpecIsEnoughToReadSerializeSparse) {
  for (const char* name : {"sparse_strings.pb", "sparse_variants.pb"}) {
    EXPECT_THAT(ValueIn(Golden(std::string("composites/") + name),
                        {.spec = GoldenSparse().spec()}),
                TensorEq(GoldenSparse()));
  }
}

TEST(DocumentTest, SuggestsTheRightReading) {
  const ReadOptions binary = {.format = "pb"};
  EXPECT_THAT(ReadBytes("dtype: DT_FLOAT\n", binary),
              Suggests(Remedy::Kind::kSetInputFormat, {"pbtxt"}));
  EXPECT_THAT(ReadBytes(R"({"dtype": 1})", binary),
              Suggests(Remedy::Kind::kSetInputFormat, {"json"}));
  EXPECT_THAT(ReadBytes("[1, 2]", binary),
              Suggests(Remedy::Kind::kSetInputFormat, {"values"}));
  EXPECT_THAT(ReadBytes(Golden("tensors/int8.pb"), {}, "A.PBTXT"),
              Suggests(Remedy::Kind::kSetInputFormat, {"pb"}));
  EXPECT_TRUE(RemediesOf(ReadBytes("dtype: NO_SUCH", binary).status()).empty());
  EXPECT_THAT(ReadBytes(Golden("formats/request.pb"), {.type = "TensorProto"}),
              Suggests(Remedy::Kind::kSetType, {"PredictRequest"}));
  EXPECT_THAT(
      ReadBytes(Golden("tensors/filled.pb"), {.type = "TensorDescription"}),
      Suggests(Remedy::Kind::kSetType, {"TensorProto"}));
  EXPECT_ERROR(ReadBytes("", {.format = "xlsx"}), kInvalidArgument,
               "expected one of pb");
}

TEST(DocumentTest, AliasesOnlyWhenAsked) {
  SharedBytes file = SharedBytes::FromString(Golden("tensors/float32.pb"));
  const auto read = [&](const ReadOptions& options) {
    return std::get<Tensor>(
        Must(Must(ReadDocument(InputFile(file), "-", options)).OnlyValue()));
  };
  EXPECT_THAT(Must(read({}).view().As<float>()), ::testing::SizeIs(6));
  EXPECT_EQ(read({.aliasing = Aliasing::kAlways}).owner(), file.owner);
  file =
      SharedBytes::FromString(Must(BytesOf(Counting(DType::kFloat32), "npy")));
  EXPECT_EQ(read({.aliasing = Aliasing::kWhenAligned}).owner(), file.owner);
  EXPECT_NE(read({}).owner(), file.owner);

  std::string record = Must(Encode(Counting(DType::kUInt8)));
  const Document stream =
      Must(ReadBytes(Must(BytesOf(Counting(DType::kUInt8), "tfrecord"))));
  const Document one =
      Must(stream.records()->source().parser().Parse({record, nullptr}));
  record.assign(record.size(), '\0');
  EXPECT_THAT(one.OnlyValue(), TensorEq(Counting(DType::kUInt8)));
}

TEST(DocumentTest, NamesFilesThatItDoesNotRead) {
  for (const char* name :
       {"a.pb", "a.safetensors", "a.npy", "a.npz", "a.twa", "a.tfrecord",
        "saved_model.pb", "a.json", "a.index"}) {
    const auto pointer = ReadBytes(
        "version https://git-lfs.example/spec/v1\nsize 9\n", {}, name);
    EXPECT_ERROR(pointer, kInvalidArgument, "Git LFS");
    EXPECT_TRUE(RemediesOf(pointer.status()).empty());
  }
  EXPECT_ERROR(ReadBytes("\x89PNG\r\n\x1A\n"), kInvalidArgument, "PNG");
  // GraphDef{node {name: "x" op: "Const"}}
  EXPECT_ERROR(
      ReadBytes(Hex("0a0a 0a0178 1205") + "Const", {}, "saved_model.pb"),
      kInvalidArgument, "GraphDef");
  EXPECT_ERROR(ReadBytes("\x89HDF\r\n\x1A\n"), kInvalidArgument, "HDF5");
  EXPECT_ERROR(ReadBytes(Hex("1c000000") + "TFL3"), kInvalidArgument,
               "TensorFlow Lite");
}

TEST(DocumentTest, ChunkStreamVersion1StillOpens) {
  RecordReader reader = Must(RecordReader::Open(
      Must(InputFile::Open(DataPath("formats/chunks_version_1.tfrecord")))));
  Assembler assembler(
      {.allocate = [](int64_t size) { return MapScratchFile(size); }});
  while (const auto record = Must(reader.Next())) Must(assembler.Add(*record));
  EXPECT_THAT(assembler.Finish(), TensorEq(Counting(DType::kInt32)));
}

TEST(DocumentTest, OpensAMessageAsTheOneTypeThatFits) {
  const auto type_of = [](const std::string& bytes) {
    return Must(ReadBytes(bytes)).message()->type;
  };
  EXPECT_EQ(type_of(Golden("formats/request.pb")), "PredictRequest");
  EXPECT_EQ(type_of(Golden("formats/request.json")), "PredictRequest");
  EXPECT_EQ(type_of(Golden("formats/request.pbtxt")), "PredictRequest");
  EXPECT_EQ(type_of(Golden("specs/optional.pb")), "TypeSpecProto");
  EXPECT_EQ(
      type_of(ToStructuredValue(GoldenRagged().spec()).SerializeAsString()),
      "StructuredValue");
  EXPECT_EQ(Must(ReadBytes(Golden("models/v1/saved_model.pb"))).kind(),
            Document::Kind::kModel);
  EXPECT_EQ(Must(ReadBytes(Golden("formats/warmup.tfrecord"), {.index = 0}))
                .values()
                .entries.at(0)
                .name,
            "request/x");
  // Its content is short, and would parse as an allocation.
  EXPECT_ERROR(ReadBytes(Hex("0801 1204 1202 0802 2202 0801")),
               kInvalidArgument, "needs 8");
}

TEST(DocumentTest, SaysWhenTwoTypesFitAndWhenValuesAreFilledIn) {
  const Tensor four = Literal<float>({1, 4}, {1, 2, 3, 4});
  EXPECT_THAT(Must(ReadBytes(Describe(four).SerializeAsString())).doubt,
              Suggests(Remedy::Kind::kSetType, {"TensorDescription"}));
  EXPECT_OK(Must(ReadBytes(Must(Encode(four)))).doubt);
  const std::string text =
      "dtype: DT_FLOAT tensor_shape { dim { size: 5 } } float_val: [1, 2]";
  for (const std::string& file :
       {text, FromText(text).SerializeAsString(),
        "inputs { key: 'x' value { " + text + " } }"}) {
    EXPECT_EQ(Must(ReadBytes(file)).values().entries.at(0).filled, 3);
  }
}

TEST(DocumentTest, TheRestLayoutOfMetadataStandsForAModel) {
  const Document reply =
      Must(ReadBytes(R"({"model_spec": {"name": "m", "version": "1"},
      "metadata": {"signature_def": {"signature_def": {"s": {"defaults": {},
        "outputs": {"y": {"dtype": "DT_FLOAT", "name": "y:0"}}}}}}})"));
  ASSERT_EQ(reply.kind(), Document::Kind::kModel);
  EXPECT_EQ(Must(reply.model()->model.Select())
                ->signatures.at("s")
                .outputs.at(0)
                .name,
            "y");
}

TEST(DocumentTest, WritesNothingThatCannotBeReadBack) {
  const Tensor two = Literal<uint8_t>({1}, {2});
  for (const char* format : {"twa", "npy", "npz", "safetensors", "pb"}) {
    EXPECT_ERROR(
        BytesOf(Tensor::Borrow(Must(two.view().Reinterpret(DType::kBool))),
                format),
        kInvalidArgument, "expected 0 or 1");
  }
  const auto named = [&](size_t size) {
    return Values{.entries = {Entry::Of(std::string(size, 'n'), two)},
                  .named = true};
  };
  EXPECT_THAT(ValueIn(Must(WriteBytes(named(65531), {.format = "npz"}))),
              TensorEq(two));
  EXPECT_ERROR(WriteBytes(named(65532), {.format = "npz"}), kInvalidArgument,
               "at most 65531");
  const Document none = Must(ReadBytes(Must(WriteBytes(
      Must(ReadBytes("", {.format = "tfrecord"})), {.format = "twa"}))));
  EXPECT_EQ(Must(WriteBytes(none, {.format = "tfrecord"})), "");
  EXPECT_EQ(Must(ReadBytes(Must(BytesOf(two, "gz"))))
                .records()
                ->source()
                .stored()
                ->compression(),
            Compression::kGzip);
}

TEST(DocumentTest, SaysWhatRaggedRowsLose) {
  std::string notes;
  const Composite rows =
      Must(Composite::Ragged(Int64s({7}), {Literal({2}, {0, 1})}));
  Must(WriteBytes(
      {.entries = {Entry::Of("x", rows)}},
      {.format = "pb",
       .form = CompositeForm::kRaggedRows,
       .on_omission = [&](std::string_view what) { notes += what; }}));
  EXPECT_THAT(notes, HasSubstr("int32"));
}

}  // namespace
}  // namespace tensorwire::testing
