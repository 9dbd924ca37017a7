#include "io/documents.h"
#include "test_helpers.h"

namespace tensorwire::testing {
namespace {

std::string NpyFile(const std::string& header, const std::string& data) {
  return "\x93NUMPY\1" +
         std::string{'\0', static_cast<char>(header.size()), '\0'} + header +
         data;
}

TEST(NpyTest, ReadsWhatNumPyWritesAndWritesTheSame) {
  for (const char* name : {"c_order", "big_endian_fortran", "version_3"}) {
    EXPECT_THAT(ValueIn(Golden(std::string("npy/") + name + ".npy")),
                TensorEq(Counting(DType::kInt16)));
  }
  EXPECT_EQ(Must(BytesOf(Counting(DType::kInt16), "npy")),
            Golden("npy/c_order.npy"));
  EXPECT_THAT(ValueIn(Golden("npy/unicode.npy")),
              TensorEq(Literal<std::string_view>({3}, {"", "é", "語😀"})));
  EXPECT_THAT(
      ValueIn(NpyFile(
          R"({"shape": (1L,), u'fortran_order': False, 'descr': '>c8'})",
          Hex("3f800000 40000000"))),
      TensorEq(Literal<std::complex<float>>({1}, {{1, 2}})));
}

TEST(NpyTest, RefusesByCause) {
  const auto file = [](const std::string& descr, const std::string& shape,
                       const std::string& data) {
    return NpyFile("{'descr': " + descr +
                       ", 'fortran_order': False, 'shape': " + shape + "}",
                   data);
  };
  EXPECT_ERROR(ValueIn(file("'|O'", "()", "")), kInvalidArgument, "pickled");
  EXPECT_ERROR(ValueIn(file("[('a', '<i4')]", "()", "")), kInvalidArgument,
               "structured");
  EXPECT_ERROR(ValueIn(file("'<i4'", "(25000000000,)", "")), kDataLoss,
               "truncated");
  EXPECT_THAT(ValueIn(file("'|S0'", "(25000000000,)", "")),
              IsOverLimit("max_fill_bytes"));
  EXPECT_ERROR(ValueIn(file("'<i4'", "(two,)", "")), kInvalidArgument,
               "malformed");
  EXPECT_ERROR(ValueIn(file("'<U1'", "()", Hex("00d80000"))), kInvalidArgument,
               "Unicode");
  EXPECT_THAT(ValueIn(file("'|u1'", "()", "ab")),
              Suggests(Remedy::Kind::kLenient));
  EXPECT_THAT(ValueIn(file("'|u1'", "()", "ab"), {.lenient = true}),
              TensorEq(Literal<uint8_t>({}, {'a'})));
  EXPECT_ERROR(BytesOf(Literal<std::string_view>({}, {{"a\0", 2}}), "npy"),
               kInvalidArgument, "NUL");
  std::string flipped = Golden("containers/stored.npz");
  flipped[flipped.find(Hex("0000 0100 0200 0300"))] = 1;
  EXPECT_ERROR(ValueIn(flipped, {.name = "counting"}), kDataLoss, "CRC");
  EXPECT_ERROR(ReadBytes(flipped.substr(0, 200)), kDataLoss,
               "not a complete .npz");
}

TEST(NpyTest, TakesNumPysOtherSpellingsAndItsOpaqueElements) {
  const auto file = [](const std::string& descr, const std::string& data) {
    return NpyFile(
        "{'descr': '" + descr + "', 'fortran_order': False, 'shape': ()}",
        Hex(data));
  };
  for (const char* descr : {"<f", "f4", "float32", "single"}) {
    EXPECT_THAT(ValueIn(file(descr, "0000803f")),
                TensorEq(Literal<float>({}, {1})));
  }
  EXPECT_THAT(ValueIn(file(">H", "0102")),
              TensorEq(Literal<uint16_t>({}, {0x102})));
  EXPECT_THAT(ValueIn(file("<V2", "803f"), {.dtype = DType::kBFloat16}),
              TensorEq(Literal({}, {1}, DType::kBFloat16)));
  EXPECT_THAT(ValueIn(file("<V2", "803f"), {.dtype = DType::kFloat16}),
              Suggests(Remedy::Kind::kSetDType, {"bfloat16"}));
}

TEST(NpzTest, RefusesAnEmptyFileAndTwoNamesForOneMember) {
  EXPECT_ERROR(ReadBytes("", {}, "a.npz"), kDataLoss, "empty");
  std::string file = Golden("containers/stored.npz");
  EXPECT_THAT(ReadBytes(file, {.limits = {.max_index_bytes = 9}}),
              IsOverLimit("max_index_bytes"));
  file[file.find("counting")] = 'm';
  EXPECT_ERROR(ReadBytes(file), kDataLoss, "inconsistent");
}

}  // namespace
}  // namespace tensorwire::testing
