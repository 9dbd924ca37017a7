// Loading weights gives the same on any number of threads.

#include <filesystem>
#include <fstream>
#include <numeric>
#include <string>
#include <vector>

#include "tensorwire/document.h"
#include "test_helpers.h"

namespace tensorwire::testing {
namespace {

class WeightThreadsTest : public ::testing::Test {
 protected:
  // Of no piece, of one, of several small ones, and of large ones with a rest.
  WeightThreadsTest() {
    for (const int64_t count : {0, 1000, 400'001, 1'200'003}) {
      Buffer buffer = Must(Buffer::Uninitialized(DType::kInt32, {count}));
      const std::span<int32_t> numbers = Must(buffer.view().As<int32_t>());
      std::iota(numbers.begin(), numbers.end(), count);
      weights_.entries.push_back(Entry::Of("w" + std::to_string(count),
                                           Must(std::move(buffer).Freeze())));
    }
  }

  std::string Save(const std::string& name) const {
    const std::string path = folder_.Path(name);
    Must(WriteDocument(weights_, path, {.output = {.sync = false}}));
    return path;
  }

  static absl::StatusOr<Tensor> Dense(const Values& values,
                                      const std::string& name) {
    TW_ASSIGN_OR_RETURN(const Column column,
                        EntryIndex(values).Find(name)->load());
    return std::get<Tensor>(column.value());
  }

  template <typename Check>
  static void ForEachWayToRead(const std::string& path, Check check) {
    for (const Aliasing aliasing : {Aliasing::kNever, Aliasing::kAlways}) {
      for (const int threads : {1, 2, 8}) {
        SCOPED_TRACE(path + " on " + std::to_string(threads));
        check(
            Must(ReadDocument(path, {.aliasing = aliasing, .threads = threads}))
                .values());
      }
    }
  }

  const std::string largest_ = "w1200003";
  const std::string shard_ = "ckpt.data-00000-of-00001";
  Values weights_ = {.named = true};
  TemporaryFolder folder_;
};

TEST_F(WeightThreadsTest, EveryContainerGivesTheBytesThatWereSaved) {
  for (const char* name : {"ckpt.index", "w.safetensors", "w.twa"}) {
    ForEachWayToRead(Save(name), [&](const Values& loaded) {
      for (const Entry& entry : weights_.entries) {
        EXPECT_TRUE(Must(Encode(Must(Dense(loaded, entry.name)))) ==
                    Must(Encode(Must(Dense(weights_, entry.name)))))
            << entry.name;
      }
    });
  }
}

TEST_F(WeightThreadsTest, DamageInAnyPieceIsFound) {
  for (const int from_end : {1, 2'000'000, 4'800'000}) {
    const std::string path = Save("ckpt.index");
    std::fstream shard(folder_.Path(shard_));
    shard.seekp(-from_end, std::ios::end) << '\xFF' << std::flush;
    ForEachWayToRead(path, [&](const Values& loaded) {
      EXPECT_ERROR(Dense(loaded, largest_), kDataLoss, "the checksum is wrong");
    });
  }
}

TEST_F(WeightThreadsTest, AFileThatShrinksAfterItIsOpenedIsAnError) {
  const Document opened =
      Must(ReadDocument(Save("ckpt.index"), {.threads = 8}));
  std::filesystem::resize_file(folder_.Path(shard_), 5'000'000);
  EXPECT_ERROR(Dense(opened.values(), largest_), kFailedPrecondition,
               "the file changed");
}

}  // namespace
}  // namespace tensorwire::testing
