#include "tensorwire/chunk.h"

#include "test_helpers.h"

namespace tensorwire::testing {
namespace {

std::vector<std::string> EncodeAll(Splitter splitter,
                                   const EncodeOptions& options = {},
                                   bool with_shape = true) {
  std::vector<std::string> messages;
  while (std::optional<Chunk> chunk = Must(splitter.Next())) {
    if (!with_shape) chunk->placement.full_shape.reset();
    messages.push_back(Must(Encode(*chunk, options)));
  }
  return messages;
}

absl::StatusOr<Tensor> JoinAll(const std::vector<std::string>& messages,
                               const Limits& limits = {}) {
  Assembler assembler({.limits = limits});
  for (const std::string& message : messages) {
    TW_RETURN_IF_ERROR(assembler.Add(message));
  }
  return assembler.Finish();
}

TEST(ChunkTest, SplitEncodeDecodeJoinIsTheIdentity) {
  Generator random(6, {.max_dim = 6});
  for (int trial = 0; trial < 300; ++trial) {
    const Tensor whole = random.Rearrange(random.NextTensor());
    const EncodeOptions options = {
        static_cast<Encoding>(random.NextInteger(0, 3))};
    const bool by_axis = whole.shape().rank() > 0 && trial % 2 == 0;
    const int64_t budget = random.NextInteger(300, 900);
    const int64_t length = random.NextInteger(1, 7) * (trial % 4 == 0 ? -1 : 1);
    std::vector<std::string> messages = EncodeAll(
        Must(by_axis ? Splitter::AlongAxis(whole,
                                           static_cast<int>(random.NextInteger(
                                               0, whole.shape().rank() - 1)),
                                           length)
                     : Splitter::ByBudget(whole, budget, options)),
        options, /*with_shape=*/trial % 3 != 0);
    for (int64_t i = 0; i < std::ssize(messages); ++i) {
      ASSERT_TRUE(by_axis || std::ssize(messages[i]) <= budget);
      std::swap(messages[i], messages[random.NextInteger(0, i)]);
    }
    const Tensor joined = Must(JoinAll(messages));
    ASSERT_THAT(joined, TensorEq(whole));
    ASSERT_TRUE(joined.view().is_contiguous());
  }
}

TEST(ChunkTest, WalksFromTheEndAndKeepsTheOrderInside) {
  const Tensor whole = Counting(DType::kInt32);
  EXPECT_THAT(EncodeAll(Must(Splitter::AlongAxis(whole, 1, -2))),
              ElementsAre(TensorEq(Literal({2, 2}, {1, 2, 4, 5})),
                          TensorEq(Literal({2, 1}, {0, 3}))));
  EXPECT_ERROR(Splitter::AlongAxis(whole, 2, 1), kInvalidArgument, "no axis 2");
  EXPECT_ERROR(Splitter::AlongAxis(whole, 0, 0), kInvalidArgument,
               "cannot be 0");
  EXPECT_ERROR(Splitter::ByBudget(whole, 0), kInvalidArgument, "positive");
  EXPECT_ERROR(Must(Splitter::ByBudget(whole, 20)).Next(), kInvalidArgument,
               "the one element at [0, 0]");
}

TEST(ChunkTest, ThePlacementIsTheMessageOfOurSchema) {
  const Tensor part = Counting(DType::kInt32);
  const Chunk chunk = {part, {{2, 0}, Must(Shape::Make({4, 3})), 1, true}};
  std::string bytes(Must(EncodedSize(chunk)), '\0');
  Must(EncodeTo(chunk, bytes));
  v1::TensorChunk message;
  ASSERT_TRUE(message.ParseFromString(bytes));
  EXPECT_EQ(
      message.placement().SerializeAsString(),
      FromText<v1::ChunkPlacement>("offsets: [2, 0] full_shape { dim { size: 4 "
                                   "} dim { size: 3 } } index: 1 last: true")
          .SerializeAsString());
  EXPECT_EQ(Must(PeekPlacement(bytes)), chunk.placement);
  EXPECT_ERROR(Encode(Chunk{part, {}}), kInvalidArgument, "needs 2 offsets");
}

TEST(ChunkTest, NamesEveryFaultOfAStream) {
  const Tensor whole = Counting(DType::kInt32);
  for (const bool with_shape : {true, false}) {
    const auto c =
        EncodeAll(Must(Splitter::AlongAxis(whole, 1, 1)), {}, with_shape);
    EXPECT_ERROR(JoinAll({}), kDataLoss, "truncated");
    EXPECT_ERROR(JoinAll({c[0], c[1]}), kDataLoss, "truncated: chunk 2");
    EXPECT_ERROR(JoinAll({c[0], c[2]}), kDataLoss, "chunk 1 is missing");
    EXPECT_ERROR(JoinAll({c[0], c[0]}), kInvalidArgument,
                 "chunk 0: it is repeated");
    const auto after_first = [&](const Tensor& part,
                                 const ChunkPlacement& placement) {
      return JoinAll({c[0], Must(Encode(Chunk{part, placement}))});
    };
    const Tensor column = Literal({2, 1}, {7, 7});
    EXPECT_ERROR(after_first(column, {{0, 0}, {}, 1}), kInvalidArgument,
                 "chunk 1: int32[2, 1] at [0, 0] overlaps");
    EXPECT_ERROR(after_first(column, {{0, 2}, {}, 1, true}), kDataLoss,
                 "element [0, 1]");
    EXPECT_ERROR(after_first(column, {{0, -1}, {}, 1}), kInvalidArgument,
                 "does not fit");
    EXPECT_ERROR(after_first(Literal<float>({2, 1}, {7, 7}), {{0, 1}, {}, 1}),
                 kInvalidArgument, "mismatch");
  }
  EXPECT_ERROR(JoinAll({Must(Encode(whole))}), kInvalidArgument,
               "no chunk placement");
  const Buffer zeros = Must(Buffer::Zeros(DType::kUInt8, {3, 4000}));
  EXPECT_THAT(JoinAll(EncodeAll(Must(Splitter::AlongAxis(zeros.view(), 0, 1)),
                                {Encoding::kSmallest}),
                      {.max_fill_bytes = 5000}),
              IsOverLimit("max_fill_bytes"));
  const Tensor word = Literal<std::string_view>({}, {std::string(100, 'x')});
  EXPECT_ERROR(
      JoinAll(EncodeAll(Must(Splitter::AlongAxis(
                            Must(word.view().Broadcast({3, 90})), 0, 1)),
                        {Encoding::kSmallest}),
              {.max_fill_bytes = 12000}),
      kResourceExhausted, "chunk 1: it needs");
  const std::string boast =
      Must(Encode(Chunk{whole, {{0, 0}, Must(Shape::Make({1 << 30, 30}))}}));
  EXPECT_THAT(JoinAll({boast}), IsOverLimit("max_expanded_bytes"));
  EXPECT_THAT(JoinAll({Must(Encode(Chunk{whole, {{1 << 30, 0}}}))}),
              IsOverLimit("max_expanded_bytes"));
}

TEST(ChunkTest, CharactersAndSpareRoomCountAgainstTheLimit) {
  const std::string text(600, 'x');
  const Tensor one = Literal<std::string_view>({1}, {text});
  Assembler strings({.limits = {.max_expanded_bytes = 1000}});
  Must(strings.Add(Must(Encode(Chunk{one, {.offsets = {0}}}))));
  EXPECT_THAT(
      strings.Add(Must(Encode(Chunk{one, {.offsets = {1}, .index = 1}}))),
      IsOverLimit("max_expanded_bytes"));

  int64_t largest = 0;
  Assembler growing(
      {.limits = {.max_expanded_bytes = 100}, .allocate = [&](int64_t size) {
         largest = std::max(largest, size);
         return std::shared_ptr<char>(new char[size],
                                      std::default_delete<char[]>());
       }});
  for (int64_t i = 0; i < 12; ++i) {
    Must(growing.Add(
        Must(Encode(Chunk{Int64s({i}), {.offsets = {i}, .index = i}}))));
  }
  EXPECT_EQ(largest, 96);
}

}  // namespace
}  // namespace tensorwire::testing
