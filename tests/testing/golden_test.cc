#include <cstdlib>
#include <sstream>
#include <string>
#include <utility>

#include "tensorwire/example.h"
#include "tensorwire/serving.h"
#include "test_helpers.h"

namespace tensorwire::testing {
namespace {

class GoldenTest : public ::testing::Test {
 protected:
  // Writes `subject` to a golden file, and returns its path.
  template <typename T>
  std::string Accept(const T& subject, const std::string& name) {
    setenv("TENSORWIRE_UPDATE_GOLDENS", "1", 1);
    EXPECT_THAT(subject, MatchesGolden(folder_.Path(name)));
    unsetenv("TENSORWIRE_UPDATE_GOLDENS");
    return folder_.Path(name);
  }

  template <typename T>
  static std::string Mismatch(const T& subject, const std::string& path) {
    std::ostringstream text;
    EXPECT_FALSE(MatchesGolden(path).MatchAndExplain(subject, &text));
    return text.str();
  }

 private:
  TemporaryFolder folder_;
};

TEST_F(GoldenTest, HoldsACompositeInANewFolder) {
  const auto golden = MatchesGolden(Accept(GoldenRagged(), "new/value.pb"));
  EXPECT_THAT(GoldenRagged(), golden);
  EXPECT_THAT(GoldenSparse(), Not(golden));
}

TEST_F(GoldenTest, TextShowsTheValues) {
  for (const auto& [name, shown] :
       {std::pair("a.PBTXT", "int64_val: 7"), {"a.json", "int64Val"}}) {
    const std::string path = Accept(Int64s({7}), name);
    EXPECT_THAT(ReadFile(path), HasSubstr(shown));
    EXPECT_THAT(Int64s({7}), MatchesGolden(path));
    EXPECT_THAT(Int64s({8}), Not(MatchesGolden(path)));
  }
}

TEST_F(GoldenTest, NamesTheFieldOfAnyMessageThatDiffers) {
  for (const char* name : {"info.pb", "info.pbtxt", "info.json"}) {
    auto info = FromText<v1::TensorInfo>("name: 'x:0' dtype: DT_FLOAT");
    const std::string path = Accept(info, name);
    EXPECT_THAT(info, MatchesGolden(path));
    info.set_dtype(v1::DT_HALF);
    EXPECT_THAT(Mismatch(info, path), HasSubstr("dtype: DT_FLOAT -> DT_HALF"));
  }
}

TEST_F(GoldenTest, ComparesTheTensorsOfAMessageByValue) {
  const PredictResponse response = {.outputs = {{"y", Int64s({1, 2})}}};
  const std::string path = Accept(response, "response.pbtxt");
  v1::PredictResponse generated;
  Must(ToProto(response, &generated, {Encoding::kContent}));
  EXPECT_THAT(generated, MatchesGolden(path));
  EXPECT_THAT(
      Mismatch(PredictResponse{.outputs = {{"y", Int64s({1, 3})}}}, path),
      HasSubstr("tensor 'y': 1 of 2 elements differ"));
}

TEST_F(GoldenTest, TheToleranceAppliesToFloatFields) {
  const std::string path =
      Accept(FromText<v1::FloatList>("value: [1, nan]"), "list.pbtxt");
  const auto close = FromText<v1::FloatList>("value: [1.25, nan]");
  EXPECT_THAT(close, MatchesGolden(path, {.absolute = 0.25}));
  EXPECT_THAT(close, Not(MatchesGolden(path, {.absolute = 0.125})));
}

TEST_F(GoldenTest, ReportsManyDifferencesBriefly) {
  v1::BytesList list;
  const std::string path = Accept(list, "list.pb");
  for (int i = 0; i < 200; ++i) list.add_value(std::string(2000, 'x'));
  EXPECT_LT(Mismatch(list, path).size(), 15'000U);
}

}  // namespace
}  // namespace tensorwire::testing
