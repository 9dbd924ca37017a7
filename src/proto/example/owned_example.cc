#include "proto/example/owned_example.h"

#include "core/base/errors.h"
#include "proto/example/payload.h"

namespace tensorwire::internal {
namespace {

absl::Status AppendPackedRun(std::string_view run, OwnedFeature& feature) {
  if (feature.dtype == DType::kFloat32) {
    feature.payload += run;
    return run.size() % sizeof(float) == 0 ? absl::OkStatus()
                                           : Invalid("a float is cut short");
  }
  const char* const end = run.data() + run.size();
  for (const char* at = run.data(); at != end;) {
    uint64_t value = 0;
    at = ReadVarint(at, end, value);
    if (at == nullptr) return Invalid("an int64 is cut short or too long");
    AppendVarint(value, feature.payload);
  }
  return absl::OkStatus();
}

absl::Status MergeValues(WireReader list, OwnedFeature& feature) {
  for (WireField value; list.Next(value);) {
    if (value.tag == BytesTag(1) && feature.dtype == DType::kString) {
      AppendBytesField(1, value.bytes, feature.payload);
    } else if (value.tag == BytesTag(1)) {
      TW_RETURN_IF_ERROR(AppendPackedRun(value.bytes, feature));
    } else if (value.tag == VarintTag(1) && feature.dtype == DType::kInt64) {
      AppendVarint(value.varint, feature.payload);
    } else if (value.tag == Tag(1, WireType::kFixed32) &&
               feature.dtype == DType::kFloat32) {
      feature.payload += value.bytes;
    }
  }
  return list.status();
}

absl::Status MergeInto(WireReader message, OwnedFeature& feature) {
  for (WireField list; message.Next(list);) {
    const DType dtype = DTypeOfListTag(list.tag);
    if (dtype == DType::kInvalid) continue;
    if (dtype != feature.dtype) feature = {dtype};
    TW_RETURN_IF_ERROR(MergeValues(message.Nested(list), feature));
  }
  return message.status();
}

absl::Status MergeInto(WireReader message, std::vector<OwnedFeature>& steps) {
  for (WireField step; message.Next(step);) {
    if (step.tag == BytesTag(1))
      TW_RETURN_IF_ERROR(MergeInto(message.Nested(step), steps.emplace_back()));
  }
  return message.status();
}

template <typename T>
absl::Status MergeInto(WireReader message, std::map<std::string, T>& map) {
  for (WireField entry; message.Next(entry);) {
    if (entry.tag != BytesTag(1)) continue;
    std::string key;
    T value;
    absl::Status fault;
    WireReader parts = message.Nested(entry);
    for (WireField part; parts.Next(part);) {
      if (part.tag == BytesTag(1)) {
        TW_RETURN_IF_ERROR(CheckUtf8(parts, part));
        key = part.bytes;
      } else if (part.tag == BytesTag(2)) {
        fault.Update(MergeInto(parts.Nested(part), value));
      }
    }
    TW_RETURN_IF_ERROR(parts.status());
    if (!fault.ok()) return Annotate(fault, "feature " + Quote(key));
    map.insert_or_assign(std::move(key), std::move(value));
  }
  return message.status();
}

int64_t SizeOfOwned(const OwnedFeature& feature) {
  return FeatureSize(feature.dtype, std::ssize(feature.payload));
}

void AppendOwned(const OwnedFeature& feature, std::string& out) {
  AppendFeatureHeader(feature.dtype, std::ssize(feature.payload), out);
  out += feature.payload;
}

}  // namespace

absl::StatusOr<OwnedExample> OwnedExample::Parse(std::string_view record,
                                                 bool with_lists,
                                                 const Limits& limits) {
  OwnedExample example;
  WireReader reader(record, limits.max_depth);
  for (WireField field; reader.Next(field);) {
    if (field.tag == BytesTag(1)) {
      TW_RETURN_IF_ERROR(MergeInto(reader.Nested(field), example.features));
    } else if (field.tag == BytesTag(2) && with_lists) {
      TW_RETURN_IF_ERROR(
          MergeInto(reader.Nested(field), example.feature_lists));
    } else if (field.tag != BytesTag(2)) {
      example.has_unknown_fields = true;
    }
  }
  TW_RETURN_IF_ERROR(reader.status());
  return example;
}

std::string OwnedExample::Serialize() const {
  std::string entries;
  for (const auto& [key, feature] : features) {
    AppendEntryHeader(key, SizeOfOwned(feature), entries);
    AppendOwned(feature, entries);
  }
  std::string record;
  AppendBytesField(1, entries, record);
  if (feature_lists.empty()) return record;
  entries.clear();
  for (const auto& [key, steps] : feature_lists) {
    int64_t size = 0;
    for (const OwnedFeature& step : steps)
      size += BytesFieldSize(1, SizeOfOwned(step));
    AppendEntryHeader(key, size, entries);
    for (const OwnedFeature& step : steps) {
      AppendBytesHeader(1, SizeOfOwned(step), entries);
      AppendOwned(step, entries);
    }
  }
  AppendBytesField(2, entries, record);
  return record;
}

}  // namespace tensorwire::internal
