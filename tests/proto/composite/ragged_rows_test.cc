#include <list>
#include <string>
#include <vector>

#include "tensorwire/composite.h"
#include "test_helpers.h"

namespace tensorwire::testing {
namespace {

TEST(RaggedRowsTest, EachLevelOfNestingIsARaggedDim) {
  const std::vector<std::vector<std::vector<int32_t>>> rows = {
      {{1, 2}, {}}, {}, {{3}}};
  EXPECT_THAT(Composite::RaggedFromRows(rows), TensorEq(GoldenRagged()));
}

TEST(RaggedRowsTest, StringsAreElementsAndAreCopied) {
  const Composite words = Must(Composite::RaggedFromRows(
      std::list<std::vector<std::string>>{{std::string(40, 'x'), "b"}, {"c"}}));
  const RaggedParts parts = Must(words.AsRagged());
  EXPECT_THAT(Must(parts.values.As<std::string_view>()),
              ElementsAre(std::string(40, 'x'), "b", "c"));
  EXPECT_THAT(parts.row_splits, ElementsAre(TensorEq(Int64s({0, 2, 3}))));
}

TEST(RaggedRowsTest, TakesVectorsOfBool) {
  const std::vector<std::vector<bool>> rows = {{true}, {false, true}};
  EXPECT_THAT(Must(Composite::RaggedFromRows(rows)).components(),
              ElementsAre(TensorEq(Literal({3}, {true, false, true})),
                          TensorEq(Int64s({0, 1, 3}))));
}

TEST(RaggedRowsTest, NoRowsGiveAnEmptyValue) {
  EXPECT_THAT(Must(Composite::RaggedFromRows(std::vector<std::vector<float>>()))
                  .components(),
              ElementsAre(HasDTypeAndShape(DType::kFloat32, {0}),
                          TensorEq(Int64s({0}))));
}

}  // namespace
}  // namespace tensorwire::testing
