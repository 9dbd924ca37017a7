#include "core/wire/packed_varints.h"

#include "core/every_target.h"
#include "core/tensor/layout.h"
#include "test_helpers.h"

namespace tensorwire::testing {
namespace {

SUITE_ON_EVERY_TARGET(VarintTest);

TEST_P(VarintTest, VarintsEqualTheScalarReference) {
  Generator random(2);
  for (const DType dtype :
       {DType::kBool, DType::kInt4, DType::kUInt4, DType::kInt8, DType::kUInt8,
        DType::kInt16, DType::kFloat16, DType::kInt32, DType::kUInt32,
        DType::kInt64, DType::kUInt64}) {
    const auto type = internal::IntegerType::Of(dtype);
    for (const int bits : {1, 7, 14, 16, 21, 28, 35, 64}) {
      const int64_t count = random.NextInteger(200, 600);
      std::vector<std::byte> elements(count * type.size);
      std::string expected;
      for (int64_t i = 0; i < count; ++i) {
        const uint64_t value = type.Widen(
            static_cast<uint64_t>(random.NextInteger(INT64_MIN, INT64_MAX)) >>
            (64 - random.NextInteger(1, bits)));
        std::memcpy(&elements[i * type.size], &value, type.size);
        std::array<char, internal::kMaxVarintBytes> bytes;
        expected.append(bytes.data(),
                        internal::WriteVarint(value, bytes.data()));
      }
      ASSERT_EQ(internal::kernels::MeasureVarints(elements.data(), count, type),
                expected.size());
      std::vector<char> packed(expected.size());
      internal::kernels::EncodeVarints(elements.data(), count, type,
                                       packed.data(),
                                       packed.data() + packed.size());
      const std::string_view bytes(packed.data(), packed.size());
      ASSERT_EQ(bytes, expected) << ToString(dtype) << " " << bits;
      ASSERT_EQ(internal::kernels::CountVarints(bytes), count);
      std::vector<std::byte> decoded(elements.size());
      const auto result =
          internal::kernels::DecodeVarints(bytes, type, decoded.data(), count);
      ASSERT_TRUE(result.count == count && result.in_range &&
                  decoded == elements)
          << ToString(dtype) << " " << bits;
    }
  }
}

TEST_P(VarintTest, BadVarintsAreFoundAtEveryOffset) {
  const auto type = internal::IntegerType::Of(DType::kUInt8);
  std::vector<std::byte> out(400);
  const std::string minus_one = std::string(9, '\xFF') + '\1';
  for (size_t at = 0; at < 200; ++at) {
    const auto with = [&](const std::string& varint) {
      return std::string(399, 1).insert(at, varint);
    };
    EXPECT_EQ(
        internal::kernels::CountVarints(with(std::string(9, '\x80') + '\1')),
        400);
    EXPECT_EQ(
        internal::kernels::CountVarints(with(std::string(10, '\x80') + '\1')),
        std::nullopt);
    EXPECT_EQ(internal::kernels::CountVarints(std::string(at, 1) + '\x80'),
              std::nullopt);
    for (const std::string& beyond : {std::string("\x80\x02"), minus_one}) {
      EXPECT_FALSE(
          internal::kernels::DecodeVarints(with(beyond), type, out.data(), 400)
              .in_range);
    }
  }
}

}  // namespace
}  // namespace tensorwire::testing
