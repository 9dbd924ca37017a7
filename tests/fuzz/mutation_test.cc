// The targets that compare with libprotobuf, on seeded changes to valid
// messages. A target aborts on a finding. With --gtest_shuffle and
// --gtest_repeat, each round tries other changes.

#include <string>
#include <string_view>
#include <vector>

#include "core/wire/wire_format.h"
#include "fuzz/targets.h"
#include "test_helpers.h"

namespace tensorwire::testing {
namespace {

// Changes one field at any depth, and keeps the lengths around it right, so
// that most results get past the parser.
std::string WithOneFieldChanged(std::string_view message, Generator& random) {
  const auto below = [&](size_t count) {
    return static_cast<size_t>(
        random.NextInteger(0, static_cast<int64_t>(count) - 1));
  };
  std::vector<internal::WireField> fields;
  std::vector<std::string> texts;
  internal::WireReader reader(message, /*max_depth=*/1);
  for (internal::WireField field; reader.Next(field);) {
    fields.push_back(field);
    texts.emplace_back(field.start, reader.position());
  }
  if (fields.empty() || !reader.status().ok()) {
    std::string bytes(message);
    return bytes.replace(below(bytes.size() + 1), below(2), below(2),
                         static_cast<char>(below(256)));
  }
  const size_t chosen = below(fields.size());
  const internal::WireField& field = fields[chosen];
  std::string& text = texts[chosen];
  const size_t change = below(12);
  if (change == 0) {
    text.clear();
  } else if (change == 1) {
    text += texts[below(texts.size())];
  } else if (change == 2) {
    std::swap(text, texts[below(texts.size())]);
  } else if (change == 3) {
    text[below(text.size())] = static_cast<char>(below(256));
  } else if (change == 4) {  // Another number.
    text[0] = static_cast<char>(below(16) << 3 | (field.tag & 7));
  } else if (change == 5 || field.type() != internal::WireType::kBytes) {
    text.clear();
    const uint64_t value = below(28);
    internal::AppendVarintField(
        field.number(), below(4) == 0 ? ~value << below(40) : value, text);
  } else {
    text.clear();
    internal::AppendBytesField(field.number(),
                               WithOneFieldChanged(field.bytes, random), text);
  }
  std::string changed;
  for (const std::string& one : texts) changed += one;
  return changed;
}

// Returns how many inputs it tried.
int RunOnChangedSeeds(void (*target)(std::string_view),
                      const std::filesystem::path& folder,
                      std::string_view prefix) {
  const bool is_shuffled = GTEST_FLAG_GET(shuffle);
  int tried = 0;
  for (const auto& file : std::filesystem::directory_iterator(folder)) {
    if (!file.path().filename().string().starts_with(prefix)) continue;
    Generator random(
        is_shuffled ? ::testing::UnitTest::GetInstance()->random_seed() : 1);
    const std::string seed = ReadFile(file.path());
    std::string input;
    for (int i = 0; i < 200; ++i, ++tried) {
      input = WithOneFieldChanged(i % 4 == 0 ? seed : input, random);
      target(input);
    }
  }
  return tried;
}

TEST(FuzzMutationTest, OnnxAgreesWithLibprotobuf) {
  EXPECT_GT(RunOnChangedSeeds(fuzz::FuzzOnnx,
                              TENSORWIRE_TESTS_DIR "/fuzz/seeds", "onnx_"),
            0);
}

TEST(FuzzMutationTest, OipAgreesWithLibprotobuf) {
  EXPECT_GT(
      RunOnChangedSeeds(fuzz::FuzzOip, TENSORWIRE_TESTS_DIR "/data/oip", ""),
      0);
}

}  // namespace
}  // namespace tensorwire::testing
