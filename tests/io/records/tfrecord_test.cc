#include "tensorwire/tfrecord.h"

#include "io/file/binary_fields.h"
#include "test_helpers.h"

namespace tensorwire::testing {
namespace {

// A reader that gets one to three bytes at a time, as from a slow pipe.
RecordReader TrickleReader(std::string file, const Limits& limits = {}) {
  return Must(RecordReader::Open(
      InputFile([file = std::move(file),
                 at = size_t{0}](std::span<char> out) mutable {
        const size_t size =
            file.copy(out.data(), std::min(out.size(), 1 + at % 3), at);
        at += size;
        return size;
      }),
      {limits}));
}

// The good records, and then the error or "OK".
std::vector<std::string> Drain(RecordReader reader) {
  std::vector<std::string> records;
  auto next = reader.Next();
  for (; next.ok() && next->has_value(); next = reader.Next()) {
    records.emplace_back(Must(*next));
  }
  records.push_back(ErrorOf(next));
  return records;
}

std::string RecordFile(const std::vector<std::string>& records,
                       Compression compression = Compression::kNone) {
  StringSink sink;
  RecordWriter writer(&sink, {compression});
  for (const std::string& record : records) Must(writer.Write(record));
  Must(writer.Close());
  EXPECT_ERROR(writer.Write("late"), kFailedPrecondition, "closed");
  return sink.bytes();
}

TEST(RecordTest, ACompressedFileCannotBeCommittedBeforeClose) {
  const TemporaryFolder folder;
  const auto file = Must(OutputFile::Create(folder.Path("a.gz")));
  RecordWriter writer(file.get(), {Compression::kGzip});
  Must(writer.Write("abc"));
  EXPECT_ERROR(file->Commit(), kFailedPrecondition, "Close before Commit");
  EXPECT_EQ(folder.CountFiles(), 0);
  Must(writer.Close());
  Must(file->Commit());
  EXPECT_THAT(Drain(TrickleReader(ReadFile(folder.Path("a.gz")))),
              ElementsAre("abc", "OK"));
}

TEST(RecordTest, ReadsTensorFlowsFilesAndWritesItsFraming) {
  EXPECT_EQ(RecordFile({"abc"}),
            Hex("0300000000000000 b099490e 616263 6e57f121"));
  for (const char* name : {"plain", "gzip", "zlib"}) {
    EXPECT_THAT(
        Drain(TrickleReader(
            Golden(std::string("records/") + name + ".tfrecord"))),
        ElementsAre(TensorEq(Literal({1}, {0})), TensorEq(Literal({2}, {0, 1})),
                    TensorEq(Literal({3}, {0, 1, 2})), "OK"));
  }
}

TEST(RecordTest, ChecksumsOfEveryLengthFollowTheDefinition) {
  std::string bytes;
  uint32_t state = ~uint32_t{0};
  for (int i = 0; i < 600; ++i) {
    bytes += static_cast<char>(i * 37);
    state ^= static_cast<uint8_t>(bytes.back());
    for (int bit = 0; bit < 8; ++bit)
      state = (state >> 1) ^ (state % 2 == 1 ? 0x82F63B78 : 0);
    ASSERT_EQ(internal::Crc32c(bytes), ~state) << i;
    ASSERT_EQ(internal::Crc32c(bytes.substr(i / 3),
                               internal::Crc32c(bytes.substr(0, i / 3))),
              ~state)
        << i;
  }
}

TEST(RecordTest, ALengthThatLooksCompressedIsNot) {
  for (const size_t size : {0x8B1F, 0x9C78}) {
    const std::string record(size, 'x');
    const SharedBytes file = SharedBytes::FromString(RecordFile({record}));
    EXPECT_THAT(Drain(Must(RecordReader::Open(InputFile(file)))),
                ElementsAre(record, "OK"));
  }
  const std::string member = RecordFile({"a", ""}, Compression::kGzip);
  EXPECT_THAT(Drain(TrickleReader(member + member)),
              ElementsAre("a", "", "a", "", "OK"));
  EXPECT_THAT(Drain(TrickleReader("")), ElementsAre("OK"));
}

TEST(RecordTest, DamageComesAfterTheGoodRecordsWithItsPlace) {
  const std::string file = RecordFile({"abc", "defg"});
  for (size_t at = 19; at < file.size(); ++at) {
    std::string flipped = file;
    flipped[at] ^= 1;
    EXPECT_THAT(
        Drain(TrickleReader(flipped)),
        ElementsAre("abc", HasSubstr("record 1 at byte 19: the checksum")));
    if (at == 19) continue;
    EXPECT_THAT(
        Drain(TrickleReader(file.substr(0, at))),
        ElementsAre("abc",
                    HasSubstr("record 1 at byte 19: the file is truncated")));
  }
  for (const Compression compression :
       {Compression::kGzip, Compression::kZlib}) {
    const std::string packed = RecordFile({"abc", "defg"}, compression);
    for (size_t size = 1; size < packed.size(); ++size) {
      EXPECT_THAT(Drain(TrickleReader(packed.substr(0, size))).back(),
                  HasSubstr("truncated"));
    }
    EXPECT_THAT(Drain(TrickleReader(packed + "junk")),
                ElementsAre("abc", "defg", HasSubstr("damaged")));
  }
}

TEST(RecordTest, BlocksStayValidWhileLaterOnesAreRead) {
  std::vector<std::string> records;
  records.reserve(300);
  for (size_t i = 0; i < 300; ++i)
    records.emplace_back(i % 50 == 0 ? 200'000 : 7 * i, static_cast<char>(i));
  StringSink file;
  RecordWriter writer(&file, {Compression::kGzip});
  for (const std::string& record : records) Must(writer.Write(record));
  Must(writer.Close());
  RecordReader reader =
      Must(RecordReader::Open(InputFile(SharedBytes{file.bytes(), nullptr})));
  std::vector<RecordBlock> blocks;
  while (!blocks.emplace_back(Must(reader.NextBlock())).records.empty()) {
  }
  std::vector<std::string> read;
  for (const RecordBlock& block : blocks)
    read.insert(read.end(), block.records.begin(), block.records.end());
  EXPECT_TRUE(read == records);
}

TEST(RecordTest, ALongRecordGoesToTheSinkWithoutACopy) {
  struct Watcher final : Sink {
    absl::Status Write(std::string_view bytes) override {
      starts.push_back(bytes.data());
      return absl::OkStatus();
    }
    std::vector<const void*> starts;
  } sink;
  const std::string record(300'000, 'x');
  Must(RecordWriter(&sink).Write(record));
  EXPECT_THAT(sink.starts, ::testing::Contains(record.data()));
}

TEST(RecordTest, RefusesLongRecordsAndBombs) {
  const std::string bomb =
      RecordFile({std::string(1 << 20, '\0')}, Compression::kZlib);
  EXPECT_THAT(TrickleReader(bomb, {.max_fill_bytes = 1000}).Next(),
              IsOverLimit("max_fill_bytes"));
  EXPECT_THAT(TrickleReader(bomb, {.max_message_bytes = 1000}).Next(),
              IsOverLimit("max_message_bytes"));
}

TEST(WarmupTest, FollowsServingsRules) {
  const Model model = Must(Model::Load(DataPath("models/with_default")));
  const auto check = [&](const std::string& file) {
    RecordReader reader =
        Must(RecordReader::Open(InputFile(SharedBytes{file, nullptr})));
    return CheckWarmup(model.meta_graphs[0].signatures, &reader);
  };
  const PredictRequest good = {{"m"}, {{"x", Counting(DType::kFloat32)}}};
  StringSink sink;
  Must(WriteWarmup(std::vector{good, {{"m"}, {{"x", Counting(DType::kInt32)}}}},
                   &sink));
  EXPECT_EQ(
      ErrorOf(check(sink.bytes())),
      "record 1: input 'x': it is int32[2, 3], but must be float32[?, 3]");
  const std::string log = Drain(TrickleReader(sink.bytes()))[0];
  v1::PredictionLog message;
  ASSERT_TRUE(message.ParseFromString(log));
  EXPECT_THAT(message.predict_log().request().inputs().at("x"),
              TensorEq(good.inputs.at("x")));
  EXPECT_OK(check(RecordFile(std::vector(1000, log))));
  EXPECT_ERROR(check(RecordFile(std::vector(1001, log))), kInvalidArgument,
               "at most 1000");
  EXPECT_ERROR(WriteWarmup(std::vector(1001, good), &sink), kInvalidArgument,
               "at most 1000");
  EXPECT_ERROR(check(RecordFile({log}, Compression::kGzip)), kInvalidArgument,
               "compressed");
  EXPECT_ERROR(check(RecordFile({Must(Encode(good))})), kInvalidArgument,
               "wrap it in a PredictionLog");
  EXPECT_ERROR(check(RecordFile({"junk"})), kInvalidArgument,
               "not a PredictionLog");
  EXPECT_OK(check(RecordFile({""})));
  // The last member of the oneof is the call.
  const std::string session_run = Hex("2a00");
  EXPECT_ERROR(check(RecordFile({log + session_run})), kInvalidArgument,
               "SessionRunLog");
  EXPECT_OK(check(RecordFile({session_run + log})));
  EXPECT_ERROR(check(RecordFile({Hex("1200")})), kInvalidArgument,
               "ClassifyLog");
  EXPECT_ERROR(check(RecordFile({log}).substr(0, 20)), kInvalidArgument,
               "truncated");
}

TEST(WarmupTest, ACompositeOutputMustBeFilteredOut) {
  const Signatures signatures = LoadSignatures("structured");
  const Signature& signature = signatures.at("serving_default");
  PredictRequest request = {
      {"m"}, Must(BindInputs(signature, Generator(1).NextInputs(signature)))};
  const auto check = [&] {
    StringSink sink;
    Must(WriteWarmup({&request, 1}, &sink));
    RecordReader reader = TrickleReader(sink.bytes());
    return CheckWarmup(signatures, &reader);
  };
  EXPECT_ERROR(check(), kInvalidArgument, "cannot return");
  request.output_filter = {
      std::ranges::find(signature.outputs, true, &Parameter::servable)->name};
  EXPECT_OK(check());
}

// The records that are saved, with each loss in its place.
std::vector<std::string> Salvage(const std::string& file) {
  std::vector<std::string> seen;
  RecordReader reader = Must(RecordReader::Open(
      InputFile(SharedBytes{file, nullptr}),
      {.on_damage = [&](const absl::Status& loss) {
        seen.emplace_back(absl::IsDataLoss(loss) ? "lost" : "?");
      }}));
  while (const auto record = Must(reader.Next())) seen.emplace_back(*record);
  return seen;
}

TEST(RecordTest, SkippingDamageLosesOnlyTheDamagedRecord) {
  const std::string first = RecordFile({"first"});
  const std::string middle = RecordFile({std::string(40, 'm')});
  const std::string last = RecordFile({"last"});
  for (size_t at = 0; at < middle.size(); ++at) {
    std::string flipped = middle;
    flipped[at] ^= 0x10;
    for (const std::string& damaged :
         {flipped, middle.substr(0, std::max<size_t>(at, 1))}) {
      EXPECT_THAT(Salvage(first + damaged + last),
                  ElementsAre("first", "lost", "last"))
          << at;
      EXPECT_THAT(Salvage(damaged + last), ElementsAre("lost", "last"));
      EXPECT_THAT(Salvage(first + damaged), ElementsAre("first", "lost"));
    }
  }
  std::string nested = RecordFile({first + "x"});
  nested[nested.size() - 5] ^= 1;
  EXPECT_THAT(Salvage(nested + last), ElementsAre("lost", "last"));
  const std::string packed = RecordFile({"a", "b"}, Compression::kGzip);
  EXPECT_THAT(Salvage(packed.substr(0, packed.size() - 8)),
              ElementsAre("a", "b", "lost"));
  EXPECT_THROW(Salvage("no records at all"), std::runtime_error);
  EXPECT_THAT(
      TrickleReader(nested).Next(),
      Advises(absl::StatusCode::kDataLoss, Remedy{Remedy::Kind::kSkipDamaged}));
}

}  // namespace
}  // namespace tensorwire::testing
