#include <array>
#include <ranges>

#include "absl/strings/escaping.h"
#include "core/base/errors.h"
#include "core/tensor/tensor_builder.h"
#include "io/file/binary_fields.h"
#include "io/rest/columns.h"
#include "io/rest/raw_strings.h"

namespace tensorwire {
namespace internal {
namespace {

// By name, which for a lone tensor may be empty.
using RestSpecs = std::map<std::string, ValueSpec, std::less<>>;

std::optional<RestForm> FormOfKey(std::string_view key) {
  if (key == "predictions" || key == "instances") return RestForm::kRows;
  if (key == "outputs" || key == "inputs") return RestForm::kColumns;
  return std::nullopt;
}

// A number for each Example, or a list of [label, score] pairs.
absl::StatusOr<NamedValues> ReadRestResults(JsonCursor& cursor) {
  using enum JsonToken::Kind;
  const auto skips = [&](JsonToken::Kind kind) {
    return cursor.Peek().kind == kind && cursor.Next().kind == kind;
  };
  const auto malformed = [] {
    return Invalid(
        "'results' must be a list of numbers, or of equally long lists of "
        "[label, score]");
  };
  if (!skips(kListStart)) return malformed();
  const bool classifies = cursor.Peek().kind == kListStart;
  ElementReader labels(DType::kString, /*guessed=*/false);
  ElementReader scores(DType::kFloat32, /*guessed=*/false);
  int64_t rows = 0;
  std::optional<int64_t> width;
  for (; !skips(kListEnd); ++rows) {
    if (!classifies) {
      TW_RETURN_IF_ERROR(scores.Read(cursor.Next(), cursor));
      continue;
    }
    if (!skips(kListStart)) return malformed();
    int64_t count = 0;
    for (; skips(kListStart); ++count) {
      TW_RETURN_IF_ERROR(labels.Read(cursor.Next(), cursor));
      TW_RETURN_IF_ERROR(scores.Read(cursor.Next(), cursor));
      if (!skips(kListEnd)) return malformed();
    }
    if (!skips(kListEnd) ||
        std::exchange(width, count).value_or(count) != count)
      return malformed();
  }
  NamedValues results;
  if (classifies) {
    TW_ASSIGN_OR_RETURN(results["classes"],
                        std::move(labels).Finish({rows, *width}));
    TW_ASSIGN_OR_RETURN(results["scores"],
                        std::move(scores).Finish({rows, *width}));
  } else {
    TW_ASSIGN_OR_RETURN(results["outputs"], std::move(scores).Finish({rows}));
  }
  return results;
}

// Unless `strict`, the specs only give dtypes.
absl::StatusOr<NamedValues> ReadReplyTensors(RestBody& body, RestForm form,
                                             std::string_view role,
                                             const RestSpecs& specs,
                                             bool strict) {
  RestColumns columns(form, role);
  const auto read = [&](std::optional<std::string_view> name, int64_t row,
                        const JsonToken& first) {
    const auto spec = !name && specs.size() == 1
                          ? specs.begin()
                          : specs.find(name.value_or(""));
    if (spec != specs.end())
      return columns.Read(spec->first, spec->second, row, first, body.cursor());
    return Invalid(name ? Cat("unknown ", role, " ", Quote(*name))
                        : "the values need names",
                   "; expected ", QuoteAll(specs | std::views::keys));
  };
  TW_ASSIGN_OR_RETURN(const int64_t rows, body.ForEachTensor(form, read));
  TW_RETURN_IF_ERROR(columns.Close(rows));
  NamedValues values;
  for (const auto& [name, spec] : specs) {
    if (!columns.Has(name)) continue;
    TW_ASSIGN_OR_RETURN(values[name],
                        columns.Take(name, strict ? spec : TensorSpec()));
  }
  return values;
}

// Serving's is a string, and that of a proxy before it often an object.
absl::Status ReadServerError(RestBody& body) {
  std::string words = "the server says";
  bool is_base64 = false;
  TW_RETURN_IF_ERROR(
      body.cursor().Skip(body.cursor().Next(), [&](const JsonToken& token) {
        if (token.kind == JsonToken::Kind::kString) {
          std::string text(token.text);
          if (is_base64) absl::Base64Unescape(ToAbsl(token.text), &text);
          words += ": " + Printable(text);
        }
        is_base64 = token.kind == JsonToken::Kind::kKey && token.text == "b64";
      }));
  return absl::UnknownError(words);
}

absl::StatusOr<NamedValues> ReadReplyBody(RestBody& body,
                                          const RestSpecs& specs, bool strict) {
  std::optional<NamedValues> values;
  TW_RETURN_IF_ERROR(
      body.ForEachMember([&](const std::string& key) -> absl::Status {
        if (key == "error") return ReadServerError(body);
        const std::optional<RestForm> form = FormOfKey(key);
        if (!form && key != "results")
          return body.cursor().Skip(body.cursor().Next());
        if (values)
          return Invalid("the body has values before ", Quote(key), " too");
        const char* const role =
            key == "instances" || key == "inputs" ? "input" : "output";
        TW_ASSIGN_OR_RETURN(
            values, form ? ReadReplyTensors(body, *form, role, specs, strict)
                         : ReadRestResults(body.cursor()));
        return absl::OkStatus();
      }));
  if (!values)
    return Invalid("a reply needs 'predictions', 'outputs' or 'results'");
  return *std::move(values);
}

// The dtypes that tokens ask for, of which a later one can hold an earlier.
constexpr std::array kRestDTypes = {DType::kBool, DType::kInt64, DType::kUInt64,
                                    DType::kFloat64, DType::kString};

int RestDTypeRank(JsonToken::Kind kind) {
  using enum JsonToken::Kind;
  constexpr std::array kKinds = {kBool, kInteger, kUnsigned, kReal, kString};
  const auto* const found =
      std::ranges::find(kKinds, kind == kHugeInteger ? kReal : kind);
  return found == kKinds.end() ? -1 : static_cast<int>(found - kKinds.begin());
}

absl::StatusOr<NamedValues> ReadWithGuessedDTypes(RestBody& body,
                                                  const Limits& limits) {
  std::map<std::string, int> ranks;
  const auto survey = [&](std::optional<std::string_view> name, int64_t,
                          const JsonToken& first) {
    int& rank =
        ranks.try_emplace(std::string(name.value_or("")), -1).first->second;
    TW_RETURN_IF_ERROR(
        CheckIndexSize(ranks.size() * sizeof(ListReader), limits));
    return body.cursor().Skip(first, [&](const JsonToken& token) {
      rank = std::max(rank, RestDTypeRank(token.kind));
    });
  };
  TW_RETURN_IF_ERROR(body.ForEachMember([&](const std::string& key) {
    const std::optional<RestForm> form = FormOfKey(key);
    return form ? body.ForEachTensor(*form, survey).status()
                : body.cursor().Skip(body.cursor().Next());
  }));
  RestSpecs specs;
  for (const auto& [name, rank] : ranks)
    specs[name] = TensorSpec{rank < 0 ? DType::kFloat64 : kRestDTypes[rank]};
  return ReadReplyBody(body, specs, /*strict=*/false);
}

// Raw strings are rare, so only a text that fails is searched for them.
absl::StatusOr<NamedValues> ReadAllowingRawStrings(
    std::string_view json, const Limits& limits,
    absl::FunctionRef<absl::StatusOr<NamedValues>(RestBody&)> read) {
  RestBody body(json, limits);
  absl::StatusOr<NamedValues> values = read(body);
  if (!absl::IsInvalidArgument(values.status())) return values;
  const std::optional<std::string> encoded = WithRawStringsInBase64(json);
  if (!encoded) return values;
  RestBody encoded_body(*encoded, limits);
  return read(encoded_body);
}

}  // namespace

absl::StatusOr<NamedValues> ReadUntypedRest(std::string_view json,
                                            const Limits& limits) {
  return ReadAllowingRawStrings(json, limits, [&](RestBody& body) {
    return ReadWithGuessedDTypes(body, limits);
  });
}

}  // namespace internal

absl::StatusOr<NamedTensors> ReadRestReply(std::string_view json,
                                           const Signature& signature,
                                           const Limits& limits) {
  return internal::CatchOutOfMemory([&]() -> absl::StatusOr<NamedTensors> {
    internal::RestSpecs specs;
    for (const Parameter& output : signature.outputs) {
      if (std::holds_alternative<TensorSpec>(output.spec))
        specs[output.name] = output.spec;
    }
    const auto read = [&](internal::RestBody& body) {
      return internal::ReadReplyBody(body, specs, /*strict=*/true);
    };
    TW_ASSIGN_OR_RETURN(const NamedValues values,
                        internal::ReadAllowingRawStrings(json, limits, read));
    NamedTensors outputs;
    for (const auto& [name, value] : values)
      outputs[name] = std::get<Tensor>(value);
    return outputs;
  });
}

}  // namespace tensorwire
