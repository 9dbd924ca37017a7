#include "io/documents.h"
#include "test_helpers.h"

namespace tensorwire::testing {
namespace {

TEST(SafetensorsTest, RefusesEachMalformedHeader) {
  const auto file = [](const std::string& header, size_t data_size) {
    return std::string(1, static_cast<char>(header.size())) +
           std::string(7, '\0') + header + std::string(data_size, '\0');
  };
  const auto entry = [](const std::string& name, const std::string& dtype,
                        const std::string& offsets) {
    return '"' + name + R"(":{"dtype":")" + dtype +
           R"(","shape":[2],"data_offsets":)" + offsets + "}";
  };
  const std::string a = entry("a", "U8", "[0,2]");
  EXPECT_OK(ValueIn(file("{" + a + "}", 2)));
  EXPECT_ERROR(ValueIn(file("{" + a + "}", 1)), kDataLoss, "truncated");
  EXPECT_ERROR(ValueIn(file("{" + a + "}", 3)), kDataLoss,
               "belong to no entry");
  EXPECT_ERROR(
      ValueIn(file("{" + a + "," + entry("b", "U8", "[1,3]") + "}", 3)),
      kDataLoss, "overlaps");
  EXPECT_ERROR(
      ValueIn(file("{" + a + "," + entry("a", "U8", "[2,4]") + "}", 4)),
      kDataLoss, "gap");
  EXPECT_ERROR(ValueIn(file("{" + entry("a", "U16", "[0,2]") + "}", 2)),
               kInvalidArgument, "needs 4");
  EXPECT_ERROR(ValueIn(file("{" + entry("a", "U8", "[-1,2]") + "}", 2)),
               kDataLoss, "two data_offsets");
  EXPECT_ERROR(ValueIn(file("{" + entry("a", "F4", "[0,1]") + "}", 1)),
               kUnimplemented, "entry 'a': no tensor has the dtype 'F4'");
  EXPECT_ERROR(ValueIn(file(R"({"__metadata__":{"k":1}})", 0)), kDataLoss,
               "strings to strings");
  EXPECT_ERROR(ValueIn(Hex("ffffff7f00000000") + "{"), kDataLoss, "truncated");
  EXPECT_THAT(
      ValueIn(file("{" + a + "}", 2), {.limits = {.max_index_bytes = 9}}),
      IsOverLimit("max_index_bytes"));
}

}  // namespace
}  // namespace tensorwire::testing
