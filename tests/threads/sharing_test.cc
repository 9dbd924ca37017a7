#include <array>
#include <thread>

#include "tensorwire/archive.h"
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

}  // namespace
}  // namespace tensorwire::testing
