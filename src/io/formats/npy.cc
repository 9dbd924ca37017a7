// NumPy's .npy, versions 1 to 3.

#include "io/formats/npy.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "core/base/errors.h"
#include "core/base/memory.h"
#include "core/base/unicode.h"
#include "core/tensor/fill_budget.h"
#include "core/tensor/string_elements.h"
#include "io/document/format.h"
#include "io/file/binary_fields.h"
#include "io/file/payload_writer.h"

namespace tensorwire::internal {
namespace {

constexpr int kMaxNumpyRank = 64;

struct NpyHeader {
  std::string descr;
  bool fortran_order = false;
  DimVector dims;
  int64_t data_offset = 0;
};

// The header is a Python dict of three literals.
class NpyHeaderParser {
 public:
  explicit NpyHeaderParser(std::string_view text) : rest_(text) {}

  absl::StatusOr<NpyHeader> Parse() {
    NpyHeader header;
    int seen = 0;
    bool valid = Take("{");
    while (valid && !Take("}")) {
      const std::string_view key = TakeQuoted();
      valid = Take(":");
      if (key == "descr") {
        if (Take("[")) {
          return Invalid("a structured array is not a tensor; save one field");
        }
        header.descr = TakeQuoted();
        seen |= 1;
      } else if (key == "fortran_order") {
        header.fortran_order = Take("True");
        valid = valid && (header.fortran_order || Take("False"));
        seen |= 2;
      } else {
        valid = valid && key == "shape" && TakeShape(header.dims);
        seen |= 4;
      }
      Take(",");
    }
    if (valid && seen == 7 && Take("") && rest_.empty()) return header;
    return Invalid("the .npy header is malformed before ",
                   Quote(rest_.substr(0, 20)));
  }

 private:
  bool Take(std::string_view token) {
    rest_ = ToStd(absl::StripLeadingAsciiWhitespace(ToAbsl(rest_)));
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  std::string_view TakeUntil(char end) {
    const size_t size = rest_.find(end);
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size == std::string_view::npos ? rest_.size()
                                                       : size + 1);
    return taken;
  }

  std::string_view TakeQuoted() {
    Take("u");  // Python 2.
    if (Take("'")) return TakeUntil('\'');
    return Take("\"") ? TakeUntil('"') : "";
  }

  bool TakeShape(DimVector& dims) {
    dims.clear();
    if (!Take("(")) return false;
    for (auto dim :
         absl::StrSplit(ToAbsl(TakeUntil(')')), ',', absl::SkipWhitespace())) {
      dim = absl::StripSuffix(absl::StripAsciiWhitespace(dim), "L");
      if (dims.size() > kMaxRank ||
          !absl::SimpleAtoi(dim, &dims.emplace_back())) {
        return false;
      }
    }
    return true;
  }

  std::string_view rest_;
};

struct NpyType {
  DType dtype;
  char letter;
  int64_t item_size;
  bool big_endian;
};

// NumPy's other spellings of a dtype, as on 64-bit Linux.
std::string_view CanonicalCode(std::string_view code) {
  constexpr auto kSpellings =
      std::to_array<std::pair<std::string_view, std::string_view>>(
          {{"b1", " ? bool_ "},
           {"i1", " b byte "},
           {"u1", " B ubyte "},
           {"i2", " h short "},
           {"u2", " H ushort "},
           {"i4", " i intc "},
           {"u4", " I uintc "},
           {"i8", " l q n p int int_ intp long longlong "},
           {"u8", " L Q N P uint uintp ulong ulonglong "},
           {"f2", " e half "},
           {"f4", " f single "},
           {"f8", " d float double "},
           {"c8", " F csingle "},
           {"c16", " D complex cdouble "}});
  for (const auto& [canonical, others] : kSpellings) {
    if (others.find(Cat(" ", code, " ")) != std::string_view::npos)
      return canonical;
  }
  const auto named = std::ranges::find(AllDTypes(), code, &DTypeInfo::name);
  return named != AllDTypes().end() && !named->numpy_code.empty()
             ? named->numpy_code
             : code;
}

// np.save keeps only the size of a dtype that NumPy lacks, such as bfloat16.
absl::StatusOr<NpyType> ParseOpaque(std::string_view descr, int size,
                                    const ReadOptions& options) {
  const auto* const spec =
      options.spec ? std::get_if<TensorSpec>(&*options.spec) : nullptr;
  const std::optional<DType> given =
      spec != nullptr ? spec->dtype : options.dtype;
  std::vector<std::string> choices;
  for (const DTypeInfo& info : AllDTypes()) {
    const bool quantized = info.name.starts_with('q');
    if (info.size != size || !info.numpy_code.empty() || quantized) continue;
    if (info.dtype == given)
      return NpyType{info.dtype, 'V', size, descr.starts_with('>')};
    choices.emplace_back(info.name);
  }
  return Advise(Invalid("the NumPy dtype ", Quote(descr),
                        " gives only the size of an element"),
                Remedy::Kind::kSetDType, std::move(choices));
}

absl::StatusOr<NpyType> ParseDescr(std::string_view descr,
                                   const ReadOptions& options) {
  std::string_view code = descr;
  if (code.find_first_of("<>|=") == 0) code.remove_prefix(1);
  if (code == "V1" || code == "V2" || code == "f1") {
    return ParseOpaque(descr, code[1] - '0', options);
  }
  code = CanonicalCode(code);
  const bool big_endian = descr.starts_with('>');
  for (const DTypeInfo& info : AllDTypes()) {
    if (!code.empty() && info.numpy_code == code) {
      return NpyType{info.dtype, code[0], info.size, big_endian};
    }
  }
  if (uint32_t length = 0; code.find_first_of("SUa") == 0 &&
                           absl::SimpleAtoi(ToAbsl(code.substr(1)), &length)) {
    return NpyType{DType::kString, code[0],
                   int64_t{length} * (code[0] == 'U' ? 4 : 1), big_endian};
  }
  return Invalid("no tensor has the NumPy dtype ", Quote(descr),
                 code.starts_with('O') ? " (pickled objects)" : "",
                 "; save numbers, bools, bytes or str");
}

// NumPy pads every string with NULs, and drops them when it reads one.
absl::StatusOr<Tensor> ReadPadded(const SharedBytes& data, const NpyType& type,
                                  Dims dims, const Limits& limits) {
  TW_RETURN_IF_ERROR(FillBudget(limits).TakeTensor(
      DType::kString, dims, MostCarried(data.bytes.size())));
  TW_ASSIGN_OR_RETURN(Buffer buffer,
                      Buffer::Uninitialized(DType::kString, dims));
  const std::span<std::string_view> strings = StringsOf(buffer);
  auto utf8 = std::make_shared<std::string>();
  // UTF-8 is never longer than UTF-32, so the views below stay valid.
  if (type.letter == 'U') TW_RETURN_IF_ERROR(Reserve(*utf8, data.bytes.size()));
  for (size_t i = 0; i < strings.size(); ++i) {
    std::string_view text =
        data.bytes.substr(i * type.item_size, type.item_size);
    const size_t start = utf8->size();
    for (size_t at = 0; type.letter == 'U' && at < text.size(); at += 4) {
      const auto unit = Load<uint32_t>(&text[at]);
      if (!AppendUtf8(type.big_endian ? __builtin_bswap32(unit) : unit,
                      *utf8)) {
        return Invalid("string ", i, " is not valid Unicode");
      }
    }
    if (type.letter == 'U') text = std::string_view(*utf8).substr(start);
    strings[i] = text.substr(0, text.find_last_not_of('\0') + 1);
  }
  return ViewsInto(std::move(buffer), type.letter == 'U' ? utf8 : data.owner);
}

absl::StatusOr<NpyHeader> ReadNpyHeader(const RandomAccessFile& whole,
                                        const Limits& limits) {
  constexpr size_t kLongestPreamble = 12;
  TW_ASSIGN_OR_RETURN(const SharedBytes start, whole.Read(0, kLongestPreamble));
  FieldCursor file(start.bytes);
  if (file.TakeBytes(kNpyMagic.size()) != kNpyMagic) {
    return Invalid("not a .npy file: the magic number is wrong");
  }
  const int major = file.Take<uint8_t>();
  const int minor = file.Take<uint8_t>();
  const uint32_t size =
      major == 1 ? file.Take<uint16_t>() : file.Take<uint32_t>();
  if (!file.overran() && (major < 1 || major > 3 || minor != 0)) {
    return Invalid(".npy version ", major, ".", minor,
                   " is unknown; expected 1.0 to 3.0");
  }
  const size_t offset = start.bytes.size() - file.rest().size();
  if (file.overran() || !whole.Contains(offset, size)) {
    return Damaged("the .npy header is truncated");
  }
  TW_RETURN_IF_ERROR(CheckIndexSize(size, limits));
  TW_ASSIGN_OR_RETURN(const SharedBytes text, whole.Read(offset, size));
  TW_ASSIGN_OR_RETURN(NpyHeader header, NpyHeaderParser(text.bytes).Parse());
  header.data_offset = static_cast<int64_t>(offset + size);
  return header;
}

// An array whose header has been checked, and whose data has not been read.
struct NpyArray {
  NpyHeader header;
  NpyType type;
  RandomAccessFile data;
};

absl::StatusOr<NpyArray> OpenNpy(const RandomAccessFile& file,
                                 const ReadOptions& options) {
  TW_ASSIGN_OR_RETURN(NpyHeader header, ReadNpyHeader(file, options.limits));
  TW_ASSIGN_OR_RETURN(const NpyType type, ParseDescr(header.descr, options));
  TW_ASSIGN_OR_RETURN(const int64_t count, CountElements(header.dims));
  const RandomAccessFile rest = file.Slice(header.data_offset);
  int64_t size = 0;
  if (__builtin_mul_overflow(count, type.item_size, &size) ||
      size > rest.size()) {
    return Damaged("the file is truncated: ", rest.size(),
                   " bytes are too few for ", type.dtype,
                   ListToString(header.dims));
  }
  if (size < rest.size() && !options.lenient) {
    return Advise(Invalid(rest.size() - size, " bytes follow the array"),
                  Remedy::Kind::kLenient);
  }
  return NpyArray{std::move(header), type, rest.Slice(0, size)};
}

absl::StatusOr<Tensor> LoadNpy(const NpyArray& array, const Limits& limits) {
  const NpyType& type = array.type;
  DimVector dims = array.header.dims;
  if (array.header.fortran_order) std::ranges::reverse(dims);
  TW_ASSIGN_OR_RETURN(const SharedBytes data, array.data.Read());
  TW_ASSIGN_OR_RETURN(
      Tensor tensor,
      type.dtype == DType::kString ? ReadPadded(data, type, dims, limits)
      : type.big_endian            ? ReadSwapped(data.bytes, type.dtype, dims)
                                   : AliasTensor(data, type.dtype, dims));
  return array.header.fortran_order ? ReverseAxes(tensor) : tensor;
}

absl::StatusOr<int64_t> LongestString(const TensorView& view) {
  int64_t longest = 1;
  const bool fits = ForEachAddress(view, [&](const std::byte* element) {
    const auto text = Load<std::string_view>(element);
    longest = std::max(longest, std::ssize(text));
    return !text.ends_with('\0');
  });
  if (fits) return longest;
  return Invalid(
      "a string ends with a NUL byte, which NumPy would drop; use .pb or .twa");
}

absl::StatusOr<Document> ReadNpy(const RandomAccessFile& file,
                                 const ReadOptions& options) {
  TW_ASSIGN_OR_RETURN(const NpyArray array, OpenNpy(file, options));
  const auto load = [array,
                     limits = options.limits]() -> absl::StatusOr<Value> {
    return LoadNpy(array, limits);
  };
  return Values{.entries = {{"", load}}};
}

absl::Status WriteNpy(const Values& values, Sink& sink,
                      const WriteOptions& options) {
  if (values.entries.size() != 1) return values.OnlyValue().status();
  const Entry& entry = values.entries[0];
  TW_ASSIGN_OR_RETURN(const Tensor tensor, LoadDense(entry, ".npy"));
  return Annotate(PrintNpy(tensor, options.limits, sink),
                  EntryLabel(entry.name));
}

}  // namespace

absl::StatusOr<Tensor> ParseNpy(const SharedBytes& bytes,
                                const ReadOptions& options) {
  TW_ASSIGN_OR_RETURN(const NpyArray array,
                      OpenNpy(RandomAccessFile(bytes), options));
  return LoadNpy(array, options.limits);
}

absl::Status PrintNpy(const TensorView& view, const Limits& limits,
                      Sink& sink) {
  const DTypeInfo& info = GetDTypeInfo(view.dtype());
  std::string descr = Cat(info.size == 1 ? "|" : "<", info.numpy_code);
  int64_t width = 0;
  if (view.dtype() == DType::kString) {
    TW_ASSIGN_OR_RETURN(width, LongestString(view));
    TW_RETURN_IF_ERROR(Annotate(
        FillBudget(limits).TakeTensor(
            DType::kUInt8, {view.num_elements(), width}, CountCharacters(view)),
        "padding the strings to the longest"));
    descr = Cat("|S", width);
  } else if (info.numpy_code.empty()) {
    return Advise(Invalid("NumPy has no ", info.name, "; .pb and .twa have"),
                  Remedy::Kind::kCast);
  }
  if (view.rank() > kMaxNumpyRank) {
    return Invalid("NumPy has at most ", kMaxNumpyRank, " dims, not ",
                   view.rank());
  }
  std::string text =
      Cat("{'descr': '", descr, "', 'fortran_order': False, 'shape': (",
          absl::StrJoin(view.shape().dims(), ", "), view.rank() == 1 ? "," : "",
          "), }");
  std::string header = Cat(kNpyMagic, std::string_view("\1\0", 2));
  const int64_t before_text = std::ssize(header) + 2;
  text.resize(RoundUp(before_text + std::ssize(text) + 1, 64) - before_text,
              ' ');
  text.back() = '\n';
  AppendNumber(static_cast<uint16_t>(text.size()), header);
  PayloadWriter out(sink);
  absl::Status status = out.Write(header + text);
  if (status.ok() && width == 0) return out.WriteElements(view);
  ForEachAddress(view, [&](const std::byte* element) {
    if (!status.ok()) return false;
    text = Load<std::string_view>(element);
    text.resize(width);
    status = out.Write(text);
    return true;
  });
  return status;
}

extern const Format kNpyFormat = {
    .name = "npy",
    .extensions = {".npy"},
    .summary = "a NumPy array",
    .holds = Holds::kValue,
    .magic = [](std::string_view head) { return head.starts_with(kNpyMagic); },
    .read = ReadInParts<ReadNpy>,
    .write = WriteValuesWith<WriteNpy>};

}  // namespace tensorwire::internal
