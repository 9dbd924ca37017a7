// Prepares the workload that its arguments name, then answers each line
// "ours|peer|memcpy COUNT" with the nanoseconds that COUNT calls took. bench.py
// interleaves these with the peers that run in Python.

#include <malloc.h>

#include <chrono>
#include <climits>
#include <cstring>
#include <iostream>
#include <random>
#include <sstream>

#include "bench/workload.h"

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

namespace {

int64_t TimeCalls(const std::function<void()>& call, int64_t count) {
  const auto start = std::chrono::steady_clock::now();
  for (int64_t i = 0; i < count; ++i) call();
  return std::chrono::nanoseconds(std::chrono::steady_clock::now() - start)
      .count();
}

void Serve(const Workload& workload) {
  const auto from = RandomBuffer(DType::kUInt8, {workload.payload_bytes});
  const auto to = RandomBuffer(DType::kUInt8, {workload.payload_bytes});
  const std::function<void()> copy = [in = CharsOf(*from), out = CharsOf(*to)] {
    std::memcpy(out.data(), in.data(), in.size());
  };
  std::cout << "ready\n" << std::flush;
  std::string side;
  for (int64_t count = 0; std::cin >> side >> count;) {
    const auto& call = side == "ours"   ? workload.ours
                       : side == "peer" ? workload.peer
                                        : copy;
    int64_t total = 0;
    if (!workload.reset) total = TimeCalls(call, count);
    for (int64_t i = 0; workload.reset && i < count; ++i) {
      workload.reset();
      total += TimeCalls(call, 1);
    }
    std::cout << total << "\n" << std::flush;
  }
}

void Run(const Words& words) {
  for (const auto make :
       {MakeDatasetWorkload, MakeServiceWorkload, MakeCodecWorkload,
        MakeGatherWorkload, MakeFileWorkload, MakeNumericWorkload}) {
    if (const std::optional<Workload> workload = make(words)) {
      return Serve(*workload);
    }
  }
  throw std::invalid_argument("unknown workload");
}

}  // namespace
}  // namespace tensorwire::bench

int main(int argc, char** argv) {
  try {
    tensorwire::bench::Run({argv + 1, argv + argc});
    return 0;
  } catch (const std::exception& error) {
    std::cerr << "benchmark failed: " << error.what() << "\n";
    return 1;
  }
}
