#include "proto/serving/model_spec.h"

#include <algorithm>

#include "core/base/errors.h"
#include "core/base/unicode.h"
#include "core/wire/wire_format.h"

namespace tensorwire::internal {

absl::Status AppendText(int number, const std::string& text,
                        MessagePlan& plan) {
  if (!IsUtf8(text)) {
    return Invalid("the name ", Quote(text), " is not UTF-8");
  }
  plan.AddField(number, text);
  return absl::OkStatus();
}

absl::Status AppendModelSpec(int number, const ModelSpec& spec,
                             MessagePlan& plan) {
  using Fields = v1::ModelSpec;
  if (spec.version && !spec.version_label.empty()) {
    return Invalid("a ModelSpec has a version or a version_label, not both");
  }
  std::string version;  // An Int64Value.
  if (spec.version.value_or(0) != 0) {
    AppendVarintField(1, *spec.version, version);
  }
  // Every field has a tag of one byte.
  int64_t size = spec.version ? BytesFieldSize(1, std::ssize(version)) : 0;
  for (const std::string* text :
       {&spec.name, &spec.signature_name, &spec.version_label}) {
    if (!text->empty()) size += BytesFieldSize(1, std::ssize(*text));
  }
  if (size > 0) plan.AddHeader(number, size);
  const auto append = [&](int field, const std::string& text) {
    return text.empty() ? absl::OkStatus() : AppendText(field, text, plan);
  };
  TW_RETURN_IF_ERROR(append(Fields::kNameFieldNumber, spec.name));
  if (spec.version) plan.AddField(Fields::kVersionFieldNumber, version);
  TW_RETURN_IF_ERROR(
      append(Fields::kSignatureNameFieldNumber, spec.signature_name));
  return append(Fields::kVersionLabelFieldNumber, spec.version_label);
}

ModelSpec NativeModelSpec(const v1::ModelSpec& spec) {
  return {
      spec.name(), spec.signature_name(),
      spec.has_version() ? std::optional(spec.version().value()) : std::nullopt,
      spec.version_label()};
}

v1::ModelSpec GeneratedModelSpec(const ModelSpec& spec) {
  v1::ModelSpec generated;
  generated.set_name(spec.name);
  generated.set_signature_name(spec.signature_name);
  if (!spec.version_label.empty())
    generated.set_version_label(spec.version_label);
  if (spec.version) generated.mutable_version()->set_value(*spec.version);
  return generated;
}

absl::Status CountCallField(int64_t bytes_kept, const Limits& limits,
                            int64_t& index_bytes) {
  // A field of two bytes becomes a tensor, a task or a line of an error.
  constexpr int64_t kCostOfField = 256;
  constexpr int64_t kAlwaysAllowed = 64 << 10;
  index_bytes += kCostOfField + bytes_kept;
  if (index_bytes <= std::max(limits.max_index_bytes, kAlwaysAllowed))
    return absl::OkStatus();
  return OverLimit(
      "it has too many fields, or too much data outside its tensors",
      "max_index_bytes", limits.max_index_bytes);
}

}  // namespace tensorwire::internal
