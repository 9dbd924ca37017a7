#include <filesystem>
#include <fstream>
#include <initializer_list>
#include <string>
#include <vector>

#include "tensorwire/tfrecord.h"
#include "test_helpers.h"

namespace tensorwire::testing {
namespace {

using ::testing::SizeIs;

class ShardSetTest : public ::testing::Test {
 protected:
  void Touch(std::initializer_list<const char*> names) const {
    for (const char* name : names) {
      const std::filesystem::path path = folder_.Path(name);
      std::filesystem::create_directories(path.parent_path());
      std::ofstream(path).put('\0');
    }
  }
  absl::StatusOr<std::vector<std::string>> Find(const char* pattern) const {
    return FindShards(folder_.Path(pattern));
  }

  TemporaryFolder folder_;
};

TEST_F(ShardSetTest, AMissingShardIsNamed) {
  Touch({"a-00000-of-00003.gz", "a-00002-of-00003.gz"});
  EXPECT_ERROR(Find("a-*"), kDataLoss, "a-00001-of-00003.gz");
}

TEST_F(ShardSetTest, TheOnlyShardThatIsLeftIsNotTheSet) {
  Touch({"a-00001-of-00003"});
  EXPECT_ERROR(Find("*"), kDataLoss, "a-00000-of-00003' is missing, with 1");
}

TEST_F(ShardSetTest, ANarrowerPatternChoosesAPart) {
  Touch({"a-00000-of-00003", "a-00001-of-00003"});
  EXPECT_THAT(Must(Find("a-0000[01]-*")), SizeIs(2));
  EXPECT_ERROR(Find("a-0000[12]-*"), kDataLoss, "a-00002-of-00003");
}

TEST_F(ShardSetTest, ShardsMayBeCountedFromOne) {
  Touch({"a-1-of-2", "a-2-of-2", "b-1-of-3", "b-3-of-3"});
  EXPECT_THAT(Must(Find("a-*")), SizeIs(2));
  EXPECT_THAT(Must(Find("a-[01]-*")), SizeIs(1));
  EXPECT_ERROR(Find("b-*"), kDataLoss, "b-2-of-3");
}

TEST_F(ShardSetTest, AnotherSetDoesNotFillAGap) {
  Touch({"a-00-of-02", "a-01-of-02", "b-00-of-02"});
  EXPECT_ERROR(Find("*"), kDataLoss, "b-01-of-02");
}

TEST_F(ShardSetTest, ANamesakeInAnotherFolderDoesNotFillAGap) {
  Touch({"day1/a-0-of-2", "day1/a-1-of-2", "day2/a-0-of-2"});
  EXPECT_ERROR(Find("day*/a-*"), kDataLoss, "day2/a-1-of-2");
}

TEST_F(ShardSetTest, ASetMayBeSpreadOverFoldersAndEndings) {
  Touch({"host0/a-0-of-2-f3a", "host1/a-1-of-2-9c0"});
  EXPECT_THAT(Must(Find("host*/a-*")), SizeIs(2));
}

TEST_F(ShardSetTest, AShardIsNotWrittenOverAnotherOfItsSet) {
  Touch({"a-0-of-2", "a-1-of-2", "b-1-of-2"});
  const std::string input = folder_.Path("a-0-of-2");
  EXPECT_ERROR(CheckOutsidePattern(folder_.Path("a-1-of-2"), input),
               kInvalidArgument, "another shard");
  EXPECT_OK(CheckOutsidePattern(folder_.Path("b-1-of-2"), input));
  EXPECT_OK(CheckOutsidePattern(input, input));
}

}  // namespace
}  // namespace tensorwire::testing
