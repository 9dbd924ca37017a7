#include "io/json/feature_reader.h"

#include <set>

#include "core/base/errors.h"
#include "proto/example/feature_rules.h"
#include "core/wire/wire_format.h"
#include "io/file/binary_fields.h"

namespace tensorwire::internal {

FeatureReader::FeatureReader(const ExampleSpec* given, const Limits& limits,
                             std::function<bool(const std::string&)> wants)
    : limits_(limits), wants_(std::move(wants)) {
  if (given == nullptr) return;
  for (const auto& [name, spec] : given->features)
    columns_[name] = {.given = spec.dtype, .depth = 1};
  for (const auto& [name, spec] : given->feature_lists) {
    columns_[given->features.contains(name) ? Cat(kListPrefix, name) : name] = {
        .given = spec.dtype, .depth = 2};
  }
}

DType FeatureReader::Column::dtype() const {
  if (given != DType::kInvalid) return given;
  if (has_float || (has_integer && has_float_word)) return DType::kFloat32;
  if (has_integer) return DType::kInt64;
  return has_text || has_float_word ? DType::kString : DType::kInvalid;
}

// A null is a feature that is missing.
template <typename Visit>
absl::Status FeatureReader::ForEachMember(JsonCursor& cursor, Visit visit) {
  constexpr int64_t kBookkeepingBytes = 256;
  if (cursor.Next().kind != JsonToken::Kind::kObjectStart) {
    TW_RETURN_IF_ERROR(cursor.status());
    return Invalid("expected an object of features");
  }
  std::set<const Column*> seen;
  while (cursor.Peek().kind == JsonToken::Kind::kKey) {
    const std::string_view key = cursor.Next().text;
    auto column = columns_.find(key);
    if (column == columns_.end()) {
      TW_RETURN_IF_ERROR(CheckIndexSize(
          key_bytes_ += std::ssize(key) + kBookkeepingBytes, limits_));
      column = columns_.emplace(key, Column()).first;
    }
    absl::Status status = seen.insert(&column->second).second
                              ? absl::OkStatus()
                              : Invalid("it is given twice");
    if (cursor.Peek().kind == JsonToken::Kind::kNull) {
      cursor.Next();
    } else if (status.ok()) {
      status = visit(column->first, column->second);
    }
    TW_RETURN_IF_ERROR(cursor.status());
    if (!status.ok())
      return Annotate(status, "feature " + Quote(column->first));
  }
  cursor.Next();
  return cursor.status();
}

// `depth` lists are open around the value.
absl::Status FeatureReader::SurveyValue(JsonCursor& cursor, int depth,
                                        Column& column) {
  using enum JsonToken::Kind;
  const JsonToken& token = cursor.Next();
  const int needed = token.kind == kListStart ? (depth == 0 ? 0 : depth + 1)
                                              : std::max(depth, 1);
  if (needed > 2)
    return Invalid(
        "an Example holds lists, and lists of lists, but nothing deeper");
  if (needed != 0 && std::exchange(column.depth, needed) == 3 - needed) {
    return Invalid("it has both values and lists of them");
  }
  if (token.kind == kListStart) {
    while (cursor.Peek().kind != kListEnd && cursor.Peek().kind != kEnd)
      TW_RETURN_IF_ERROR(SurveyValue(cursor, depth + 1, column));
    cursor.Next();
    return absl::OkStatus();
  }
  const bool is_text = token.kind == kObjectStart || token.kind == kString;
  if (token.kind == kNull) return Invalid("a list cannot hold null");
  if (token.kind == kObjectStart) {
    if (cursor.Peek().text != "b64")
      return Invalid(
          R"(an Example cannot hold an object, but for {"b64": "..."})");
    TW_RETURN_IF_ERROR(ReadBase64Object(cursor).status());
    column.has_text = true;
  } else if (token.kind == kString) {
    (FloatNamed(token.text) ? column.has_float_word : column.has_text) = true;
  } else {
    (token.kind == kReal ? column.has_float : column.has_integer) = true;
  }
  if (column.has_text && (column.has_float || column.has_integer)) {
    return Invalid(is_text ? "a string among numbers"
                           : "a number among strings");
  }
  return absl::OkStatus();
}

absl::Status FeatureReader::Survey(JsonCursor& cursor) {
  return ForEachMember(cursor, [&](const std::string& name, Column& column) {
    return wants_ && !wants_(name) ? cursor.Skip(cursor.Next())
                                   : SurveyValue(cursor, 0, column);
  });
}

absl::Status FeatureReader::ReadElement(JsonCursor& cursor,
                                        OwnedFeature& feature) {
  JsonToken token = cursor.Next();
  if (feature.dtype == DType::kString) {
    if (token.kind == JsonToken::Kind::kString) {
      AppendBytesField(1, token.text, feature.payload);
      return absl::OkStatus();
    }
    if (token.kind != JsonToken::Kind::kObjectStart)
      return Invalid("string cannot hold a number");
    TW_ASSIGN_OR_RETURN(const std::string bytes, ReadBase64Object(cursor));
    AppendBytesField(1, bytes, feature.payload);
    return absl::OkStatus();
  }
  if (token.kind == JsonToken::Kind::kBool)
    token.kind = JsonToken::Kind::kInteger;
  ElementReader& reader =
      feature.dtype == DType::kFloat32 ? floats_ : integers_;
  reader.elements().Clear();
  TW_RETURN_IF_ERROR(reader.Read(token, cursor));
  if (feature.dtype == DType::kFloat32) {
    feature.payload += AsText(reader.elements().data(), sizeof(float));
  } else {
    AppendVarint(Load<uint64_t>(reader.elements().data()), feature.payload);
  }
  return absl::OkStatus();
}

absl::Status FeatureReader::ReadFeature(JsonCursor& cursor,
                                        OwnedFeature& feature) {
  if (cursor.Peek().kind != JsonToken::Kind::kListStart)
    return ReadElement(cursor, feature);
  for (cursor.Next(); cursor.Peek().kind != JsonToken::Kind::kListEnd;)
    TW_RETURN_IF_ERROR(ReadElement(cursor, feature));
  cursor.Next();
  return absl::OkStatus();
}

absl::StatusOr<std::string> FeatureReader::Read(JsonCursor& cursor) {
  OwnedExample example;
  TW_RETURN_IF_ERROR(ForEachMember(cursor, [&](const std::string& name,
                                               const Column& column) {
    if (wants_ && !wants_(name)) {
      example.features.try_emplace(name);
      return cursor.Skip(cursor.Next());
    }
    const OwnedFeature empty = {column.dtype()};
    if (column.depth < 2)
      return ReadFeature(cursor, example.features[name] = empty);
    auto& steps = example.feature_lists[name.substr(
        name.starts_with(kListPrefix) ? kListPrefix.size() : 0)];
    for (cursor.Next(); cursor.Peek().kind == JsonToken::Kind::kListStart;) {
      TW_RETURN_IF_ERROR(ReadFeature(cursor, steps.emplace_back(empty)));
    }
    cursor.Next();
    return absl::OkStatus();
  }));
  return example.Serialize();
}

}  // namespace tensorwire::internal
