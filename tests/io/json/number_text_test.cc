#include <cmath>
#include <numeric>

#include "core/every_target.h"
#include "core/numeric/preview.h"
#include "tensorwire/copy.h"
#include "tensorwire/json.h"
#include "test_helpers.h"

namespace tensorwire::testing {
namespace {

// The standard library is the reference, by way of FormatScalar.
void ExpectStandardText(const TensorView& numbers) {
  const std::string json = Must(ToJson(numbers));
  size_t at = 1;
  for (std::string text : internal::Preview(numbers, numbers.num_elements())) {
    if (text == "nan") text = R"("NaN")";
    if (text.ends_with("inf"))
      text = text == "inf" ? R"("Infinity")" : R"("-Infinity")";
    if (GetDTypeInfo(numbers.dtype()).kind == DTypeKind::kFloat &&
        text.find_first_of(".e\"") == std::string::npos)
      text += ".0";
    ASSERT_EQ(json.substr(at, json.find_first_of(",]", at) - at), text)
        << ToString(numbers.dtype());
    at += text.size() + 2;
  }
  EXPECT_EQ(at - 1, json.size());
}

TEST(NumberTextTest, RandomBitsOfEveryRealDTypePrintAsTheStandardLibraryDoes) {
  for (const DTypeInfo& info : AllDTypes()) {
    if (info.kind == DTypeKind::kBytes || info.kind == DTypeKind::kComplex)
      continue;
    const std::vector<std::byte> bits = Noise(size_t{6000} * info.size);
    const TensorView numbers =
        Must(TensorView::FromBytes(bits, info.dtype, {6000}));
    ExpectStandardText(numbers);
    ExpectStandardText(Must(numbers.Slice(0, 0, 100, 3)));
  }
}

TEST(NumberTextTest, EveryLengthAndPlaceOfThePoint) {
  std::vector<double> floats;
  std::vector<int64_t> integers = {INT64_MIN, INT64_MAX};
  for (int64_t digits = 1; digits < INT64_MAX / 11;
       digits = digits * 10 + digits % 9 + 1) {
    for (int exponent = -26; exponent <= 20; ++exponent) {
      floats.push_back(
          std::stod(std::to_string(digits) + "e" + std::to_string(exponent)));
    }
  }
  for (int64_t power = 1; power <= INT64_MAX / 10; power *= 10)
    integers.insert(integers.end(), {power - 1, power, -power});
  const TensorView doubles = Must(TensorView::Of(floats, {std::ssize(floats)}));
  ExpectStandardText(doubles);
  ExpectStandardText(Must(Cast(doubles, DType::kFloat32)));
  ExpectStandardText(Must(TensorView::Of(integers, {std::ssize(integers)})));
}

TEST(NumberTextTest, FloatsOfUsualSizesAndTheNeighboursOfPowersOfTwo) {
  Generator random(6);
  std::vector<double> floats;
  for (int power = -70; power <= 70; ++power) {
    for (const double step : {0.0, 0x1p-52, -0x1p-53, 0x1p-23, -0x1p-24})
      floats.push_back(std::ldexp(1 + step, power));
    for (int bits = 1; bits <= 53; ++bits) {
      const int64_t digits = random.NextInteger(1, int64_t{1} << bits);
      floats.push_back(std::ldexp(static_cast<double>(digits), power - bits));
    }
  }
  const TensorView doubles = Must(TensorView::Of(floats, {std::ssize(floats)}));
  ExpectStandardText(doubles);
  ExpectStandardText(Must(Cast(doubles, DType::kFloat32)));
}

TEST(NumberTextTest, EverySmallInteger) {
  std::vector<int16_t> integers(1100);
  std::iota(integers.begin(), integers.end(), -64);
  ExpectStandardText(Must(TensorView::Of(integers, {std::ssize(integers)})));
}

TEST(ToJsonTest, ReadsBackWhateverTheDTypeAndLayout) {
  Generator random(4, {.max_rank = 3, .max_dim = 20});
  for (int trial = 0; trial < 200; ++trial) {
    const Tensor tensor = random.NextTensor();
    const std::string json = Must(ToJson(random.Rearrange(tensor)));
    const Value back = Must(FromJson(json, {.spec = tensor.view().spec()}));
    ASSERT_EQ(FindDifference(std::get<Tensor>(back), tensor), std::nullopt);
  }
  const std::string long_text(100'000, 'x');
  EXPECT_EQ(Must(ToJson(Literal<std::string_view>({2}, {long_text, "\n"}))),
            "[\"" + long_text + R"(", "\n"])");
}

}  // namespace
}  // namespace tensorwire::testing
