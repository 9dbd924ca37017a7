#include <atomic>
#include <thread>

#include "tensorwire/archive.h"
#include "tensorwire/batch.h"
#include "tensorwire/serving.h"
#include "test_helpers.h"

namespace tensorwire::testing {
namespace {

// The threads start cold, so they also race to choose the vector kernels.
TEST(ThreadTest, ManyThreadsShareTensorsMessagesAndAnArchive) {
  Generator random(17);
  PredictRequest request = {{"m"}};
  StringSink file;
  ArchiveWriter writer(&file);
  for (const DType dtype : {DType::kFloat32, DType::kInt64, DType::kString}) {
    const Tensor tensor = random.NextTensor({dtype, {40, 30}});
    request.inputs[ToString(dtype)] =
        Tensor(Must(tensor.view().Permute({1, 0})), tensor.owner());
    Must(writer.Add(ToString(dtype), tensor));
  }
  const Composite ragged = GoldenRagged();
  Must(writer.Add("ragged", ragged));
  Must(writer.Close());
  const ArchiveReader archive =
      Must(ArchiveReader::Open(SharedBytes{file.bytes(), nullptr}));
  const SharedBytes shared =
      SharedBytes::FromString(Golden("tensors/string.pb"));

  const auto work = [&](int number) {
    for (int round = 0; round < 8; ++round) {
      const Segments segments = Must(EncodeSegments(
          request, {static_cast<Encoding>((number + round) % 4)}));
      for (const auto& [name, tensor] :
           Must(DecodeRequest(segments, {Aliasing::kAlways})).inputs) {
        EXPECT_THAT(tensor, TensorEq(request.inputs.at(name)));
        EXPECT_THAT(
            std::get<Tensor>(Must(archive.Read(name))).view().Permute({1, 0}),
            TensorEq(tensor));
      }
      EXPECT_THAT(Decode(shared, {Aliasing::kAlways}),
                  HasDTypeAndShape(DType::kString, {3}));
      EXPECT_THAT(archive.Read("ragged"), TensorEq(SerializeComposite(ragged)));
    }
  };
  std::array<std::jthread, 8> threads;
  for (int number = 0; number < std::ssize(threads); ++number) {
    threads[number] = std::jthread(work, number);
  }
}

TEST(ThreadTest, EachCallerOfABatcherGetsItsOwnAnswer) {
  constexpr int kCallers = 8;
  std::atomic<int64_t> most_rows = 0;
  // It fails a whole batch for one value, as a model's lookup would.
  const auto backend =
      [&](const PredictRequest& request) -> absl::StatusOr<PredictResponse> {
    const Tensor& x = request.inputs.at("x");
    most_rows = std::max(most_rows.load(), x.shape().dim(0));
    if (std::ranges::count(Must(x.As<float>()), 3) > 0)
      return absl::InvalidArgumentError("three");
    return PredictResponse{{}, {{"y", x}}};
  };
  const auto call_at_once = [&](const BatcherOptions& options, int rounds) {
    Batcher batcher(LoadSignatures("with_default"), backend, options);
    std::vector<std::jthread> threads;
    threads.reserve(kCallers);
    for (int id = 0; id < kCallers; ++id) {
      threads.emplace_back([&, id] {
        const Tensor x = Literal<int32_t>(
            {1, 3}, {id, id, id}, id == 5 ? DType::kInt32 : DType::kFloat32);
        for (int round = 0; round < rounds; ++round) {
          const auto response = batcher.Predict({{}, {{"x", x}}});
          ASSERT_EQ(response.ok(), id != 3 && id != 5);
          if (!response.ok()) continue;
          ASSERT_THAT(response->outputs.at("y"), TensorEq(x));
        }
      });
    }
  };
  call_at_once({.max_requests = kCallers, .max_wait = std::chrono::hours(1)},
               1);
  EXPECT_EQ(most_rows, kCallers - 1);
  call_at_once({.max_requests = 3, .max_calls = 2}, 20);
}

TEST(ThreadTest, ABatcherStopsMergingWhenTheRowsDoNotAddUp) {
  std::vector<int64_t> rows;
  const auto flatten = [&](const PredictRequest& request) {
    const Tensor& x = request.inputs.at("x");
    rows.push_back(x.shape().dim(0));
    return PredictResponse{{}, {{"y", Must(x.Reshape({-1}))}}};
  };
  Batcher batcher(LoadSignatures("with_default"), flatten,
                  {.max_requests = 2, .max_wait = std::chrono::hours(1)});
  const auto call = [&] {
    EXPECT_THAT(
        Must(batcher.Predict({{}, {{"x", Literal<float>({1, 3}, {1, 2, 3})}}}))
            .outputs.at("y"),
        TensorEq(Literal<float>({3}, {1, 2, 3})));
  };
  for (int round = 0; round < 2; ++round) {
    const std::jthread other(call);
    call();
  }
  EXPECT_THAT(rows, ElementsAre(2, 1, 1, 1, 1));
}

}  // namespace
}  // namespace tensorwire::testing
