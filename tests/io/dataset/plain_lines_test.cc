// The scanner of plain lines against the general reader.

#include "io/dataset/plain_lines.h"

#include <array>
#include <bit>
#include <charconv>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/match.h"
#include "io/documents.h"
#include "test_helpers.h"

namespace tensorwire::testing {
namespace {

// clang-format off
const std::vector<std::string> kPlainValues = {
    "0", "-7", "true", "false", "null", "16777217", "9007199254740993",
    "9223372036854775807", "-9223372036854775808",
    "-0", "0.1", "1.50", "1E3", "1e-50", "1e39", "1e-40", "16777217.0",
    "1700000100.0", "0.10000000149011612", "0.30000000000000004",
    "1.00000005960464477539062501", "NaN", "Infinity", "-Infinity",
    R"("")", R"("NaN")", R"("é")", R"("a\n\"\/\u00e9\ud83d\ude00\u0000")",
    R"({ "b64" : "/w==" })", "[]", "[ ]", "[1]", "[1 , 2.5]", R"(["a","b"])",
    "[[]]", "[[1], [], [2, 3]]", R"([{"b64": "YQ=="}])"};
const std::vector<std::string> kOtherValues = {
    "18446744073709551615", "-9223372036854775809", "100000000000000000000",
    "{}", "[{}]", R"({"float_list": []})", R"({"feature_list": []})",
    R"([1, "NaN"])", R"({"y": [1, null]})",
    "", "01", "1.", ".5", "-", "+1", "1e", "1e999", "1x", "-NaN", "tru", "nulls",
    R"("a)", R"("\x")", R"("\ud83d")", R"("\ud83d\u0041")", R"("\ude00")",
    R"("\u12")", "\"\t\"", "\"\xFF\"", std::string("\"\0\"", 3),
    R"({"b64": "!"})", R"({"b64": "YQ==", "y": 1})", "[1,]", "[,1]", "[1 2]", "[1}",
    "[null]", "[1, [2]]", "[[1], 2]", R"([1, "a"])",
    "1,", "1}", "1} {", R"(1, "x": 2)", R"(1, "\u0078": 2)", R"(1 "y": 2)"};
// clang-format on

std::string LineWith(const std::string& value) {
  return R"({"a": 1, "x": )" + value + "}\n";
}

int64_t CountPlainRows(const std::string& lines,
                       const internal::FeatureFilter& filter = {},
                       const Limits& limits = {}) {
  internal::LineReader reader(
      {{"", [&] { return InputFile(SharedBytes{lines, nullptr}); }}}, {}, {});
  internal::LineBlock block;
  reader.Fill(block);
  int64_t rows = 0;
  for (const auto& batch : internal::ScanPlainLines(block, filter, limits))
    rows += batch.rows;
  return rows;
}

// An archive of whole columns, or lines by way of batches, or else the error.
std::string Outcome(const std::string& lines, ReadOptions options,
                    const std::string& format) {
  options.format = "jsonl";
  const absl::StatusOr<Document> read = ReadBytes(lines, options);
  const absl::StatusOr<std::string> written =
      read.ok() ? WriteBytes(*read, {.format = format}) : read.status();
  return written.ok() ? *written : std::string(written.status().message());
}

// With a max_depth below 4, the scanner leaves every line to the general
// reader.
void ExpectReadAlike(const std::string& lines,
                     const ReadOptions& options = {}) {
  ReadOptions general = options;
  general.limits.max_depth = 3;
  ASSERT_EQ(CountPlainRows(lines, {}, general.limits), 0);
  for (const char* format : {"twa", "jsonl"}) {
    EXPECT_EQ(Outcome(lines, options, format), Outcome(lines, general, format))
        << lines.substr(0, 80) << " ... "
        << lines.substr(lines.size() - std::min<size_t>(lines.size(), 80));
  }
}

TEST(PlainLinesTest, TakesUsualValuesAndLeavesOthers) {
  for (const std::string& value : kPlainValues)
    EXPECT_EQ(CountPlainRows(LineWith(value)), 1) << value;
  for (const std::string& value : kOtherValues)
    EXPECT_EQ(CountPlainRows(LineWith(value)), 0) << value;
}

TEST(PlainLinesTest, TakesKeysInAnyOrderAndSpelling) {
  const std::string lines =
      "{\"a\":1,\"a_long_key_1\":2,\"a_long_key_2\":3}\n"
      "{\"a\":4,\"a_long_key_2\":5}\n{}\n"
      " { \"a_long_key_1\" :\t6 , \"\\u0061\": 7 } \r\n"
      "{\"a_long_key_1\":  8,\"b\":9,\"\":10}\n{\"b_long_key_1\":  11}";
  EXPECT_EQ(CountPlainRows(lines), 6);
  ExpectReadAlike(lines);
}

TEST(PlainLinesTest, SkipsAnyJsonOfAKeyThatIsNotWanted) {
  EXPECT_EQ(CountPlainRows(LineWith(R"({"y": [1, {"z": null}, "]"], "y": {}})"),
                           {"a", {}}),
            1);
}

TEST(PlainLinesTest, OneValueReadsAsInTheGeneralReader) {
  for (const auto* values : {&kPlainValues, &kOtherValues}) {
    for (const std::string& value : *values) {
      const std::string lines = LineWith("null") + LineWith(value);
      ExpectReadAlike(lines);
      ExpectReadAlike(lines, {.name = "a"});
      for (const DType dtype : {DType::kFloat32, DType::kInt64}) {
        ExpectReadAlike(
            lines,
            {.features = ExampleSpec{{{"x", FeatureSpec::Ragged(dtype)}}}});
      }
    }
  }
}

TEST(PlainLinesTest, TwoValuesReadAsInTheGeneralReader) {
  for (const std::string& first : kPlainValues) {
    for (const std::string& second : kPlainValues)
      ExpectReadAlike(LineWith(first) + LineWith(second));
  }
}

TEST(PlainLinesTest, ALaterBatchMayChangeTheType) {
  // So many missing cells fill a batch.
  std::string gap = "{\"0\": null";
  for (int key = 1; key < 200; ++key)
    gap += ", \"" + std::to_string(key) + "\": null";
  gap += "}\n";
  for (int row = 0; row < 330; ++row) gap += "{}\n";
  const std::array values = {"3",  "9007199254740993", "0.1",    "1700000001.5",
                             "[]", R"("NaN")",         R"("a")", "[[1]]",
                             "{}"};
  for (const char* first : values) {
    for (const char* second : values)
      ExpectReadAlike(LineWith(first) + gap + LineWith(second));
  }
}

// Keys that keep their kind, mostly in one order. Some are missing or null.
class RandomLines {
 public:
  explicit RandomLines(uint64_t seed) : random_(seed) {}

  std::string Next() {
    std::vector<int64_t> kinds(random_.NextInteger(1, 6));
    for (int64_t& kind : kinds) kind = random_.NextInteger(0, 17);
    std::string lines;
    for (int64_t rows = random_.NextInteger(1, 12); rows > 0; --rows) {
      const size_t first = OneIn(4) ? random_.NextInteger(0, 5) : 0;
      std::string members;
      for (size_t i = 0; i < kinds.size(); ++i) {
        const size_t key = (first + i) % kinds.size();
        if (OneIn(12)) continue;
        members +=
            (members.empty() ? "" : ",") + Space() + "\"" +
            std::string(3 * key, 'k') + "\":" + Space() +
            (OneIn(20) ? "null" : NextValue(kinds[key] % 6, kinds[key] / 6));
      }
      lines += "{" + members + Space() + (OneIn(10) ? "}\r\n\n" : "}\n");
    }
    return lines;
  }

  // Replaces, adds or removes a byte.
  std::string Damage(std::string lines) {
    constexpr std::string_view kBytes = "\"\\,:[]{}.-e09 \n\xC3x";
    return lines.replace(random_.NextInteger(0, std::ssize(lines) - 1),
                         random_.NextInteger(0, 1), OneIn(4) ? 0 : 1,
                         kBytes[random_.NextInteger(0, kBytes.size() - 1)]);
  }

 private:
  bool OneIn(int count) { return random_.NextInteger(1, count) == 1; }
  std::string Space() { return OneIn(8) ? " " : ""; }

  std::string NextValue(int64_t kind, int64_t depth) {
    if (depth == 0) return NextElement(kind);
    std::string list = "[";
    for (int64_t left = random_.NextInteger(0, 3); left > 0; --left)
      list += Space() + NextValue(kind, depth - 1) + (left > 1 ? "," : "");
    return list + "]";
  }

  std::string NextElement(int64_t kind) {
    const int64_t wide =
        random_.NextInteger(INT64_MIN, INT64_MAX) >> random_.NextInteger(0, 63);
    const double real = static_cast<double>(wide) / 7e6;
    std::array<char, 32> text = {};
    const auto print = [&](auto number) {
      return std::string(text.data(),
                         std::to_chars(text.begin(), text.end(), number).ptr);
    };
    if (kind == 0) return print(wide % 1000);
    if (kind == 1) return print(wide);
    if (kind == 2) return print(static_cast<float>(real));
    if (kind == 3) return print(real);
    if (kind == 4)
      return OneIn(2) ? print(wide % 1000) : print(wide % 99) + ".1";
    constexpr std::array kPieces = {"word ",   "é",    "\\n",
                                    "\\u65e5", "\\\"", "}"};
    std::string words = "\"";
    for (int64_t left = random_.NextInteger(0, 12); left > 0; --left)
      words += kPieces[random_.NextInteger(0, kPieces.size() - 1)];
    return words + "\"";
  }

  Generator random_;
};

TEST(PlainLinesTest, RandomLinesReadAsInTheGeneralReader) {
  RandomLines random(9);
  for (int trial = 0; trial < 300; ++trial) {
    const std::string lines = random.Next();
    ASSERT_GT(CountPlainRows(lines), 0) << lines;
    ExpectReadAlike(lines);
  }
}

TEST(PlainLinesTest, DamagedLinesGetTheErrorsOfTheGeneralReader) {
  RandomLines random(10);
  int faults = 0;
  for (int trial = 0; trial < 600; ++trial) {
    const std::string lines = random.Damage(random.Next());
    const std::string outcome =
        Outcome(lines, {.limits = {.max_depth = 3}}, "jsonl");
    if (absl::StrContains(outcome, "max_depth")) continue;
    faults += absl::StrContains(outcome, "line ") ? 1 : 0;
    ExpectReadAlike(lines);
  }
  EXPECT_GT(faults, 200);
}

TEST(PlainLinesTest, JudgesWhatFitsFloat32AsTheSurveyDoes) {
  Generator random(8);
  std::string scratch;
  for (int trial = 0; trial < 20000; ++trial) {
    const auto number = std::bit_cast<float>(
        static_cast<uint32_t>(random.NextInteger(0x28000000, 0x50000000)));
    std::array<char, 128> text = {};
    std::to_chars(text.begin(), text.end(), number,
                  std::chars_format::scientific, 5 + trial % 4);
    internal::PlainColumn column("x", /*is_wanted=*/true);
    ASSERT_NE(column.Read(text.data(), 0, scratch), nullptr);
    ASSERT_EQ(column.seen().fits_float32,
              internal::FitsFloat32(std::stod(text.data()), text.data()))
        << text.data();
  }
}

}  // namespace
}  // namespace tensorwire::testing
