#include "io/records/compression.h"

#include <zlib.h>

#include <array>
#include <random>
#include <string>
#include <string_view>

#include "gtest/gtest.h"

namespace tensorwire::internal {
namespace {

constexpr std::array kWrappers = {Compression::kGzip, Compression::kZlib};

// Lines that differ in a few digits. `variety` is how many values those have.
std::string Lines(size_t size, unsigned variety) {
  std::mt19937 random(variety);
  std::string text;
  for (int key = 0; text.size() < size; key = (key + 1) % 20) {
    text += "feature_" + std::to_string(key) + ": " +
            std::to_string(random() % variety) + "\n";
  }
  return text.substr(0, size);
}

std::string RandomBytes(size_t size) {
  std::mt19937 random(size);
  std::string bytes(size, '\0');
  for (char& byte : bytes) byte = static_cast<char>(random());
  return bytes;
}

std::string Deflated(std::string_view bytes, Compression wrapper,
                     int threads = 1) {
  StringSink sink;
  Deflater deflater(sink, wrapper, threads);
  EXPECT_EQ(deflater.Write(bytes), absl::OkStatus());
  EXPECT_EQ(deflater.Finish(), absl::OkStatus());
  return sink.bytes();
}

// Runs `step` of zlib on all of `input`, and expects the end of the stream.
std::string ThroughZlib(z_stream& stream, int (*step)(z_stream*, int),
                        std::string input, size_t room) {
  std::string out(room, '\0');
  stream.next_in = reinterpret_cast<Bytef*>(input.data());
  stream.avail_in = input.size();
  stream.next_out = reinterpret_cast<Bytef*>(out.data());
  stream.avail_out = out.size();
  EXPECT_EQ(step(&stream, Z_FINISH), Z_STREAM_END);
  EXPECT_EQ(stream.avail_in, 0);
  return out.substr(0, stream.total_out);
}

std::string DeflatedByZlib(const std::string& bytes, Compression wrapper,
                           int level = 6, gz_header* header = nullptr) {
  z_stream stream = {};
  deflateInit2(&stream, level, Z_DEFLATED,
               wrapper == Compression::kGzip ? 31 : 15, 8, Z_DEFAULT_STRATEGY);
  if (header != nullptr) deflateSetHeader(&stream, header);
  std::string out = ThroughZlib(stream, deflate, bytes, 2 * bytes.size() + 999);
  deflateEnd(&stream);
  return out;
}

std::string InflatedByZlib(const std::string& bytes, size_t size) {
  z_stream stream = {};
  inflateInit2(&stream, 47);
  std::string out = ThroughZlib(stream, inflate, bytes, size + 1);
  inflateEnd(&stream);
  return out;
}

struct Inflated {
  std::string bytes;
  absl::Status status;
};

// The input comes `step` bytes at a time.
Inflated Inflate(std::string_view packed, size_t step) {
  Inflater inflater(InputFile([&](std::span<char> out) {
                      const size_t size =
                          packed.copy(out.data(), std::min(step, out.size()));
                      packed.remove_prefix(size);
                      return size;
                    }),
                    {});
  Inflated all;
  for (std::array<char, 5000> out = {};;) {
    const absl::StatusOr<size_t> size = inflater.Read(out);
    all.status = size.status();
    if (size.value_or(0) == 0) return all;
    all.bytes.append(out.data(), *size);
  }
}

TEST(DeflaterTest, ZlibReadsStreamsThatEndAroundAPiece) {
  constexpr size_t kPiece = 512 << 10;
  for (const size_t size : {size_t{0}, kPiece, kPiece + 1, 2 * kPiece - 1}) {
    for (const std::string& bytes : {RandomBytes(size), Lines(size, 1000)}) {
      for (const Compression wrapper : kWrappers)
        EXPECT_TRUE(InflatedByZlib(Deflated(bytes, wrapper), size) == bytes);
    }
  }
}

TEST(DeflaterTest, IsAtMostATenthLargerThanZlibHoweverMuchRepeats) {
  for (const unsigned variety : {1U, 3U, 1000U, ~0U}) {
    const std::string bytes = Lines(700'000, variety);
    EXPECT_LE(Deflated(bytes, Compression::kGzip).size() * 10,
              DeflatedByZlib(bytes, Compression::kGzip).size() * 11)
        << variety;
  }
}

TEST(DeflaterTest, WritesAShortStreamAsZlibDoes) {
  const std::string bytes = Lines(50'000, 1000);
  for (const Compression wrapper : kWrappers)
    EXPECT_TRUE(Deflated(bytes, wrapper) == DeflatedByZlib(bytes, wrapper));
}

TEST(InflaterTest, ReadsJoinedStreamsInPartsOfAnySize) {
  std::string name = "a name";
  gz_header header = {};
  header.name = header.comment = reinterpret_cast<Bytef*>(name.data());
  header.hcrc = 1;
  std::string bytes;
  std::string packed;
  for (const std::string& part :
       {Lines(128 << 10, 3), std::string(), RandomBytes(700), Lines(9, 9)}) {
    for (const int level : {0, 1, 6}) {
      packed += DeflatedByZlib(part, Compression::kZlib, level) +
                DeflatedByZlib(part, Compression::kGzip, level, &header);
      bytes += part + part;
    }
  }
  for (const size_t step : {1, 3, 11, 4096, 1 << 20}) {
    const Inflated all = Inflate(packed, step);
    EXPECT_EQ(all.status, absl::OkStatus()) << step;
    EXPECT_TRUE(all.bytes == bytes) << step;
  }
}

TEST(InflaterTest, GivesTheStartOfACutStreamAndThenAnError) {
  const std::string bytes = Lines(2000, 1000);
  for (const Compression wrapper : kWrappers) {
    const std::string packed = DeflatedByZlib(bytes, wrapper);
    for (size_t size = 0; size < packed.size(); ++size) {
      const Inflated all = Inflate(packed.substr(0, size), 100);
      EXPECT_EQ(all.status.message(), "the compressed stream is truncated");
      EXPECT_TRUE(size + 4 < packed.size() ? bytes.starts_with(all.bytes)
                                           : bytes == all.bytes);
    }
  }
}

TEST(InflaterTest, NeverPassesOtherBytesAsSound) {
  const std::string bytes = Lines(2000, 1000);
  const std::string packed = DeflatedByZlib(bytes, Compression::kGzip);
  for (size_t bit = 0; bit < 8 * packed.size(); bit += 3) {
    std::string damaged = packed;
    damaged[bit / 8] = static_cast<char>(damaged[bit / 8] ^ 1 << bit % 8);
    const Inflated all = Inflate(damaged, 1 << 20);
    EXPECT_TRUE(all.status.ok() ? all.bytes == bytes
                                : absl::IsDataLoss(all.status));
  }
}

}  // namespace
}  // namespace tensorwire::internal
