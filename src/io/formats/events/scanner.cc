#include "io/formats/events/scanner.h"

#include <array>
#include <cstring>

#include "core/base/errors.h"
#include "core/codec/decode.h"
#include "core/tensor/layout.h"
#include "io/file/binary_fields.h"
#include "proto/model/graph.h"
#include "tensorwire/message.h"
#include "tensorwire/v1/training.pb.h"

namespace tensorwire::internal {
namespace {

using SummaryValue = v1::Summary::Value;

using PluginData = v1::SummaryMetadata::PluginData;

constexpr uint32_t kWallTimeTag =
    internal::Tag(v1::Event::kWallTimeFieldNumber, WireType::kFixed64);
constexpr uint32_t kSimpleValueTag =
    internal::Tag(SummaryValue::kSimpleValueFieldNumber, WireType::kFixed32);

absl::StatusOr<Tensor> HistogramBuckets(std::string_view bytes) {
  v1::HistogramProto histogram;
  TW_RETURN_IF_ERROR(ParseMessage(bytes, MessageFormat::kBinary, &histogram));
  // As in TensorBoard. The outer limits are often the largest doubles, so min
  // and max take their place, and those lie in the outermost filled buckets.
  int begin = 0;
  int end = histogram.bucket_size();
  while (begin < end && !(histogram.bucket(begin) > 0)) ++begin;
  while (begin < end && !(histogram.bucket(end - 1) > 0)) --end;
  if (end - begin > 1 && histogram.bucket_limit_size() < end - 1)
    return Invalid("a histogram has ", histogram.bucket_size(),
                   " buckets, but ", histogram.bucket_limit_size(), " limits");
  std::vector<double> rows;
  for (int i = begin; i < end; ++i) {
    rows.push_back(i == begin ? histogram.min()
                              : histogram.bucket_limit(i - 1));
    rows.push_back(i + 1 == end ? histogram.max() : histogram.bucket_limit(i));
    rows.push_back(histogram.bucket(i));
  }
  return Tensor::CopyOf(rows, {end - begin, 3});
}

bool IsSessionStart(WireReader session_log) {
  constexpr int kStatusField = 1;
  constexpr uint64_t kStart = 1;
  bool starts = false;
  for (WireField field; session_log.Next(field);) {
    if (field.tag == VarintTag(kStatusField)) starts = field.varint == kStart;
  }
  return starts;
}

std::string_view PluginField(std::string_view metadata, int number) {
  return LastField(
      LastField(metadata, v1::SummaryMetadata::kPluginDataFieldNumber), number);
}

// Empty unless `fields` are just a Summary of one value, under 128 bytes.
std::string_view OnlyValueOf(std::string_view fields) {
  constexpr size_t kHeaders = 4;
  if (fields.size() <= kHeaders || fields.size() >= 0x80) return {};
  const size_t expected = BytesTag(v1::Event::kSummaryFieldNumber) |
                          (fields.size() - 2) << 8 |
                          BytesTag(v1::Summary::kValueFieldNumber) << 16 |
                          (fields.size() - kHeaders) << 24;
  return Load<uint32_t>(fields.data()) == expected ? fields.substr(kHeaders)
                                                   : std::string_view();
}

}  // namespace

absl::Status SummaryScanner::Scan(std::string_view event, Visitor visit) {
  uint64_t step = 0;
  event_ = {};
  WireField summary;
  // It starts with a time and a step, for which the reader would be slow.
  if (event.size() > 10 && event[0] == kWallTimeTag &&
      event[9] == VarintTag(v1::Event::kStepFieldNumber)) {
    event_.wall_time = Load<double>(&event[1]);
    if (const char* rest =
            ReadVarint(&event[10], event.data() + event.size(), step))
      event.remove_prefix(rest - event.data());
  }
  // Writers mostly put one value in an event.
  event_.step = static_cast<int64_t>(step);
  if (!tags_.empty() &&
      VisitIfAlike(tags_[last_id_].next, OnlyValueOf(event), visit))
    return absl::OkStatus();
  WireReader reader(event, options_.limits.max_depth);
  for (WireField field; reader.Next(field);) {
    if (field.tag == VarintTag(v1::Event::kStepFieldNumber))
      step = field.varint;
    if (field.tag == BytesTag(v1::Event::kSummaryFieldNumber)) summary = field;
    if (field.tag == kWallTimeTag)
      event_.wall_time = Load<double>(field.bytes.data());
    if (field.tag == BytesTag(kSessionLogField))
      event_.starts_session = IsSessionStart(reader.Nested(field));
  }
  event_.step = static_cast<int64_t>(step);
  if (summary.tag == 0 || !reader.status().ok())
    return Annotate(reader.status(), "not an Event");
  WireReader values = reader.Nested(summary);
  for (WireField value; values.Next(value);) {
    if (value.tag != BytesTag(v1::Summary::kValueFieldNumber)) continue;
    if (!tags_.empty() &&
        VisitIfAlike(tags_[last_id_].next, value.bytes, visit))
      continue;
    TW_RETURN_IF_ERROR(ScanValue(values.Nested(value), value.bytes, visit));
  }
  return values.status();
}

absl::StatusOr<size_t> SummaryScanner::IdOf(std::string_view name) {
  if (const auto known = ids_.find(absl::string_view(name.data(), name.size()));
      known != ids_.end())
    return known->second;
  TW_RETURN_IF_ERROR(CheckIndexSize(
      tag_bytes_ += 2 * name.size() + 4 * sizeof(Tag), options_.limits));
  const size_t id = tags_.size();
  ids_.emplace(tags_.emplace_back(Tag{std::string(name)}).name, id);
  return id;
}

absl::StatusOr<Tensor> SummaryScanner::DecodeValue(const WireField& value) {
  switch (value.number()) {
    case SummaryValue::kTensorFieldNumber:
      return DecodeWithin(budget_, {value.bytes, nullptr}, options_);
    case SummaryValue::kSimpleValueFieldNumber:
      return AliasTensor({value.bytes, nullptr}, DType::kFloat32, {});
    case SummaryValue::kHistoFieldNumber:
      return HistogramBuckets(value.bytes);
    default:  // An image or a sound, which has its bytes in the same field.
      return Tensor::CopyOf(
          std::array{LastField(
              value.bytes, v1::Summary::Image::kEncodedImageStringFieldNumber)},
          {});
  }
}

bool SummaryScanner::VisitIfAlike(size_t id, std::string_view value,
                                  Visitor visit) {
  const Tag& tag = tags_[id];
  const std::string& model = tag.model;
  if (model.empty() || value.size() != model.size()) return false;
  const auto is_alike = [&](size_t from, size_t to) {
    return std::memcmp(value.data() + from, &model[from], to - from) == 0;
  };
  if (!is_alike(0, tag.elements_offset) ||
      !is_alike(tag.elements_offset + tag.elements_size, model.size()))
    return false;
  visit(last_id_ = id, {value.data() + tag.elements_offset, tag.elements_size},
        value);
  return true;
}

absl::Status SummaryScanner::ScanValue(WireReader reader,
                                       std::string_view whole, Visitor visit) {
  std::string_view name;
  std::string_view metadata;
  WireField value;
  for (WireField field; reader.Next(field);) {
    switch (field.tag) {
      case BytesTag(SummaryValue::kNodeNameFieldNumber):
        if (!name.empty()) break;
        [[fallthrough]];
      case BytesTag(SummaryValue::kTagFieldNumber):
        name = field.bytes;
        break;
      case BytesTag(SummaryValue::kMetadataFieldNumber):
        metadata = field.bytes;
        break;
      case kSimpleValueTag:
      case BytesTag(SummaryValue::kImageFieldNumber):
      case BytesTag(SummaryValue::kHistoFieldNumber):
      case BytesTag(SummaryValue::kAudioFieldNumber):
      case BytesTag(SummaryValue::kTensorFieldNumber):
        value = field;
        break;
      default:
        break;
    }
  }
  TW_RETURN_IF_ERROR(reader.status());
  const std::string_view plugin =
      PluginField(metadata, PluginData::kPluginNameFieldNumber);
  if (name.starts_with("_hparams_/") &&
      (plugin.empty() || plugin == "hparams")) {
    // Such a tag has all its data in its metadata.
    constexpr int kSessionStartInfoField = 3;
    const std::vector<std::string_view> info =
        RepeatedField(PluginField(metadata, PluginData::kContentFieldNumber),
                      kSessionStartInfoField);
    if (!info.empty()) event_.hparams = info.back();
    return absl::OkStatus();
  }
  if (value.tag == 0) return absl::OkStatus();
  TW_ASSIGN_OR_RETURN(const size_t id, IdOf(name));
  tags_[std::exchange(last_id_, id)].next = id;
  if (VisitIfAlike(id, whole, visit)) return absl::OkStatus();
  Tag& tag = tags_[id];
  if (tag.plugin.empty()) {
    tag.plugin = value.number() == SummaryValue::kHistoFieldNumber
                     ? kHistogramPlugin
                     : plugin;
  }
  const absl::StatusOr<Tensor> tensor = DecodeValue(value);
  if (!tensor.ok()) {
    tag.fault.Update(Annotate(tensor.status(), Cat("step ", event_.step)));
    return absl::OkStatus();
  }
  tag.dtype = tensor->dtype();
  tag.shape = tensor->shape();
  tag.is_number = HoldsReals(tag.dtype) &&
                  (tag.shape.rank() == 0 || (tag.shape.num_elements() == 1 &&
                                             tag.plugin == kScalarPlugin));
  const std::string_view elements =
      AsText(tensor->view().data(), tensor->view().size_bytes());
  constexpr size_t kLargestModel = 256;
  // Bools must be checked each time.
  const size_t offset = reinterpret_cast<uintptr_t>(elements.data()) -
                        reinterpret_cast<uintptr_t>(whole.data());
  const bool is_model = offset < whole.size() &&
                        whole.size() <= kLargestModel &&
                        tag.dtype != DType::kBool;
  tag.model = is_model ? whole : "";
  tag.elements_offset = offset;
  tag.elements_size = elements.size();
  visit(id, elements, whole);
  return absl::OkStatus();
}

}  // namespace tensorwire::internal
