#include "proto/model/diff/graph_diff.h"

#include <string>
#include <vector>

#include "absl/strings/str_replace.h"
#include "test_helpers.h"

namespace tensorwire::testing {
namespace {

using ::testing::IsEmpty;
using ::testing::StartsWith;

constexpr const char* kScaledSum = R"(
    node { name: "x" op: "Placeholder"
           attr { key: "dtype" value { type: DT_FLOAT } }
           attr { key: "shape" value { shape { dim { size: 2 } } } } }
    node { name: "w" op: "Const" attr { key: "value" value { tensor {
           dtype: DT_FLOAT tensor_shape { dim { size: 2 } } float_val: [1, 2] } } } }
    node { name: "sum" op: "AddV2" input: ["x", "w"] }
    node { name: "y" op: "PartitionedCall" input: "sum"
           attr { key: "f" value { func { name: "__inference_act_12" } } } }
    library { function {
      signature { name: "__inference_act_12" input_arg { name: "a" } output_arg { name: "out" } }
      node_def { name: "leaky" op: "LeakyRelu" input: "a"
                 attr { key: "alpha" value { f: 0.25 } } }
      ret { key: "out" value: "leaky:activations:0" } } })";

// What changes when `from` becomes `to` in the text of the graph.
std::vector<std::string> GraphChangesBy(const std::string& from,
                                        const std::string& to,
                                        const Tolerance& tolerance = {}) {
  const auto binary = [](const std::string& text) {
    return FromText<v1::GraphDef>(text).SerializeAsString();
  };
  const std::string changed = absl::StrReplaceAll(kScaledSum, {{from, to}});
  EXPECT_NE(changed, kScaledSum);
  std::vector<std::string> lines;
  for (const internal::GraphChange& change : Must(internal::CompareGraphDefs(
           binary(kScaledSum), binary(changed), {tolerance}))) {
    lines.push_back((change.breaking ? "! " : "") + change.where + ": " +
                    change.description);
  }
  return lines;
}

TEST(GraphDiffTest, FunctionsMayBeNumberedDifferently) {
  EXPECT_THAT(GraphChangesBy("act_12", "act_345"), IsEmpty());
}

TEST(GraphDiffTest, NodesInAFunctionMayBeNamedDifferently) {
  EXPECT_THAT(GraphChangesBy("leaky", "leaky_1"), IsEmpty());
}

TEST(GraphDiffTest, AConstantMayBeEncodedDifferently) {
  EXPECT_THAT(GraphChangesBy("float_val: [1, 2]",
                             R"(tensor_content: "\0\0\200?\0\0\0@")"),
              IsEmpty());
}

TEST(GraphDiffTest, FindsAnotherOp) {
  EXPECT_THAT(GraphChangesBy("AddV2", "Mul"),
              ElementsAre("node 'sum': op changed from AddV2 to Mul"));
}

TEST(GraphDiffTest, FindsSwappedInputs) {
  EXPECT_THAT(GraphChangesBy(R"(["x", "w"])", R"(["w", "x"])"),
              ElementsAre(StartsWith("node 'sum': input 0 changed from 'x'"),
                          StartsWith("node 'sum': input 1 changed from 'w'")));
}

TEST(GraphDiffTest, FindsANewControlInput) {
  EXPECT_THAT(GraphChangesBy(R"(input: "sum")", R"(input: ["sum", "^w"])"),
              ElementsAre("node 'y': now waits for 'w' (Const)"));
}

TEST(GraphDiffTest, FindsAnAttributeInAFunction) {
  EXPECT_THAT(GraphChangesBy("0.25", "0.5"),
              ElementsAre("node 'leaky' in function 'act': attribute 'alpha' "
                          "changed from 0.25 to 0.5"));
}

TEST(GraphDiffTest, FindsANodeInsertedInAFunction) {
  EXPECT_THAT(
      GraphChangesBy(
          R"(ret { key: "out" value: "leaky:activations:0" })",
          R"(node_def { name: "n" op: "Neg" input: "leaky:activations:0" }
                        ret { key: "out" value: "n:y:0" })"),
      ElementsAre("node 'n' in function 'act': added: Neg"));
}

TEST(GraphDiffTest, AToleranceAppliesToConstants) {
  EXPECT_THAT(GraphChangesBy("[1, 2]", "[1, 2.25]"),
              ElementsAre(StartsWith("node 'w': 1 of 2 elements differ")));
  EXPECT_THAT(GraphChangesBy("[1, 2]", "[1, 2.25]", {.absolute = 0.5}),
              IsEmpty());
}

TEST(GraphDiffTest, ANewNanIsBreaking) {
  EXPECT_THAT(GraphChangesBy("[1, 2]", "[1, nan]"),
              ElementsAre(StartsWith("! node 'w': 1 new NaN")));
}

TEST(GraphDiffTest, APlaceholderMayWidenButNotChange) {
  const std::string shape = " shape { dim { size: 2 }";
  EXPECT_THAT(
      GraphChangesBy(shape, " shape { dim { size: -1 }"),
      ElementsAre("node 'x': attribute 'shape' changed from [2] to [?]"));
  EXPECT_THAT(GraphChangesBy(shape, " shape { dim { size: 3 }"),
              ElementsAre(StartsWith("! node 'x'")));
}

TEST(GraphDiffTest, ARenamedOutputIsBreaking) {
  EXPECT_THAT(GraphChangesBy(R"(name: "y")", R"(name: "z")"),
              ElementsAre("! node 'y': removed: PartitionedCall",
                          "node 'z': added: PartitionedCall"));
}

}  // namespace
}  // namespace tensorwire::testing
