#include "tensorwire/scan.h"

#include "absl/hash/hash.h"
#include "test_helpers.h"

namespace tensorwire::testing {
namespace {

using Tensors = std::vector<Tensor>;
using Kind = InputMapping::Kind;

// (chunk, total) -> (running totals, total), walking as `direction` says.
StepFunction RunningSum(int direction) {
  return [direction](std::span<const Tensor> in) -> absl::StatusOr<Tensors> {
    const int64_t length = in[0].shape().dim(0);
    Buffer sums = Must(Buffer::Zeros(DType::kInt64, {length}));
    int64_t total = Must(in[1].view().At<int64_t>({0}));
    for (int64_t i = 0; i < length; ++i) {
      const int64_t at = direction > 0 ? i : length - 1 - i;
      Must(sums.view().As<int64_t>())[at] = total +=
          Must(in[0].view().At<int64_t>({at}));
    }
    return Tensors{Must(std::move(sums).Freeze()), Int64s({total})};
  };
}

ScanPlan SumPlan(int64_t chunk) {
  return {{{Kind::kScan, 0, 0, chunk}, {Kind::kState, 1}},
          {{.full_slot = 1, .chunk = chunk},
           {.last_value_slot = 0, .state = true}}};
}

Tensors SumInputs() { return {Int64s({1, 2, 3, 4, 5}), Int64s({0})}; }

TEST(ScanTest, CarriesStateInBothDirections) {
  EXPECT_THAT(
      Must(RunScan(SumPlan(2), SumInputs(), RunningSum(1))),
      ElementsAre(TensorEq(Int64s({15})), TensorEq(Int64s({1, 3, 6, 10, 15}))));
  EXPECT_THAT(Must(RunScan(SumPlan(-2), SumInputs(), RunningSum(-1)))[1],
              TensorEq(Int64s({15, 14, 12, 9, 5})));
}

TEST(ScanTest, CutsTheJoinedOutputToItsHint) {
  for (const auto& [direction, expected] :
       {std::pair(1, Int64s({1, 3, 6})), {-1, Int64s({12, 9, 5})}}) {
    ScanPlan plan = SumPlan(int64_t{2} * direction);
    plan.outputs[0].full_dim_hint = StreamDim{1, 0, 2};
    EXPECT_THAT(Must(RunScan(plan, SumInputs(), RunningSum(direction)))[1],
                TensorEq(expected));
    plan.outputs[0].full_dim_hint = StreamDim::Fixed(6);
    EXPECT_ERROR(RunScan(plan, SumInputs(), RunningSum(direction)),
                 kInvalidArgument, "the hint is 6");
  }
}

TEST(ScanTest, PiecesOfAnyLengthGiveTheSameResult) {
  Scanner scanner = Must(Scanner::Start(
      SumPlan(2), Tensors{Int64s({}), Int64s({0})}, RunningSum(1)));
  for (const Tensor& piece : {Int64s({1}), Int64s({}), Int64s({2, 3, 4, 5})}) {
    Must(scanner.Push(0, piece));
  }
  EXPECT_ERROR(scanner.Push(1, Int64s({1})), kInvalidArgument, "not scanned");
  EXPECT_THAT(Must(std::move(scanner).Finish())[1],
              TensorEq(Int64s({1, 3, 6, 10, 15})));
  EXPECT_ERROR(Scanner::Start(SumPlan(-2), SumInputs(), RunningSum(-1)),
               kInvalidArgument, "use RunScan");
}

TEST(ScanTest, ABorrowedPieceMayBeRefilled) {
  std::vector<int64_t> frame = {1};
  const Tensor piece = Tensor::Borrow(Must(TensorView::Of(frame, {1})));
  Scanner scanner = Must(
      Scanner::Start(SumPlan(3), Tensors{piece, Int64s({0})}, RunningSum(1)));
  for (frame[0] = 2; frame[0] <= 4; ++frame[0]) Must(scanner.Push(0, piece));
  EXPECT_THAT(Must(std::move(scanner).Finish())[1],
              TensorEq(Int64s({1, 3, 6, 10})));
}

TEST(ScanTest, AnOutputCutOnAnInnerAxisIsRowMajor) {
  const ScanPlan plan = {{{Kind::kScan, 0, 1, 2}},
                         {{0, 1, 2, StreamDim::Fixed(2)}}};
  const Tensors outputs =
      Must(RunScan(plan, Tensors{Counting(DType::kInt32)},
                   [](std::span<const Tensor> in) { return Tensors{in[0]}; }));
  EXPECT_THAT(Must(outputs[0].view().As<int32_t>()), ElementsAre(0, 1, 3, 4));
}

TEST(ScanTest, ValidatesBeforeAnyStep) {
  const auto error_with = [](const std::function<void(ScanPlan&)>& change) {
    ScanPlan plan = SumPlan(2);
    change(plan);
    return ErrorOf(RunScan(plan, SumInputs(), [](auto) {
      return absl::InternalError("a step ran");
    }));
  };
  EXPECT_THAT(error_with([](ScanPlan&) {}), "step 0: a step ran");
  EXPECT_THAT(error_with([](ScanPlan& p) { p.inputs[1].slot = 0; }),
              HasSubstr("input slot 0 is used twice"));
  EXPECT_THAT(error_with([](ScanPlan& p) { p.outputs[0].full_slot = 2; }),
              HasSubstr("output slot 1"));
  EXPECT_THAT(error_with([](ScanPlan& p) { p.outputs[1].state = false; }),
              HasSubstr("not paired"));
  EXPECT_THAT(error_with([](ScanPlan& p) { p.inputs[0].chunk = 0; }),
              HasSubstr("cannot be 0"));
  EXPECT_THAT(error_with([](ScanPlan& p) { p.inputs[0].axis = 1; }),
              HasSubstr("no axis 1"));
  EXPECT_THAT(error_with([](ScanPlan& p) { p.inputs[0].kind = Kind::kWhole; }),
              HasSubstr("no input is scanned"));
  EXPECT_THAT(error_with([](ScanPlan& p) {
                p.inputs[1].kind = Kind::kScan;
                p.outputs[1].state = false;
              }),
              HasSubstr("step counts disagree"));
  ScanPlan too_long = SumPlan(2);
  too_long.outputs[0].chunk = 1;
  EXPECT_ERROR(RunScan(too_long, SumInputs(), RunningSum(1)), kInvalidArgument,
               "must give 1 positions");
}

TEST(ScanTest, MappingsResolveCompareHashPrintAndSerialize) {
  const OutputMapping mapping = {0, 1, -4, StreamDim{2, -1, 3}, 1, true};
  EXPECT_EQ(ToString(mapping),
            "joined into slot 0 (axis 1, chunk -4, length ceil((2*S-1)/3)), "
            "last value in slot 1, state");
  const OutputMapping concrete = Must(mapping.ConcretizeStreamDim(10));
  EXPECT_EQ(concrete.full_dim_hint, StreamDim::Fixed(7));
  EXPECT_NE(absl::Hash<OutputMapping>()(mapping),
            absl::Hash<OutputMapping>()(concrete));
  EXPECT_ERROR((StreamDim{1, -9, 1}.Evaluate(3)), kInvalidArgument,
               "not a valid length");
  EXPECT_TRUE(OutputMapping{.state = true}.invisible());
  EXPECT_FALSE(mapping.invisible());
  EXPECT_EQ(Must(FromProto(ToProto(mapping))), mapping);
  EXPECT_EQ(Must(FromProto(ToProto(OutputMapping()))), OutputMapping());
  const InputMapping input = {Kind::kScan, 2, 1, -3};
  EXPECT_EQ(Must(FromProto(ToProto(input))), input);
}

}  // namespace
}  // namespace tensorwire::testing
