#include "fuzz/targets.h"
#include "test_helpers.h"

namespace tensorwire::testing {
namespace {

// A target aborts on a finding.
TEST(FuzzRegressionTest, EveryPastFindingStaysFixed) {
  int replayed = 0;
  const std::filesystem::path folder = TENSORWIRE_TESTS_DIR "/fuzz/regressions";
  for (const auto& file :
       std::filesystem::recursive_directory_iterator(folder)) {
    if (!file.is_regular_file()) continue;
    const std::string name = file.path().parent_path().filename();
    const auto target =
        std::ranges::find(fuzz::AllTargets(), name, &fuzz::Target::name);
    ASSERT_NE(target, fuzz::AllTargets().end()) << name;
    target->run(ReadFile(file.path()));
    ++replayed;
  }
  EXPECT_GT(replayed, 0);
}

}  // namespace
}  // namespace tensorwire::testing
