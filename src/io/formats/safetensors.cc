// safetensors: the length of a JSON header, the header, and the payloads.

#include <algorithm>

#include "absl/strings/str_join.h"
#include "core/base/errors.h"
#include "core/base/memory.h"
#include "io/document/format.h"
#include "io/file/binary_fields.h"
#include "io/file/payload_reader.h"
#include "io/file/payload_writer.h"
#include "io/json/json.h"

namespace tensorwire::internal {
namespace {

constexpr size_t kLargestHeader = 100'000'000;
constexpr std::string_view kMetadataKey = "__metadata__";

struct SafetensorsType {
  std::string_view code;
  DType dtype;
};
constexpr auto kSafetensorsTypes = std::to_array<SafetensorsType>({
    {"BOOL", DType::kBool},
    {"U8", DType::kUInt8},
    {"I8", DType::kInt8},
    {"U16", DType::kUInt16},
    {"I16", DType::kInt16},
    {"U32", DType::kUInt32},
    {"I32", DType::kInt32},
    {"U64", DType::kUInt64},
    {"I64", DType::kInt64},
    {"F16", DType::kFloat16},
    {"BF16", DType::kBFloat16},
    {"F32", DType::kFloat32},
    {"F64", DType::kFloat64},
    {"C64", DType::kComplex64},
    {"F8_E5M2", DType::kFloat8E5M2},
    {"F8_E4M3", DType::kFloat8E4M3Fn},
    {"F8_E4M3FNUZ", DType::kFloat8E4M3Fnuz},
    {"F8_E5M2FNUZ", DType::kFloat8E5M2Fnuz},
});

struct Located {
  std::pair<int64_t, int64_t> range;
  Entry entry;
};

std::optional<DimVector> SizesAt(const Json& record, const char* key) {
  if (!record.contains(key) || !record[key].is_array()) return std::nullopt;
  DimVector sizes;
  for (const Json& size : record[key]) {
    if (!size.is_number_unsigned() || size.get<uint64_t>() > INT64_MAX) {
      return std::nullopt;
    }
    sizes.push_back(size.get<int64_t>());
  }
  return sizes;
}

absl::StatusOr<Located> Locate(const std::string& name, const Json& record,
                               const RandomAccessFile& data, int threads) {
  const std::optional<DimVector> dims = SizesAt(record, "shape");
  const std::optional<DimVector> offsets = SizesAt(record, "data_offsets");
  if (!dims || !offsets || offsets->size() != 2 || !record.contains("dtype") ||
      !record["dtype"].is_string()) {
    return Damaged("expected a dtype, a shape and two data_offsets");
  }
  const std::pair range = {(*offsets)[0], (*offsets)[1]};
  if (range.first > range.second || range.second > data.size()) {
    return Damaged("data_offsets ", ListToString(*offsets), " are outside the ",
                   data.size(), " bytes of data; the file may be truncated");
  }
  const auto code = record["dtype"].get<std::string>();
  const auto* const type =
      std::ranges::find(kSafetensorsTypes, code, &SafetensorsType::code);
  if (type == kSafetensorsTypes.end()) {
    return Located{
        range,
        RefusedEntry(name, absl::UnimplementedError("no tensor has the dtype " +
                                                    Quote(code)))};
  }
  const RandomAccessFile payload =
      data.Slice(range.first, range.second - range.first);
  TW_ASSIGN_OR_RETURN(const int64_t size, CountBytes(type->dtype, *dims));
  if (size != payload.size()) {
    return Invalid(type->dtype, ListToString(*dims), " needs ", size,
                   " bytes, but has ", payload.size());
  }
  const auto load = [payload, threads, dtype = type->dtype,
                     dims = *dims]() -> absl::StatusOr<Value> {
    TW_ASSIGN_OR_RETURN(const SharedBytes bytes,
                        ReadPayloadBytes(payload, threads));
    return AliasTensor(bytes, dtype, dims);
  };
  return Located{range, {name, load}};
}

struct Planned {
  const Entry* entry;
  const SafetensorsType* type;
  int64_t element_size;
  Shape shape;
};

absl::StatusOr<Planned> PlanEntry(const Entry& entry) {
  TensorSpec spec = entry.spec.value_or(TensorSpec());
  if (!spec.shape.has_rank() ||
      !CountBytes(spec.dtype, spec.shape.dims()).ok()) {
    TW_ASSIGN_OR_RETURN(const Tensor tensor, LoadDense(entry, "safetensors"));
    spec = tensor.spec();
  }
  const auto* const type =
      std::ranges::find(kSafetensorsTypes, spec.dtype, &SafetensorsType::dtype);
  if (type == kSafetensorsTypes.end()) {
    return Invalid(EntryLabel(entry.name), ": safetensors cannot hold ",
                   spec.dtype, "; use .twa");
  }
  if (entry.name == kMetadataKey) {
    return Invalid(EntryLabel(entry.name), ": safetensors reserves this name");
  }
  return Planned{&entry, type, GetDTypeInfo(spec.dtype).size,
                 *spec.shape.ToShape()};
}

bool StartsLikeSafetensors(std::string_view head) {
  return head.size() > 8 && IsAllZero(head.substr(4, 4)) && head[8] == '{' &&
         !LeadingText(
              head.substr(8, std::min<size_t>(Load<uint32_t>(head.data()), 16)))
              .empty();
}

absl::StatusOr<Document> ReadSafetensors(const RandomAccessFile& file,
                                         const ReadOptions& options) {
  constexpr size_t kLengthSize = sizeof(uint64_t);
  TW_ASSIGN_OR_RETURN(const SharedBytes length, file.Read(0, kLengthSize));
  const auto size = FieldCursor(length.bytes).Take<uint64_t>();
  if (!file.Contains(kLengthSize, size)) {
    return Damaged("the safetensors header is truncated");
  }
  TW_RETURN_IF_ERROR(CheckIndexSize(size, options.limits));
  TW_ASSIGN_OR_RETURN(const SharedBytes text, file.Read(kLengthSize, size));
  const RandomAccessFile data = file.Slice(kLengthSize + size);
  TW_ASSIGN_OR_RETURN(const Json header,
                      ParsePlainJson(text.bytes, options.limits));
  if (!header.is_object()) {
    return Damaged("the safetensors header is not a JSON object");
  }
  Values values = {.named = true};
  std::vector<Located> located;
  for (const auto& [name, record] : header.get_ref<const Json::object_t&>()) {
    if (name != kMetadataKey) {
      TW_ASSIGN_OR_RETURN(Located one,
                          Annotate(Locate(name, record, data, options.threads),
                                   EntryLabel(name)));
      located.push_back(std::move(one));
    } else if (record.is_object() &&
               std::ranges::all_of(record, &Json::is_string)) {
      values.metadata = record.get<Metadata>();
    } else if (!record.is_null()) {
      return Damaged(kMetadataKey, " must map strings to strings");
    }
  }
  std::ranges::sort(located, {}, [](const Located& one) {
    return std::tie(one.range, one.entry.name);
  });
  int64_t end = 0;
  for (Located& one : located) {
    if (one.range.first != end) {
      return Damaged(EntryLabel(one.entry.name), " starts at ", one.range.first,
                     ", which overlaps or leaves a gap; expected ", end);
    }
    end = one.range.second;
    values.entries.push_back(std::move(one.entry));
  }
  if (end != data.size()) {
    return Damaged(data.size() - end, " bytes belong to no entry");
  }
  return values;
}

absl::Status WriteSafetensors(const Values& values, Sink& sink,
                              const WriteOptions& /*options*/) {
  // An entry without a spec is loaded twice, so that only one at a time takes
  // memory.
  std::vector<Planned> plan;
  for (const Entry& entry : values.entries) {
    TW_ASSIGN_OR_RETURN(plan.emplace_back(), PlanEntry(entry));
  }
  // The format has no padding; with the widest first, all are aligned.
  std::ranges::sort(plan, {}, [](const Planned& one) {
    return std::pair(-one.element_size, one.entry);
  });
  std::vector<std::string> records;
  if (!values.metadata.empty()) {
    records.push_back(
        Cat(JsonString(kMetadataKey), ":", Json(values.metadata).dump()));
  }
  int64_t end = 0;
  for (const Planned& one : plan) {
    const int64_t begin =
        std::exchange(end, end + one.shape.num_elements() * one.element_size);
    records.push_back(Cat(JsonString(one.entry->name), R"(:{"dtype":")",
                          one.type->code, R"(","shape":)", one.shape,
                          R"(,"data_offsets":[)", begin, ",", end, "]}"));
  }
  std::string text = Cat("{", absl::StrJoin(records, ","), "}");
  text.resize(RoundUp(std::ssize(text), 8), ' ');
  if (text.size() > kLargestHeader) {
    return Invalid("the header would have ", text.size(),
                   " bytes, and safetensors reads at most ", kLargestHeader,
                   "; use .twa");
  }
  std::string length;
  AppendNumber<uint64_t>(text.size(), length);
  PayloadWriter out(sink);
  TW_RETURN_IF_ERROR(out.Write(length + text));
  for (const Planned& one : plan) {
    TW_ASSIGN_OR_RETURN(const Tensor tensor,
                        LoadDense(*one.entry, "safetensors"));
    if (tensor.dtype() != one.type->dtype || tensor.shape() != one.shape) {
      return Invalid(EntryLabel(one.entry->name), " loads as ", tensor.spec(),
                     ", against its spec");
    }
    TW_RETURN_IF_ERROR(
        Annotate(out.WriteElements(tensor), EntryLabel(one.entry->name)));
  }
  return absl::OkStatus();
}

}  // namespace

extern const Format kSafetensorsFormat = {
    .name = "safetensors",
    .extensions = {".safetensors"},
    .summary = "dense tensors by name",
    .holds = Holds::kNamedValues,
    .magic = StartsLikeSafetensors,
    .read = ReadInParts<ReadSafetensors>,
    .write = WriteValuesWith<WriteSafetensors>};

}  // namespace tensorwire::internal
