#include "io/dataset/json_feature.h"

#include <algorithm>

#include "io/json/element_reader.h"

namespace tensorwire::internal {

absl::Status FeatureItem::Read(JsonCursor& cursor) {
  token = cursor.Next();
  is_base64 = false;
  switch (token.kind) {
    case JsonToken::Kind::kObjectStart:
      return ReadObject(cursor);
    case JsonToken::Kind::kNull:
      return Invalid("a list cannot hold null");
    case JsonToken::Kind::kListStart:
      kind = Kind::kListStart;
      return absl::OkStatus();
    case JsonToken::Kind::kListEnd:
    case JsonToken::Kind::kEnd:
      kind = Kind::kListEnd;
      return cursor.status();
    default:
      kind = Kind::kElement;
      return absl::OkStatus();
  }
}

absl::Status FeatureItem::ReadObject(JsonCursor& cursor) {
  if (cursor.Peek().kind == JsonToken::Kind::kKey &&
      cursor.Peek().text == "b64") {
    TW_ASSIGN_OR_RETURN(decoded_, ReadBase64Object(cursor));
    kind = Kind::kElement;
    token.kind = JsonToken::Kind::kString;
    token.text = decoded_;
    is_base64 = true;
    return absl::OkStatus();
  }
  const JsonToken& first = cursor.Next();
  kind = Kind::kSpelledList;
  spelled = DType::kInvalid;
  if (first.kind == JsonToken::Kind::kObjectEnd) return absl::OkStatus();
  const auto* const known =
      std::ranges::find(kSpelledKinds, first.text, &SpelledKind::key);
  if (known != kSpelledKinds.end()) spelled = known->dtype;
  if (first.text == kNoStepsKey) kind = Kind::kNoSteps;
  if ((spelled != DType::kInvalid || kind == Kind::kNoSteps) &&
      cursor.Next().kind == JsonToken::Kind::kListStart &&
      cursor.Next().kind == JsonToken::Kind::kListEnd &&
      cursor.Next().kind == JsonToken::Kind::kObjectEnd) {
    return absl::OkStatus();
  }
  return Invalid(R"(an Example cannot hold an object, but for {"b64": "..."})");
}

}  // namespace tensorwire::internal
