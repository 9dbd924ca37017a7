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
      Must(ReadBytes(HurrayFile({}, section))).values().metadata,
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
      HurrayFile({{"curve", 5, {1}},
                  {.name = "wide", .type_tag = 0x46},
                  {.name = "own", .layout = 11, .composition = 0xF0},
                  {.name = "good", .data = "a"}});
  EXPECT_ERROR(ValueIn(file, {.name = "curve"}), kUnimplemented,
               "entry 'curve': the layout Morton");
  EXPECT_ERROR(ValueIn(file, {.name = "wide"}), kUnimplemented, "float128");
  EXPECT_ERROR(ValueIn(file, {.name = "own"}), kUnimplemented, "composition");
  EXPECT_OK(ValueIn(file, {.name = "good"}));
  EXPECT_THAT(Must(WriteBytes(Must(ReadBytes(DescriptorOf({"x", 1, {4}}))),
                              {.format = "pbtxt"})),
              HasSubstr("DT_UINT8"));
  std::string damaged = Golden("formats/groups.hrry");
  damaged[damaged.size() - 41] ^= 1;
  EXPECT_ERROR(ReadBytes(damaged), kDataLoss, "checksum of the index");
}

TEST(HurrayTest, RejectsWhatTheSpecificationSaysMustBe) {
  const auto with = [](std::string bytes, size_t at, int byte) {
    bytes[at] = static_cast<char>(byte);
    return bytes;
  };
  const std::string vector = DescriptorOf({"x", 1, {1}, "a"});
  const std::string head =
      DescriptorOf({.name = "h", .layout = 11, .composition = 1});
  const auto with_section = [&](int flag, const std::string& section) {
    return with(with(vector, 10, flag), 6,
                std::ssize(vector) + std::ssize(section)) +
           section;
  };
  const std::string file = HurrayFile({{"a", 1, {}, "x"}, {"b", 1, {}, "y"}});
  const auto with_value = [](const std::string& value) {
    return HurrayFile({}, Packed(1U, uint16_t{1}, 'k') + Hex(value));
  };
  std::vector<HurrayPart> nested;
  for (char name = 'a'; name < 'a' + 9; ++name) {
    nested.push_back({.name = {name},
                      .layout = 11,
                      .composition = 3,
                      .members = name < 'a' + 8 ? 1U : 0U});
  }
  const std::vector<std::pair<std::string, std::string>> cases = {
      {with(vector, 14, 0), "type tag"},
      {with(vector, 14, 0xF0), "type tag"},
      {with(vector, 15, 0xFF), "layout tag"},
      {with(vector, 10, 4), "type tag"},
      {with(vector, 28, 2), "byte_offset"},
      {with(vector, 45, 32), "alignment"},
      {with(vector, 45, 96), "alignment"},
      {with(vector, 49, 0xFF), "device"},
      {with(vector, 50, 1), "sync mode"},
      {with(vector, 51, 3), "memory class"},
      {with(vector, 52, 1), "reserved"},
      {with(vector, 10, 8), "truncated"},
      {with_section(8, with(std::string(72, 0), 0, 64)), "statistics"},
      {with_section(16, with(std::string(16, 0), 0, 2)), "role"},
      {DescriptorOf({"x", 1, std::vector<int64_t>(65, 1)}), "too many dims"},
      {DescriptorOf({"x", 2}), "scalar"},
      {DescriptorOf({.name = "x", .dims = {2}, .shard = {2, 1}}),
       "outside its parent"},
      {with(head, 20, 1), "byte_offset"},
      {with(head, 28, 4), "composition rule"},
      {with(head, 29, 1), "combine_op"},
      {with(head, 30, 1), "reserved"},
      {with(with(head, 28, 2), 29, 1), "member count"},
      {DescriptorOf({.name = "h",
                     .layout = 11,
                     .composition = 3,
                     .members = UINT32_MAX}),
       "member count"},
      {HurrayFile(nested), "nests too deeply"},
      {HurrayFile({{"", 1, {}, "x"}}), "malformed"},
      {with(file, 12, 2), "not sorted"},
      {with(file, 17, 8), "alignment"},
      {with(file, 40, 1), "reserved"},
      {with_value("05 02"), "bool"},
      {with_value("01 01000000 ff"), "UTF-8"},
      {with_value("07 07 00000000"), "value tag"}};
  for (const auto& [bytes, cause] : cases) {
    EXPECT_ERROR(ReadBytes(bytes), kDataLoss, cause);
  }
  EXPECT_ERROR(ReadBytes(with(vector, 4, 0)), kUnimplemented, "version 0");
  EXPECT_OK(ReadBytes(with_section(8, std::string(72, 0))));
}

}  // namespace
}  // namespace tensorwire::testing
