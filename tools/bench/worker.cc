// Answers bench.py as worker.py does, for one row whose peer is in C++.

#include <malloc.h>

#include <chrono>
#include <climits>
#include <cstring>
#include <iostream>
#include <iterator>
#include <map>
#include <random>
#include <sstream>

#include "bench/workload.h"
#include "tensorwire/wire.h"

namespace tensorwire::bench {

std::vector<int64_t> ParseNumbers(const std::string& text) {
  std::vector<int64_t> numbers;
  std::istringstream stream(text);
  for (std::string number; std::getline(stream, number, ',');) {
    numbers.push_back(std::stoll(number));
  }
  return numbers;
}

void KeepFreedMemory() {
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, INT_MAX);
}

std::shared_ptr<Buffer> RandomBuffer(DType dtype, Dims dims) {
  auto buffer =
      std::make_shared<Buffer>(Must(Buffer::Uninitialized(dtype, dims)));
  const std::span<char> bytes = CharsOf(*buffer);
  std::mt19937_64 random(bytes.size());
  for (size_t at = 0; at < bytes.size(); at += 8) {
    const uint64_t word = random();
    std::memcpy(&bytes[at], &word, std::min<size_t>(8, bytes.size() - at));
  }
  return buffer;
}

Tensor RandomTensor(DType dtype, Dims dims) {
  return Must(std::move(*RandomBuffer(dtype, dims)).Freeze());
}

tensorflow::Tensor ToTensorFlow(const TensorView& view) {
  tensorflow::TensorProto proto;
  tensorflow::Tensor tensor;
  Require(proto.ParseFromString(Must(Encode(view))) && tensor.FromProto(proto),
          "TensorFlow refuses our bytes");
  return tensor;
}

namespace {

int64_t TimeCalls(const std::function<void()>& call, int64_t count) {
  const auto start = std::chrono::steady_clock::now();
  for (int64_t i = 0; i < count; ++i) call();
  return std::chrono::nanoseconds(std::chrono::steady_clock::now() - start)
      .count();
}

// Empty at the end of the input.
Words ReadQuestion() {
  std::string line;
  std::getline(std::cin, line);
  std::istringstream stream(line);
  return {std::istream_iterator<std::string>(stream), {}};
}

Workload Prepare(const Words& words) {
  for (const auto make : {MakeCodecWorkload, MakeDialectWorkload,
                          MakeExampleWorkload, MakeServiceWorkload}) {
    if (std::optional<Workload> workload = make(words)) {
      return *std::move(workload);
    }
  }
  throw std::invalid_argument("unknown workload");
}

void Serve() {
  Words words = ReadQuestion();
  Require(words.size() > 1 && words[0] == "prepare", "expected a row");
  const Workload workload = Prepare({words.begin() + 1, words.end()});
  std::map<std::string, std::function<void()>> sides = {
      {"tensorwire", workload.ours}, {workload.peer_name, workload.peer}};
  const auto from = RandomBuffer(DType::kUInt8, {workload.payload_bytes});
  const auto to = RandomBuffer(DType::kUInt8, {workload.payload_bytes});
  if (workload.payload_bytes > 0) {
    sides["memcpy"] = [in = CharsOf(*from), out = CharsOf(*to)] {
      std::memcpy(out.data(), in.data(), in.size());
    };
  }
  for (const auto& [name, call] : sides) std::cout << name << " ";
  std::cout << "\n" << std::flush;
  while (!(words = ReadQuestion()).empty()) {
    const std::function<void()>& call = sides.at(words.at(1));
    if (words[0] == "check") {
      // Prepare has compared the results, and a call throws if it fails.
      call();
      std::cout << "right";
    } else {
      std::cout << TimeCalls(call, std::stoll(words.at(2)));
    }
    std::cout << "\n" << std::flush;
  }
}

}  // namespace
}  // namespace tensorwire::bench

int main() {
  try {
    tensorwire::bench::Serve();
    return 0;
  } catch (const std::exception& error) {
    std::cerr << "benchmark failed: " << error.what() << "\n";
    return 1;
  }
}
