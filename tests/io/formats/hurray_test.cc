#include "io/documents.h"
#include "io/file/binary_fields.h"
#include "test_helpers.h"

namespace tensorwire::testing {
namespace {

// Files laid out here from the specification, not by our writer.
struct HurrayPart {
  std::string name;
  uint8_t layout = 1;
  std::vector<int64_t> dims = {};
  std::string data = {};
  std::vector<int64_t> strides = {};
  uint64_t byte_offset = 0;
  std::vector<int64_t> shard = {};  // The parent's shape, then the offsets.
  uint8_t composition = 0;
  uint32_t members = 0;
  uint8_t type_tag = 0x11;
};

template <typename... Numbers>
std::string Packed(Numbers... numbers) {
  std::string bytes;
  (internal::AppendNumber(numbers, bytes), ...);
  return bytes;
}

std::string DescriptorOf(const HurrayPart& part) {
  const auto all = [](const std::vector<int64_t>& numbers) {
    return std::string(
        internal::AsText(numbers.data(), 8 * std::ssize(numbers)));
  };
  const std::string rest =
      Packed(part.shard.empty() ? 0U : 2U, part.type_tag, part.layout,
             static_cast<uint32_t>(part.dims.size())) +
      all(part.dims) + Packed(part.byte_offset) + all(part.strides) +
      (part.layout == 11
           ? Packed(uint32_t{part.composition}, part.members, '\0')
           : Packed('\1', uint64_t{part.data.size()}, 64U, 0U)) +
      all(part.shard);
  return "HRRY" + Packed(uint16_t{1}, static_cast<uint32_t>(10 + rest.size())) +
         rest;
}

// The key-value section comes without the flag that announces it.
std::string HurrayFile(const std::vector<HurrayPart>& parts,
                       const std::string& key_values = "") {
  std::string file = "HRRYFILE" + Packed(1U, 0U, 4096U, uint64_t{64});
  file.resize(64);
  std::string index;
  for (const HurrayPart& part : parts) {
    const std::string descriptor = DescriptorOf(part);
    // In reverse, as a sorted index might be.
    index.insert(0, Packed(static_cast<uint16_t>(part.name.size())) +
                        part.name +
                        Packed(uint64_t{file.size()},
                               static_cast<uint32_t>(descriptor.size()),
                               uint64_t{file.size() + descriptor.size()},
                               uint64_t{part.data.size()}, 0U));
    file += descriptor + part.data;
  }
  index.insert(0, Packed(uint64_t{parts.size()}));
  return file + key_values + index +
         Packed(uint64_t{file.size() + key_values.size()},
                uint64_t{index.size()}, uint64_t{file.size()},
                static_cast<uint32_t>(key_values.size()), 0U, 0U) +
         "HRRY";
}

TEST(HurrayTest, ReadsEveryDenseLayout) {
  const auto counting = TensorEq(Counting(DType::kUInt8));
  EXPECT_THAT(ValueIn(HurrayFile({{"x", 2, {2, 3}, Hex("000301040205")}})),
              counting);
  EXPECT_THAT(ValueIn(HurrayFile(
                  {{"x", 3, {2, 3}, Hex("030405ff000102"), {-4, 1}, 4}})),
              counting);
  EXPECT_ERROR(ValueIn(HurrayFile(
                   {{"x", 3, {2, 3}, Hex("030405ff000102"), {-4, 1}, 3}})),
               kInvalidArgument, "outside");
  EXPECT_ERROR(ValueIn(HurrayFile({{"x", 3, {int64_t{1} << 40}, "a", {0}}})),
               kResourceExhausted, "limit");
  EXPECT_THAT(
      ValueIn(HurrayFile(
          {{.name = "x", .dims = {3}, .data = Hex("05"), .type_tag = 0x20}})),
      TensorEq(Literal({3}, {true, false, true})));
  EXPECT_THAT(
      ValueIn(HurrayFile(
          {{.name = "x", .dims = {3}, .data = Hex("e107"), .type_tag = 0x48}})),
      TensorEq(Literal({3}, {1, -2, 7}, DType::kInt4)));
}

TEST(HurrayTest, APartitionIsOneTensor) {
  const HurrayPart head = {.name = "x",
                           .layout = 11,
                           .dims = {2, 3},
                           .composition = 1,
                           .members = 2};
  const HurrayPart left = {
      .name = "l", .dims = {2, 1}, .data = Hex("0003"), .shard = {2, 3, 0, 0}};
  HurrayPart right = {.name = "r",
                      .dims = {2, 2},
                      .data = Hex("01020405"),
                      .shard = {2, 3, 0, 1}};
  EXPECT_THAT(ValueIn(HurrayFile({head, left, right})),
              TensorEq(Counting(DType::kUInt8)));
  EXPECT_ERROR(ValueIn(HurrayFile({head, left})), kDataLoss, "missing members");
  EXPECT_ERROR(ValueIn(HurrayFile({left})), kUnimplemented,
               "entry 'l': a shard of [2, 3]");
  right.shard.back() = 0;
  EXPECT_ERROR(ValueIn(HurrayFile({head, left, right})), kDataLoss,
               "member 'r' overlaps");
  right = {.name = "r", .dims = {2, 1}, .data = "ab", .shard = {2, 3, 0, 2}};
  EXPECT_ERROR(ValueIn(HurrayFile({head, left, right})), kDataLoss,
               "no member holds element [0, 1]");
}

TEST(HurrayTest, GroupsAreComposites) {
  EXPECT_THAT(ValueIn(Golden("formats/groups.hrry"), {.name = "rows"}),
              TensorEq(GoldenRagged()));
  EXPECT_THAT(ValueIn(Must(BytesOf(GoldenSparse(), "hurray"))),
              TensorEq(GoldenSparse()));
  const std::string foreign =
      HurrayFile({{.name = "g", .layout = 11, .composition = 3, .members = 1},
                  {.name = "m", .data = "a"}});
  EXPECT_THAT(std::get<Composite>(Must(ValueIn(foreign))).Field("m"),
              TensorEq(Literal<uint8_t>({}, {'a'})));
  EXPECT_THAT(ValueIn(foreign, {.name = "m"}),
              TensorEq(Literal<uint8_t>({}, {'a'})));
}

TEST(HurrayTest, MetadataOfEveryTypeBecomesText) {
  const auto key = [](char name, char tag) {
    return Packed(uint16_t{1}, name, tag);
  };
  const std::string section = Packed(4U) + key('a', 2) + Packed(int64_t{-2}) +
                              key('b', 4) + Packed(0.5) + key('c', 6) +
                              Packed(1U, '\xFF') + key('d', 7) +
                              Packed('\5', 2U, '\1', '\0');
  EXPECT_EQ(
      Must(ReadBytes(HurrayFile({}, section))).metadata,
      (Metadata{
          {"a", "-2"}, {"b", "0.5"}, {"c", "/w=="}, {"d", "[true, false]"}}));
  EXPECT_ERROR(ReadBytes(HurrayFile({}, section.substr(0, 20))), kDataLoss,
               "truncated");
}

TEST(HurrayTest, TensorsCannotShareTheirData) {
  std::string file =
      HurrayFile({{.name = "a", .data = "x"}, {.name = "b", .data = "y"}});
  const auto place_of = [&](char data) {
    return Packed(uint64_t{file.find(data)}, uint64_t{1});
  };
  file.replace(file.find(place_of('y')), 16, place_of('x'));
  EXPECT_ERROR(ReadBytes(file), kDataLoss,
               "entry 'b' overlaps the data before it");
}

TEST(HurrayTest, RefusesWhatItDoesNotSupportByName) {
  const std::string file =
      HurrayFile({{"curve", 5},
                  {.name = "wide", .type_tag = 0x46},
                  {.name = "over", .layout = 11, .composition = 2},
                  {.name = "good", .data = "a"}});
  EXPECT_ERROR(ValueIn(file, {.name = "curve"}), kUnimplemented,
               "entry 'curve': the layout Morton");
  EXPECT_ERROR(ValueIn(file, {.name = "wide"}), kUnimplemented, "float128");
  EXPECT_ERROR(ValueIn(file, {.name = "over"}), kUnimplemented, "overlay");
  EXPECT_OK(ValueIn(file, {.name = "good"}));
  EXPECT_THAT(Must(WriteBytes(Must(ReadBytes(DescriptorOf({"x", 1, {4}}))),
                              {.format = "pbtxt"})),
              HasSubstr("DT_UINT8"));
  std::string damaged = Golden("formats/groups.hrry");
  damaged[damaged.size() - 41] ^= 1;
  EXPECT_ERROR(ReadBytes(damaged), kDataLoss, "checksum of the index");
}

}  // namespace
}  // namespace tensorwire::testing
