#include "absl/strings/escaping.h"
#include "core/base/errors.h"
#include "core/base/unicode.h"
#include "core/numeric/scalar.h"
#include "io/file/binary_fields.h"
#include "io/formats/hurray/descriptor.h"
#include "io/json/json.h"

namespace tensorwire::internal::hurray {
namespace {

// Our metadata is text, so other values are spelled as in JSON.
absl::StatusOr<std::string> TakeValue(FieldCursor& fields, uint8_t tag,
                                      bool in_array) {
  if (tag == kText || tag == kBytes) {
    const std::string_view bytes = fields.TakeBytes(fields.Take<uint32_t>());
    if (tag == kText && !IsUtf8(bytes))
      return Damaged("the string is not UTF-8");
    const std::string text =
        tag == kText ? std::string(bytes) : absl::Base64Escape(ToAbsl(bytes));
    return in_array ? JsonString(text) : text;
  }
  if (tag == kInt64) return Cat(fields.Take<int64_t>());
  if (tag == kUInt64) return Cat(fields.Take<uint64_t>());
  if (tag == kFloat64) {
    return FormatScalar(fields.Take<double>(), DType::kFloat64);
  }
  if (tag == kBool) {
    const int byte = fields.Take<uint8_t>();
    if (byte > 1) return Damaged("the bool is the byte ", byte);
    return byte != 0 ? "true" : "false";
  }
  if (tag != kArray || in_array) {
    return Damaged("the value tag ", int{tag}, " is reserved");
  }
  const auto item_tag = fields.Take<uint8_t>();
  if (!fields.overran() && (item_tag < kText || item_tag >= kArray)) {
    return Damaged("an array cannot hold the value tag ", int{item_tag});
  }
  std::string text;
  for (auto left = fields.Take<uint32_t>(); left > 0 && !fields.overran();
       --left) {
    TW_ASSIGN_OR_RETURN(const std::string item,
                        TakeValue(fields, item_tag, true));
    text += text.empty() ? item : ", " + item;
  }
  return Cat("[", text, "]");
}

}  // namespace

absl::Status ReadKeyValues(
    std::string_view section, Metadata& metadata,
    std::map<std::string_view, std::string_view>& type_specs) {
  FieldCursor fields(section);
  for (auto left = fields.Take<uint32_t>(); left > 0 && !fields.overran();
       --left) {
    const std::string_view key = fields.TakeBytes(fields.Take<uint16_t>());
    const auto tag = fields.Take<uint8_t>();
    if (fields.overran()) break;
    if (key.starts_with(kTypeSpecKey) && tag == kBytes) {
      if (!type_specs
               .emplace(key.substr(kTypeSpecKey.size()),
                        fields.TakeBytes(fields.Take<uint32_t>()))
               .second) {
        return Damaged("the key ", Quote(key), " is repeated");
      }
      continue;
    }
    TW_ASSIGN_OR_RETURN(
        std::string value,
        Annotate(TakeValue(fields, tag, false), "key " + Quote(key)));
    if (key.empty() || !IsUtf8(key) ||
        !metadata.emplace(key, std::move(value)).second) {
      return Damaged("the key ", Quote(key),
                     " is empty, repeated or not UTF-8");
    }
  }
  return fields.overran() ? Damaged("the key-value section is truncated")
                          : absl::OkStatus();
}

}  // namespace tensorwire::internal::hurray
