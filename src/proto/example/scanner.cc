#include "proto/example/scanner.h"

#include "core/base/errors.h"
#include "core/base/raw_bytes.h"
#include "core/base/unicode.h"
#include "core/wire/packed_varints.h"
#include "proto/example/owned_example.h"

namespace tensorwire::internal {
namespace {

// Takes the length-delimited field at the start of `bytes`, if it has `tag`.
ABSL_ATTRIBUTE_ALWAYS_INLINE inline bool TakeField(uint32_t tag,
                                                   std::string_view& bytes,
                                                   std::string_view& content) {
  if (bytes.size() < 2 || static_cast<uint8_t>(bytes[0]) != tag) [[unlikely]]
    return false;
  const char* const end = bytes.data() + bytes.size();
  const char* start = bytes.data() + 2;
  uint64_t size = static_cast<uint8_t>(bytes[1]);
  if (size >= 0x80) [[unlikely]] {
    uint64_t longer = 0;
    start = ReadVarint(start - 1, end, longer, /*max_bytes=*/5);
    if (start == nullptr) return false;
    size = longer;
  }
  if (size > static_cast<uint64_t>(end - start)) [[unlikely]]
    return false;
  content = {start, size};
  bytes = {start + size, end};
  return true;
}

ABSL_ATTRIBUTE_ALWAYS_INLINE inline bool TakeEntry(std::string_view& entries,
                                                   std::string_view& key,
                                                   std::string_view& value) {
  std::string_view entry;
  return TakeField(BytesTag(1), entries, entry) &&
         TakeField(BytesTag(1), entry, key) &&
         TakeField(BytesTag(2), entry, value) && entry.empty();
}

// Negative if the varints are malformed.
ABSL_ATTRIBUTE_ALWAYS_INLINE inline int64_t CountInt64s(
    std::string_view packed) {
  if (packed.size() > kMaxVarintBytes)
    return kernels::CountVarints(packed).value_or(-1);
  if (packed.empty()) return 0;
  int64_t count = 0;
  for (const char byte : packed)
    count += static_cast<uint8_t>(byte) < 0x80 ? 1 : 0;
  return static_cast<uint8_t>(packed.back()) < 0x80 ? count : -1;
}

ABSL_ATTRIBUTE_ALWAYS_INLINE inline bool ScanFeature(std::string_view feature,
                                                     FeatureValues& values) {
  values = {};
  if (feature.empty()) return true;
  const auto tag = static_cast<uint8_t>(feature[0]);
  values.dtype = DTypeOfListTag(tag);
  std::string_view list;
  if (values.dtype == DType::kInvalid || !TakeField(tag, feature, list) ||
      !feature.empty())
    return false;
  if (values.dtype == DType::kString) {
    values.payload = list;
    for (std::string_view text; TakeField(BytesTag(1), list, text);)
      ++values.count;
  } else if (TakeField(BytesTag(1), list, values.payload)) {
    const int64_t size = std::ssize(values.payload);
    values.count = values.dtype == DType::kInt64 ? CountInt64s(values.payload)
                   : size % 4 == 0               ? size / 4
                                                 : -1;
  }
  return list.empty() && values.count >= 0;
}

// Keys are short, and a call of memcmp would take longer than their feature.
ABSL_ATTRIBUTE_ALWAYS_INLINE inline bool AreSameKey(std::string_view a,
                                                    std::string_view b) {
  if (a.size() != b.size()) return false;
  const auto same_ends = [&]<typename Word>(Word) {
    const size_t last = a.size() - sizeof(Word);
    return Load<Word>(a.data()) == Load<Word>(b.data()) &&
           Load<Word>(&a[last]) == Load<Word>(&b[last]);
  };
  if (a.size() >= 8) return a.size() <= 16 ? same_ends(uint64_t{}) : a == b;
  return a.size() >= 4 ? same_ends(uint32_t{}) : a == b;
}

// Of 1 to 8 bytes, after at least 7 others. Negative if they are malformed.
ABSL_ATTRIBUTE_ALWAYS_INLINE inline int64_t CountFewInt64s(const char* end,
                                                           size_t size) {
  constexpr uint64_t kLowBits = 0x0101010101010101;
  const uint64_t ends = ~Load<uint64_t>(end - 8) >> 7 & kLowBits;
  if (ends >> 56 == 0) return -1;
  return static_cast<int64_t>((ends >> (64 - 8 * size)) * kLowBits >> 56);
}

// Takes the first entry if it has this key, under 128 bytes, and numbers or one
// string. All its lengths then follow from the first, so they are compared at
// once instead of being read one by one.
ABSL_ATTRIBUTE_ALWAYS_INLINE inline bool TakeShortEntry(
    std::string_view key, std::string_view& entries, FeatureValues& values) {
  constexpr size_t kBeforeKey = 4;
  constexpr size_t kAfterKey = 6;  // The headers of Feature, list and values.
  const size_t header = kBeforeKey + key.size() + kAfterKey;
  if (entries.size() <= header) return false;
  const char* const start = entries.data();
  const uint64_t length = static_cast<uint8_t>(start[1]);
  if (length >= 0x80 || length + 2 <= header || length + 2 > entries.size())
    return false;
  const uint64_t size = length + 2 - header;
  const uint64_t after_key = Load<uint64_t>(start + header - 8) >> 16;
  const uint64_t tag = after_key >> 16 & 0xFF;
  if (Load<uint32_t>(start) != (0x0A000A | length << 8 | key.size() << 24) ||
      after_key != 0x000A02000412 + size * 0x010001000100 + (tag << 16) ||
      !AreSameKey({start + kBeforeKey, key.size()}, key)) {
    return false;
  }
  const char* const end = start + header + size;
  const std::string_view payload(start + header, size);
  if (tag == BytesTag(ListFieldOf(DType::kInt64))) {
    values = {DType::kInt64,
              size <= 8 ? CountFewInt64s(end, size) : CountInt64s(payload),
              payload};
    if (values.count < 0) return false;
  } else if (tag == BytesTag(ListFieldOf(DType::kFloat32)) && size % 4 == 0) {
    values = {DType::kFloat32, static_cast<int64_t>(size / 4), payload};
  } else if (tag == BytesTag(ListFieldOf(DType::kString))) {
    values = {DType::kString, 1, {payload.data() - 2, end}};
  } else {
    return false;
  }
  entries.remove_prefix(header + size);
  return true;
}

absl::Status TooManyFeatures(const Limits& limits) {
  return OverLimit("the records have too many different features",
                   "max_index_bytes", limits.max_index_bytes);
}

}  // namespace

std::string FeatureKey::Label() const {
  return (is_list ? "feature list " : "feature ") + Quote(name);
}

ExampleScanner::ExampleScanner(const ExampleSpec* spec, const Limits& limits)
    : discovers_(spec == nullptr),
      reads_lists_(discovers_ || !spec->feature_lists.empty()),
      limits_(limits) {
  if (discovers_) return;
  for (const auto& [name, feature] : spec->features)
    AddKey(name, /*is_list=*/false);
  for (const auto& [name, feature] : spec->feature_lists)
    AddKey(name, /*is_list=*/true);
}

int ExampleScanner::AddKey(std::string_view name, bool is_list) {
  const int id = static_cast<int>(keys_.size());
  keys_.push_back({std::string(name), is_list});
  slots_.push_back({keys_.back().name});
  found_.emplace_back();
  ids_[is_list ? 1 : 0].emplace(keys_.back().name, id);
  return id;
}

int ExampleScanner::LookUp(std::string_view name, bool is_list) {
  constexpr int64_t kBookkeepingBytes = 256;
  const auto& ids = ids_[is_list ? 1 : 0];
  if (const auto known = ids.find(name); known != ids.end())
    return known->second;
  if (!discovers_) return kSkipped;
  if (!IsUtf8(name)) return kRefused;
  key_bytes_ += std::ssize(name) + kBookkeepingBytes;
  return key_bytes_ > limits_.max_index_bytes ? kRefused
                                              : AddKey(name, is_list);
}

bool ExampleScanner::ScanFeatures(std::string_view entries) {
  // A prediction is always of a feature, once there is one.
  bool predicts = !ids_[0].empty() && !keys_[first_id_].is_list;
  const int64_t scan = scans_;
  size_t count = 0;
  int previous = kSkipped;
  int id = first_id_;
  while (!entries.empty()) {
    FeatureValues values;
    if (!predicts || !TakeShortEntry(slots_[id].name, entries, values)) {
      std::string_view key;
      std::string_view feature;
      if (!TakeEntry(entries, key, feature)) return false;
      if (!predicts || !AreSameKey(key, slots_[id].name)) [[unlikely]] {
        const int actual = LookUp(key, /*is_list=*/false);
        if (actual == kRefused) return false;
        if (actual == kSkipped) continue;
        id = (previous == kSkipped ? first_id_ : slots_[previous].next) =
            actual;
        if (slots_[id].last_scan == 0) slots_[id].next = id;
        predicts = true;
      }
      if (!ScanFeature(feature, values)) return false;
    }
    Slot& slot = slots_[id];
    if (std::exchange(slot.last_scan, scan) == scan) return false;
    Found& found = found_[count++];
    found.id = id;
    found.values = values;
    previous = std::exchange(id, slot.next);
  }
  feature_count_ = count;
  return true;
}

bool ExampleScanner::ScanLists(std::string_view entries) {
  while (!entries.empty()) {
    std::string_view key;
    std::string_view steps;
    if (!TakeEntry(entries, key, steps)) return false;
    const int id = LookUp(key, /*is_list=*/true);
    if (id == kSkipped) continue;
    if (id == kRefused || std::exchange(slots_[id].last_scan, scans_) == scans_)
      return false;
    Found& list = lists_.emplace_back(Found{id, {}, steps_.size()});
    for (std::string_view step; !steps.empty(); ++list.values.count) {
      if (!TakeField(BytesTag(1), steps, step) ||
          !ScanFeature(step, steps_.emplace_back()))
        return false;
    }
  }
  return true;
}

bool ExampleScanner::ScanUsualLayout(std::string_view record) {
  ++scans_;
  feature_count_ = 0;
  lists_.clear();
  steps_.clear();
  std::string_view entries;
  if (TakeField(BytesTag(1), record, entries) && !ScanFeatures(entries))
    return false;
  if (TakeField(BytesTag(2), record, entries) && reads_lists_) {
    saw_lists_ = true;
    if (!ScanLists(entries)) return false;
  }
  return record.empty();
}

absl::Status ExampleScanner::Scan(std::string_view record) {
  if (rewritten_ != nullptr) rewritten_ = nullptr;
  if (ScanUsualLayout(record)) [[likely]]
    return absl::OkStatus();
  TW_ASSIGN_OR_RETURN(
      const OwnedExample example,
      Annotate(OwnedExample::Parse(record, reads_lists_, limits_),
               "not an Example"));
  // To protobuf, nearly any message is an Example with only unknown fields.
  if (example.has_unknown_fields && example.features.empty() &&
      example.feature_lists.empty()) {
    return Invalid("not an Example: it has other fields, and no features");
  }
  saw_unknown_fields_ |= example.has_unknown_fields;
  rewritten_ = std::make_shared<const std::string>(example.Serialize());
  if (ScanUsualLayout(*rewritten_)) return absl::OkStatus();
  return TooManyFeatures(limits_);
}

absl::StatusOr<int> ExampleScanner::Discover(const FeatureKey& key) {
  const int id = LookUp(key.name, key.is_list);
  if (id == kRefused) return TooManyFeatures(limits_);
  return id;
}

namespace {

// Empty if the message is no Example.
std::optional<bool> HasFeatureWithKind(std::string_view message) {
  WireReader reader(message, /*max_depth=*/0);
  for (WireField field; reader.Next(field);) {
    if (field.tag != BytesTag(1) && field.tag != BytesTag(2))
      return std::nullopt;
  }
  ExampleScanner scanner(nullptr, {});
  // A logged Classify call is also a feature list, with its ModelSpec as name.
  const auto is_name = [](const FeatureKey& key) {
    return !key.name.empty() && static_cast<uint8_t>(key.name[0]) >= ' ';
  };
  if (!scanner.Scan(message).ok() ||
      std::ranges::none_of(scanner.keys(), is_name))
    return std::nullopt;
  const auto has_kind = [](const FeatureValues& values) {
    return values.dtype != DType::kInvalid;
  };
  return std::ranges::any_of(scanner.features(), has_kind,
                             &ExampleScanner::Found::values) ||
         std::ranges::any_of(scanner.lists(), [&](const auto& list) {
           return std::ranges::any_of(scanner.StepsOf(list), has_kind);
         });
}

}  // namespace

bool LooksLikeExample(std::string_view message) {
  return HasFeatureWithKind(message) == true;
}

bool IsBlankExample(std::string_view message) {
  // An empty map of features, and one of feature lists.
  constexpr std::string_view kEmptyMaps("\x0A\0\x12\0", 4);
  return message.empty() || message == kEmptyMaps ||
         message == kEmptyMaps.substr(0, 2) ||
         message == kEmptyMaps.substr(2) ||
         HasFeatureWithKind(message) == false;
}

}  // namespace tensorwire::internal
