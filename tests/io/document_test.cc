#include <cmath>

#include "io/documents.h"
#include "support.h"
#include "tensorwire/chunk.h"

namespace tensorwire::testing {
namespace {

TEST(DocumentTest, EveryFormatIsRecognizedByItsContent) {
  Generator random(14);
  for (const FormatInfo& format : AllFormats()) {
    if (format.name == "sparse" || format.name == "delimited") continue;
    for (int trial = 0; trial < 10; ++trial) {
      const Tensor tensor =
          random.Rearrange(random.NextTensor({DType::kInt64, {2, 1 + trial}}));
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
      const Document document = {.entries = {Entry::Of("é/1", tensor)},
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
      EXPECT_EQ(Must(ReadBytes(*bytes)).metadata, document.metadata);
    }
    EXPECT_EQ(kept, expected) << format;
    EXPECT_TRUE(
        Must(ReadBytes(Must(WriteBytes({.named = true}, {.format = format}))))
            .entries.empty());
    EXPECT_ERROR(WriteBytes({.entries = {Entry::Of("a", Tensor()),
                                         Entry::Of("a", Tensor())}},
                            {.format = format}),
                 "used twice");
  }
  EXPECT_ERROR(BytesOf(GoldenRagged(), "safetensors"),
               "entry 'x': safetensors holds dense tensors only");
}

TEST(DocumentTest, NarrowsToAnEntryARecordOrAMetaGraph) {
  for (const char* name : {"stored.npz", "deflated.npz", "two.safetensors"}) {
    const std::string file = Golden(std::string("containers/") + name);
    EXPECT_THAT(ValueIn(file, {.name = "counting"}),
                TensorEq(Counting(DType::kInt16)));
    EXPECT_THAT(ErrorOf(ValueIn(file)),
                AllOf(HasSubstr("--name"), HasSubstr("'half'")));
    EXPECT_ERROR(ValueIn(file, {.name = "nope"}), "no entry 'nope'");
    EXPECT_ERROR(WriteBytes(Must(ReadBytes(file)), {.format = "tfrecord"}),
                 "has no names");
  }
  const std::string records = Golden("records/gzip.tfrecord");
  EXPECT_THAT(ValueIn(records, {.index = 1}), TensorEq(Literal({2}, {0, 1})));
  EXPECT_ERROR(ValueIn(records, {.index = 3}), "no record 3 among its 3");
  EXPECT_ERROR(ValueIn(records), "--index");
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

TEST(DocumentTest, ASparseSpecIsEnoughToReadSerializeSparse) {
  for (const char* name : {"sparse_strings.pb", "sparse_variants.pb"}) {
    EXPECT_THAT(ValueIn(Golden(std::string("composites/") + name),
                        {.spec = GoldenSparse().spec()}),
                TensorEq(GoldenSparse()));
  }
}

TEST(DocumentTest, SuggestsTheRightReading) {
  const ReadOptions binary = {.format = "pb"};
  EXPECT_ERROR(ReadBytes("dtype: DT_FLOAT\n", binary), "--from pbtxt");
  EXPECT_ERROR(ReadBytes(R"({"dtype": 1})", binary), "--from json");
  EXPECT_ERROR(ReadBytes("[1, 2]", binary), "--from values");
  EXPECT_ERROR(ReadBytes(Golden("tensors/int8.pb"), {}, "A.PBTXT"),
               "--from pb");
  EXPECT_THAT(
      ErrorOf(ReadBytes(Golden("formats/request.pb"))),
      AllOf(HasSubstr("--type PredictRequest"), Not(HasSubstr("--lenient"))));
  EXPECT_ERROR(
      ReadBytes(ToStructuredValue(GoldenRagged().spec()).SerializeAsString()),
      "--type StructuredValue");
  EXPECT_ERROR(ReadBytes(Golden("specs/optional.pb")), "--type TypeSpecProto");
  EXPECT_ERROR(ReadBytes(Golden("models/v1/saved_model.pb")),
               "--type SavedModel");
  EXPECT_ERROR(
      ReadBytes(Golden("tensors/filled.pb"), {.type = "TensorDescription"}),
      "--type TensorProto");
  EXPECT_ERROR(ReadBytes("", {.format = "csv"}), "expected one of pb");
}

TEST(DocumentTest, AliasesOnlyWhatCanBeReadInPlaceUnlessTold) {
  SharedBytes file = SharedBytes::FromString(Golden("tensors/float32.pb"));
  const auto read = [&](const ReadOptions& options) {
    return std::get<Tensor>(
        Must(Must(ReadDocument(InputFile(file), "-", options)).OnlyValue()));
  };
  EXPECT_THAT(Must(read({}).view().As<float>()), ::testing::SizeIs(6));
  EXPECT_EQ(read({.aliasing = Aliasing::kAlways}).owner(), file.owner);
  file =
      SharedBytes::FromString(Must(BytesOf(Counting(DType::kFloat32), "npy")));
  EXPECT_EQ(read({}).owner(), file.owner);
  EXPECT_NE(read({.aliasing = Aliasing::kNever}).owner(), file.owner);

  std::string record = Must(Encode(Counting(DType::kUInt8)));
  const Document stream =
      Must(ReadBytes(Must(BytesOf(Counting(DType::kUInt8), "tfrecord"))));
  const Document one = Must(stream.read_record({record, nullptr}));
  record.assign(record.size(), '\0');
  EXPECT_THAT(one.OnlyValue(), TensorEq(Counting(DType::kUInt8)));
}

TEST(DocumentTest, NamesFilesThatItDoesNotRead) {
  // Example{features {feature {key: "x" value {int64_list {value: [1, 2,
  // 3]}}}}}
  EXPECT_ERROR(ReadBytes(Hex("0a0e 0a0c 0a0178 1207 1a05 0a03 010203")),
               "a tf.train.Example");
  EXPECT_ERROR(ReadBytes("\x89HDF\r\n\x1A\n"), "HDF5");
  EXPECT_ERROR(ReadBytes(Hex("1c000000") + "TFL3"), "TensorFlow Lite");
}

TEST(DocumentTest, ChunkStreamVersion1StillOpens) {
  RecordReader reader = Must(RecordReader::Open(
      Must(InputFile::Open(DataPath("formats/chunks_version_1.tfrecord")))));
  Assembler assembler(
      {.allocate = [](int64_t size) { return MapScratchFile(size); }});
  while (const auto record = Must(reader.Next())) Must(assembler.Add(*record));
  EXPECT_THAT(assembler.Finish(), TensorEq(Counting(DType::kInt32)));
}

std::string NpyFile(const std::string& header, const std::string& data) {
  return "\x93NUMPY\1" +
         std::string{'\0', static_cast<char>(header.size()), '\0'} + header +
         data;
}

TEST(NpyTest, ReadsWhatNumPyWritesAndWritesTheSame) {
  for (const char* name : {"c_order", "big_endian_fortran", "version_3"}) {
    EXPECT_THAT(ValueIn(Golden(std::string("npy/") + name + ".npy")),
                TensorEq(Counting(DType::kInt16)));
  }
  EXPECT_EQ(Must(BytesOf(Counting(DType::kInt16), "npy")),
            Golden("npy/c_order.npy"));
  EXPECT_THAT(ValueIn(Golden("npy/unicode.npy")),
              TensorEq(Literal<std::string_view>({3}, {"", "é", "語😀"})));
  EXPECT_THAT(
      ValueIn(NpyFile(
          R"({"shape": (1L,), u'fortran_order': False, 'descr': '>c8'})",
          Hex("3f800000 40000000"))),
      TensorEq(Literal<std::complex<float>>({1}, {{1, 2}})));
}

TEST(NpyTest, RefusesByCause) {
  const auto file = [](const std::string& descr, const std::string& shape,
                       const std::string& data) {
    return NpyFile("{'descr': " + descr +
                       ", 'fortran_order': False, 'shape': " + shape + "}",
                   data);
  };
  EXPECT_ERROR(ValueIn(file("'|O'", "()", "")), "pickled");
  EXPECT_ERROR(ValueIn(file("[('a', '<i4')]", "()", "")), "structured");
  EXPECT_ERROR(ValueIn(file("'<i4'", "(25000000000,)", "")), "truncated");
  EXPECT_ERROR(ValueIn(file("'|S0'", "(25000000000,)", "")),
               "--max-fill-bytes");
  EXPECT_ERROR(ValueIn(file("'<i4'", "(two,)", "")), "malformed");
  EXPECT_ERROR(ValueIn(file("'<U1'", "()", Hex("00d80000"))), "Unicode");
  EXPECT_ERROR(ValueIn(file("'|u1'", "()", "ab")), "--lenient");
  EXPECT_THAT(ValueIn(file("'|u1'", "()", "ab"), {.lenient = true}),
              TensorEq(Literal<uint8_t>({}, {'a'})));
  EXPECT_ERROR(BytesOf(Literal<std::string_view>({}, {{"a\0", 2}}), "npy"),
               "NUL");
  std::string flipped = Golden("containers/stored.npz");
  flipped[flipped.find(Hex("0000 0100 0200 0300"))] = 1;
  EXPECT_ERROR(ValueIn(flipped, {.name = "counting"}), "CRC");
  EXPECT_ERROR(ReadBytes(flipped.substr(0, 200)), "not a whole .npz");
}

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
               "element [1, 1]: int8 cannot hold 300");
  EXPECT_ERROR(ValueIn("[-9223372036854775809]", {.dtype = DType::kInt64}),
               "cannot hold");
  EXPECT_ERROR(ValueIn("[1, null]"), "element [1]");
  EXPECT_ERROR(ValueIn("[[1, 2], 3]"), "different depths: [1]");
  EXPECT_ERROR(ValueIn("[1,\n2"), "line 2");
  EXPECT_ERROR(ValueIn(std::string(65, '[')), "--max-depth");
  EXPECT_ERROR(ValueIn(R"({"values": [1]})"), "dense_shape");
  EXPECT_ERROR(
      ValueIn(R"({"indices": [[0]], "values": [1], "dense_shape": [2, 2]})"),
      "must have shape [?, 2]");
  EXPECT_ERROR(BytesOf(Literal<float>({int64_t{1} << 40, 0}, {}), "values"),
               "limit");
}

TEST(SafetensorsTest, RefusesEachMalformedHeader) {
  const auto file = [](const std::string& header, size_t data_size) {
    return std::string(1, static_cast<char>(header.size())) +
           std::string(7, '\0') + header + std::string(data_size, '\0');
  };
  const auto entry = [](const std::string& name, const std::string& dtype,
                        const std::string& offsets) {
    return '"' + name + R"(":{"dtype":")" + dtype +
           R"(","shape":[2],"data_offsets":)" + offsets + "}";
  };
  const std::string a = entry("a", "U8", "[0,2]");
  EXPECT_OK(ValueIn(file("{" + a + "}", 2)));
  EXPECT_ERROR(ValueIn(file("{" + a + "}", 1)), "truncated");
  EXPECT_ERROR(ValueIn(file("{" + a + "}", 3)), "belong to no entry");
  EXPECT_ERROR(
      ValueIn(file("{" + a + "," + entry("b", "U8", "[1,3]") + "}", 3)),
      "overlaps");
  EXPECT_ERROR(
      ValueIn(file("{" + a + "," + entry("a", "U8", "[2,4]") + "}", 4)), "gap");
  EXPECT_ERROR(ValueIn(file("{" + entry("a", "U16", "[0,2]") + "}", 2)),
               "needs 4");
  EXPECT_ERROR(ValueIn(file("{" + entry("a", "U8", "[-1,2]") + "}", 2)),
               "two data_offsets");
  EXPECT_ERROR(ValueIn(file("{" + entry("a", "F4", "[0,1]") + "}", 1)),
               "entry 'a': no tensor has the dtype 'F4'");
  EXPECT_ERROR(ValueIn(file(R"({"__metadata__":{"k":1}})", 0)),
               "strings to strings");
  EXPECT_ERROR(ValueIn(Hex("ffffff7f00000000") + "{"), "--max-index-bytes");
}

}  // namespace
}  // namespace tensorwire::testing
