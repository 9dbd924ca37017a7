#include "tensorwire/cast.h"

#include <cmath>

#include "core/copy/strided_copy.h"
#include "core/every_target.h"
#include "core/tensor/layout.h"
#include "tensorwire/copy.h"
#include "test_helpers.h"

namespace tensorwire::testing {
namespace {

absl::StatusOr<Tensor> CastBy(const TensorView& source, DType dtype,
                              const CastOptions& options) {
  Buffer buffer = Must(Buffer::Zeros(dtype, source.shape().dims()));
  TW_RETURN_IF_ERROR(CastInto(source, buffer.view(), options));
  return std::move(buffer).Freeze();
}

TEST(CastTest, RoundsFloatsAndRefusesWhatDoesNotFit) {
  EXPECT_THAT(Must(Cast(Literal<double>({2}, {1, 65519}), DType::kFloat16))
                  .view()
                  .Reinterpret(DType::kUInt16),
              TensorEq(Literal<uint16_t>({2}, {0x3C00, 0x7BFF})));
  // Through a double, this would round twice and land on 2^60.
  EXPECT_THAT(Cast(Int64s({(int64_t{1} << 60) + (int64_t{1} << 36) + 1}),
                   DType::kFloat32),
              TensorEq(Literal<float>({1}, {0x1.000002p60F})));
  EXPECT_ERROR(Cast(Literal<double>({1}, {65520}), DType::kFloat16),
               kInvalidArgument, "float16 cannot hold 65520");
  EXPECT_ERROR(Cast(Int64s({1, 128}), DType::kInt8), kInvalidArgument,
               "element [1]: int8 cannot hold 128");
  EXPECT_ERROR(Cast(Int64s({-1}), DType::kUInt64), kInvalidArgument,
               "cannot hold -1");
  EXPECT_ERROR(Cast(Literal<float>({}, {1.5}), DType::kInt32), kInvalidArgument,
               "cannot hold 1.5");
  EXPECT_ERROR(
      Cast(Literal<std::complex<float>>({}, {{1, -2}}), DType::kFloat32),
      kInvalidArgument, "1-2j");
  EXPECT_ERROR(Cast(Int64s({1}), DType::kString), kInvalidArgument,
               "cannot cast");
}

TEST(CastTest, EachPolicyHasItsOwnResult) {
  const Tensor floats = Literal<float>({6}, {2.5, -1.7F, 3.5, 300, NAN, 0.2F});
  EXPECT_THAT(CastBy(floats, DType::kInt8, {CastPolicy::kSaturate}),
              TensorEq(Literal<int8_t>({6}, {2, -2, 4, 127, 0, 0})));
  EXPECT_THAT(CastBy(floats, DType::kInt8, {CastPolicy::kTensorFlow}),
              TensorEq(Literal<int8_t>({6}, {2, -1, 3, 127, 0, 0})));
  EXPECT_THAT(
      CastBy(Int64s({300, -1}), DType::kUInt8, {CastPolicy::kTensorFlow}),
      TensorEq(Literal<uint8_t>({2}, {44, 255})));
  EXPECT_THAT(CastBy(Int64s({9}), DType::kInt4, {CastPolicy::kTensorFlow}),
              TensorEq(Must(Cast(Int64s({-7}), DType::kInt4))));
}

TEST(CastTest, ScalesEachChannelBetweenAnyLayouts) {
  Generator random(2);
  for (int trial = 0; trial < 120; ++trial) {
    std::vector<int64_t> dims = {
        random.NextInteger(1, 5), random.NextInteger(1, 9),
        random.NextInteger(1, trial % 4 == 0 ? 1200 : 20)};
    std::swap(dims[trial % 3], dims[2]);
    const Tensor values =
        random.NextTensor({DType::kUInt8, PartialShape(dims)});
    CastOptions options = {.channel_axis =
                               static_cast<int>(random.NextInteger(-3, 2))};
    const int axis = (options.channel_axis + 3) % 3;
    for (int64_t i = 0; i < dims[axis]; ++i)
      options.scale.push_back(0.1 * static_cast<double>(i));
    options.offset = {-3};
    std::vector<int64_t> order = {0, 1, 2};
    std::swap(order[random.NextInteger(0, 2)], order[random.NextInteger(0, 2)]);
    Buffer buffer = Must(Buffer::Zeros(
        DType::kFloat32, {dims[order[0]], dims[order[1]], dims[order[2]]}));
    MutableTensorView out = Must(buffer.view().Permute(order));
    if (trial % 5 == 0) out = Must(out.Reverse(trial % 3));
    Must(CastInto(trial % 2 == 0 ? values : random.Rearrange(values), out,
                  options));
    for (int64_t i = 0; i < out.num_elements(); ++i) {
      const auto scale =
          static_cast<float>(options.scale[internal::Unravel(i, dims)[axis]]);
      const volatile float product =
          static_cast<float>(values.view().data()[i]) * scale;  // Not fused.
      ASSERT_EQ(internal::Load<float>(internal::AddressAt(out, i)), product - 3)
          << trial;
    }
  }
}

TEST(CastTest, ALargeOutputIsWholeAtAnyAddress) {
  const int64_t count = internal::kernels::CachedBytes() / 6 + 77;
  const std::vector<std::byte> from = Noise(count);
  const TensorView source =
      Must(TensorView::FromBytes(from, DType::kUInt8, {count}));
  std::vector<std::byte> to(8 * count + 24);
  for (const int skew : {3, 24}) {
    const auto wide = Must(MutableTensorView::FromBytes(
        std::span(to).subspan(skew, 8 * count), DType::kFloat64, {count}));
    Must(CastInto(source, wide));
    EXPECT_THAT(Cast(wide, DType::kUInt8), TensorEq(source));
  }
}

TEST(CastTest, ALargeOutputOfAStreamingLoopIsWholeAtAnyAddress) {
  const int64_t count = internal::kernels::CachedBytes() / 6 + 77;
  const std::vector<std::byte> from = Noise(count);
  const Tensor halves =
      Must(Cast(Must(TensorView::FromBytes(from, DType::kUInt8, {count})),
                DType::kFloat16));
  std::vector<std::byte> to(4 * count + 24);
  for (const int skew : {3, 24}) {
    const auto wide = Must(MutableTensorView::FromBytes(
        std::span(to).subspan(skew, 4 * count), DType::kFloat32, {count}));
    Must(CastInto(halves, wide));
    EXPECT_THAT(Cast(wide, DType::kFloat16), TensorEq(halves));
  }
}

TEST(CastTest, NamesTheFirstMisfitInRowMajorOrder) {
  std::vector<int32_t> values(size_t{300} * 300);
  values[299] = 500;
  values[300 * 299 + 1] = 400;
  const TensorView transposed =
      Must(Must(TensorView::Of(values, {300, 300})).Permute({1, 0}));
  EXPECT_ERROR(Cast(transposed, DType::kInt8), kInvalidArgument,
               "element [1, 299]: int8 cannot hold 400");
  EXPECT_ERROR(
      CastBy(Literal<float>({2}, {1, 3e38F}), DType::kFloat32, {.scale = {2}}),
      kInvalidArgument, "element [1]");
}

TEST(CastTest, MayOverlapAndRefusesOptionsThatDoNotFit) {
  std::vector<int32_t> memory = {1, 2, 3};
  const auto view = Must(MutableTensorView::Of(memory, {3}));
  Must(CastInto(Must(view.Reverse(0)), view, {.scale = {2}}));
  EXPECT_EQ(memory, (std::vector{6, 4, 2}));
  EXPECT_ERROR(CastInto(view, view, {.offset = {1, 2}}), kInvalidArgument,
               "the offset has 2 numbers");
  EXPECT_ERROR(CastInto(view, view, {.scale = {NAN}}), kInvalidArgument,
               "not finite");
  EXPECT_THAT(
      ErrorOf(CastInto(view, view, {.scale = {1, 2, 3}, .channel_axis = 1})),
      HasSubstr("channel_axis"));
  EXPECT_ERROR(
      CastBy(Literal<float>({}, {0}), DType::kFloat32, {.scale = {1e300}}),
      kInvalidArgument, "not finite in float32");
  EXPECT_ERROR(CastInto(Int64s({1}), view), kInvalidArgument,
               "cannot cast int64[1] into int32[3]");
  EXPECT_ERROR(CastBy(view, DType::kComplex64, {.scale = {2}}),
               kInvalidArgument, "real numbers");
}

TEST(CastTest, TheCodecGivesWhatACastBeforeOrAfterItGives) {
  Generator random(6, {.max_rank = 3, .max_dim = 30});
  const CastOptions saturate = {CastPolicy::kSaturate};
  for (int trial = 0; trial < 150; ++trial) {
    const Tensor values = random.Rearrange(random.NextTensor());
    const DType dtype = AllDTypes()[trial % AllDTypes().size()].dtype;
    const EncodeOptions options = {static_cast<Encoding>(trial % 4)};
    const std::string bytes = Must(Encode(values, options));
    const absl::StatusOr<Tensor> cast = CastBy(values, dtype, saturate);
    if (!cast.ok()) {
      EXPECT_EQ(EncodeAs(values, dtype, saturate, options).status(),
                cast.status());
      EXPECT_EQ(DecodeAs(bytes, dtype, saturate).status(), cast.status());
      continue;
    }
    ASSERT_EQ(Must(EncodeAs(values, dtype, saturate, options)),
              Must(Encode(*cast, options)));
    ASSERT_THAT(DecodeAs(bytes, dtype, saturate), TensorEq(*cast));
    ASSERT_EQ(DecodeAs(bytes, dtype).status(), Cast(values, dtype).status());
  }
  const std::string int8_of_300 = Hex("0806 1200 3a02ac02");
  EXPECT_EQ(DecodeAs(int8_of_300, DType::kInt32).status(),
            Decode(int8_of_300).status());
  EXPECT_THAT(DecodeAs(int8_of_300, DType::kInt32, {}, {.lenient = true}),
              TensorEq(Literal<int32_t>({}, {44})));
}

TEST(CastTest, TheCodecConvertsOnTheWay) {
  const Tensor ids = Int64s({1, 200, 3});
  const Tensor halves = Must(Cast(ids, DType::kFloat16));
  for (const Encoding encoding :
       {Encoding::kDefault, Encoding::kFields, Encoding::kSmallest}) {
    const EncodeOptions options = {encoding, 16};
    const std::string bytes = Must(Encode(halves, options));
    EXPECT_EQ(Must(EncodeAs(ids, DType::kFloat16, {}, options)), bytes);
    std::string out(Must(EncodedSizeAs(ids, DType::kFloat16, {}, options)),
                    '\0');
    Must(EncodeAsTo(ids, DType::kFloat16, out, {}, options));
    EXPECT_EQ(out, bytes);
    EXPECT_THAT(DecodeAs(bytes, DType::kInt64), TensorEq(ids));
    std::vector<int8_t> narrow(3);
    Must(DecodeAsInto(bytes, Must(MutableTensorView::Of(narrow, {3})),
                      {CastPolicy::kSaturate}));
    EXPECT_EQ(narrow, (std::vector<int8_t>{1, 127, 3}));
    EXPECT_ERROR(EncodeAs(ids, DType::kInt8, {}, options), kInvalidArgument,
                 "cannot hold 200");
    EXPECT_ERROR(EncodeAsTo(ids, DType::kFloat64, out), kOutOfRange,
                 "the buffer has");
  }
}

}  // namespace
}  // namespace tensorwire::testing
