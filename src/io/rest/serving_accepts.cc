// Where TensorFlow Serving's reader of REST bodies is stricter than ours.

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "core/base/errors.h"
#include "io/rest/body.h"
#include "proto/serving/examples/example_checker.h"

namespace tensorwire {
namespace internal {
namespace {

// Holds one reason for each input or feature, however many rows repeat it.
using ServingRefusals = std::map<std::string, std::string>;

// To Serving, "-0" is an integer too.
bool IsWrittenAsInteger(const JsonToken& token) {
  using enum JsonToken::Kind;
  return token.kind == kInteger || token.kind == kUnsigned ||
         (token.kind == kReal && token.real == 0 &&
          token.text.find_first_of(".eE") == std::string_view::npos);
}

// Why Serving refuses `token` in a tensor of `dtype`, or else null.
const char* RefusalOfElement(v1::DataType dtype, const JsonToken& token) {
  using enum JsonToken::Kind;
  if (token.kind == kListStart || token.kind == kListEnd) return nullptr;
  switch (dtype) {
    case v1::DT_STRING:
      return nullptr;
    case v1::DT_BOOL:
      return token.kind == kBool ? nullptr
                                 : "needs true or false, not a number";
    case v1::DT_FLOAT:
    case v1::DT_DOUBLE:
      return token.kind == kString ? "needs NaN and Infinity without quotes"
                                   : nullptr;
    case v1::DT_INT8:
    case v1::DT_INT16:
    case v1::DT_INT32:
    case v1::DT_INT64:
    case v1::DT_UINT8:
    case v1::DT_UINT32:
    case v1::DT_UINT64:
      return IsWrittenAsInteger(token)
                 ? nullptr
                 : "needs integers without a decimal point or an exponent";
    default:
      return "cannot read this dtype from JSON";
  }
}

absl::Status FindRefusedInputs(const v1::SignatureDef& signature, RestForm form,
                               RestBody& body, ServingRefusals& refusals) {
  const auto& inputs = signature.inputs();
  std::set<std::string> given;
  std::optional<bool> named;
  const auto visit = [&](std::optional<std::string_view> name, int64_t,
                         const JsonToken& first) {
    if (named.value_or(name.has_value()) != name.has_value())
      refusals.emplace("the rows", "needs names in all of them or in none");
    named = name.has_value();
    const auto input = name                 ? inputs.find(std::string(*name))
                       : inputs.size() == 1 ? inputs.begin()
                                            : inputs.end();
    if (input == inputs.end()) {
      if (!name) {
        refusals.emplace("the values",
                         "needs names, as the signature has several keys");
      } else if (form == RestForm::kRows) {
        refusals.emplace("input " + Quote(*name),
                         "knows an input only by its signature keys");
      }
      return body.cursor().Skip(first);
    }
    given.insert(input->first);
    const char* refusal = nullptr;
    int depth = form == RestForm::kRows ? 1 : 0;
    int rank = depth;
    TW_RETURN_IF_ERROR(body.cursor().Skip(first, [&](const JsonToken& token) {
      if (token.kind == JsonToken::Kind::kListStart)
        rank = std::max(rank, ++depth);
      if (token.kind == JsonToken::Kind::kListEnd) --depth;
      if (refusal == nullptr)
        refusal = RefusalOfElement(input->second.dtype(), token);
    }));
    // We take the dims after an empty one from the signature.
    if (refusal == nullptr && rank < input->second.tensor_shape().dim_size())
      refusal = "takes the shape from the lists, which show no dim after []";
    if (refusal != nullptr)
      refusals.emplace("input " + Quote(input->first), refusal);
    return absl::OkStatus();
  };
  TW_RETURN_IF_ERROR(body.ForEachTensor(form, visit).status());
  for (const auto& [key, info] : inputs) {
    if (given.contains(key)) continue;
    refusals.emplace("input " + Quote(key),
                     signature.defaults().contains(key)
                         ? "needs it in a REST body, though it has a default"
                         : "needs every signature key, with a ragged value as "
                           "its flat values and row splits");
  }
  return absl::OkStatus();
}

// Serving has no parse spec at hand, so the JSON alone gives a feature's kind.
DType KindThatServingGives(const JsonToken& token) {
  using enum JsonToken::Kind;
  if (token.kind == kString) return DType::kString;
  if (token.kind == kBool || IsWrittenAsInteger(token)) return DType::kInt64;
  return token.kind == kReal || token.kind == kHugeInteger ? DType::kFloat32
                                                           : DType::kInvalid;
}

// `wanted` is what the model parses, or kInvalid if that is unknown.
const char* RefusalOfFeature(DType wanted, JsonCursor& cursor) {
  const char* refusal = nullptr;
  int lists = 0;
  bool after_brace = false;
  cursor
      .Skip(
          cursor.Next(),
          [&](const JsonToken& token) {
            if (token.kind == JsonToken::Kind::kNull)
              refusal = "refuses null; leave the feature out";
            if (token.kind == JsonToken::Kind::kListStart && ++lists > 1)
              refusal = "refuses a list of lists";
            if (after_brace && token.text != "b64")
              refusal = R"(refuses any object but {"b64": "..."})";
            after_brace = token.kind == JsonToken::Kind::kObjectStart;
            const DType kind = KindThatServingGives(token);
            if (kind == DType::kInvalid) return;
            if (wanted == DType::kInvalid) wanted = kind;
            if (kind == wanted) return;
            refusal =
                kind == DType::kString || wanted == DType::kString
                    ? "needs NaN and Infinity without quotes"
                    : "needs a decimal point in every float, and in no integer";
          })
      .IgnoreError();  // The cursor keeps its fault.
  return refusal;
}

void FindRefusedFeatures(const std::optional<ExampleSpec>& spec,
                         JsonCursor& cursor, ServingRefusals& refusals) {
  cursor.Next();
  while (cursor.Peek().kind == JsonToken::Kind::kKey) {
    const std::string name(cursor.Next().text);
    const DType wanted = spec && spec->features.contains(name)
                             ? spec->features.at(name).dtype
                             : DType::kInvalid;
    if (const char* const refusal = RefusalOfFeature(wanted, cursor))
      refusals.emplace("feature " + Quote(name), refusal);
  }
  cursor.Next();
}

absl::Status FindServingRefusals(RestBody& body, const Signatures& signatures,
                                 ServingRefusals& refusals) {
  TW_ASSIGN_OR_RETURN(const std::set<std::string> keys, body.Survey());
  TW_ASSIGN_OR_RETURN(const Signature* signature,
                      FindSignature(signatures, body.signature_name()));
  const bool has_examples = keys.contains("examples");
  const std::optional<ExampleSpec> spec =
      signature->inputs.empty() ? std::nullopt
                                : AllFeaturesOf(signature->inputs[0]);
  JsonCursor& cursor = body.cursor();
  return body.ForEachMember([&](const std::string& key) {
    if (!has_examples && (key == "instances" || key == "inputs")) {
      return FindRefusedInputs(
          signature->definition,
          key == "inputs" ? RestForm::kColumns : RestForm::kRows, body,
          refusals);
    }
    if (has_examples && key == "context") {
      FindRefusedFeatures(spec, cursor, refusals);
    } else if (key == "examples") {
      for (cursor.Next(); cursor.Peek().kind == JsonToken::Kind::kObjectStart;)
        FindRefusedFeatures(spec, cursor, refusals);
      cursor.Next();
    } else {
      return cursor.Skip(cursor.Next());
    }
    return absl::OkStatus();
  });
}

}  // namespace
}  // namespace internal

absl::Status CheckServingAccepts(std::string_view json,
                                 const Signatures& signatures,
                                 const Limits& limits) {
  return internal::CatchOutOfMemory([&] {
    internal::ServingRefusals refusals;
    // JSON in UTF-16 or UTF-32 has a zero byte in its first characters.
    if (json.substr(0, 8).find('\0') != std::string_view::npos)
      refusals.emplace("the text", "reads only UTF-8");
    internal::RestBody body(json, limits);
    TW_RETURN_IF_ERROR(
        internal::FindServingRefusals(body, signatures, refusals));
    internal::Faults faults;
    for (const auto& [subject, reason] : refusals)
      faults.Add(subject, ": TensorFlow Serving ", reason);
    return faults.status();
  });
}

}  // namespace tensorwire
