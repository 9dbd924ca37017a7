#include <algorithm>
#include <ranges>

#include "core/base/errors.h"
#include "core/tensor/tensor_builder.h"
#include "io/dataset/batch_reader.h"
#include "io/dataset/feature_reader.h"
#include "io/rest/columns.h"
#include "proto/serving/examples/example_checker.h"
#include "proto/serving/fields.h"
#include "tensorwire/example.h"

namespace tensorwire {
namespace internal {
namespace {

class RestInputReader {
 public:
  RestInputReader(const Signature& signature, RestForm form, RestBody& body)
      : signature_(signature),
        inputs_(InputsByField(signature)),
        form_(form),
        body_(body),
        columns_(form, "input") {
    // A ragged input and its first key, the flat values, share a column.
    for (const Parameter& input : inputs_) {
      const auto* const composite = std::get_if<TypeSpec>(&input.spec);
      for (size_t i = 0; input.servable && i < input.keys.size(); ++i) {
        const bool is_whole =
            composite == nullptr || (i == 0 && composite->AsRagged().ok());
        if (is_whole || composite->components())
          specs_.emplace(input.keys[i],
                         is_whole ? input.spec : (*composite->components())[i]);
      }
    }
  }

  absl::StatusOr<NamedTensors> Read() {
    TW_ASSIGN_OR_RETURN(const int64_t rows,
                        body_.ForEachTensor(form_, [&](auto name, int64_t row,
                                                       const JsonToken& first) {
                          return ReadOne(name, row, first);
                        }));
    if (rows == 0) return Invalid("'instances' is empty");
    TW_RETURN_IF_ERROR(columns_.Close(rows));
    NamedTensors tensors;
    for (const Parameter& input : inputs_)
      TW_RETURN_IF_ERROR(Take(input, tensors));
    // Serving ignores other names in columns, which could be a mistyped input.
    if (tensors.size() < specs_.size()) TW_RETURN_IF_ERROR(unknown_);
    TW_RETURN_IF_ERROR(AssembleInputs(signature_, tensors).status());
    return tensors;
  }

 private:
  // As Serving, by key; or else by the parameter's name.
  absl::StatusOr<std::string> KeyOf(
      std::optional<std::string_view> name) const {
    if (name && specs_.contains(*name)) return std::string(*name);
    const auto is_meant = [&](const Parameter& input) {
      return !input.keys.empty() && specs_.contains(input.keys[0]) &&
             (name ? input.name == *name
                   : inputs_.size() == 1 ||
                         !signature_.definition.defaults().contains(
                             input.keys[0]));
    };
    if (std::ranges::count_if(inputs_, is_meant) == 1)
      return std::ranges::find_if(inputs_, is_meant)->keys[0];
    return Invalid(
        name ? "unknown input " + Quote(*name) : "the values need names",
        "; the signature takes ", QuoteAll(specs_ | std::views::keys));
  }

  absl::Status ReadOne(std::optional<std::string_view> name, int64_t row,
                       const JsonToken& first) {
    const absl::StatusOr<std::string> key = KeyOf(name);
    if (key.ok())
      return columns_.Read(*key, specs_.at(*key), row, first, body_.cursor());
    if (!name || form_ == RestForm::kRows) return key.status();
    unknown_.Update(key.status());
    return body_.cursor().Skip(first);
  }

  absl::Status Take(const Parameter& input, NamedTensors& tensors) {
    const auto is_given = [&](const std::string& key) {
      return columns_.Has(key);
    };
    const auto* const composite = std::get_if<TypeSpec>(&input.spec);
    const bool is_whole =
        composite == nullptr ||
        (input.keys.size() > 1 && composite->AsRagged().ok() &&
         std::ranges::none_of(input.keys | std::views::drop(1), is_given));
    for (size_t i = 0; i < input.keys.size(); ++i) {
      if (!is_given(input.keys[i])) continue;
      TW_ASSIGN_OR_RETURN(
          const Value value,
          columns_.Take(input.keys[i],
                        is_whole ? input.spec : (*composite->components())[i]));
      if (is_whole) {
        PutUnderKeys(input, value, tensors);
      } else {
        tensors[input.keys[i]] = std::get<Tensor>(value);
      }
    }
    return absl::OkStatus();
  }

  const Signature& signature_;
  const std::vector<Parameter> inputs_;
  RestForm form_;
  RestBody& body_;
  RestColumns columns_;
  std::map<std::string, ValueSpec, std::less<>> specs_;
  absl::Status unknown_;
};

absl::StatusOr<RestRequest> ReadPredictBody(RestBody& body,
                                            const Signatures& signatures,
                                            std::string& typed_by) {
  std::optional<RestRequest> read;
  TW_RETURN_IF_ERROR(
      body.ForEachMember([&](const std::string& key) -> absl::Status {
        if (key != "instances" && key != "inputs")
          return body.cursor().Skip(body.cursor().Next());
        if (read) return Invalid("the body has both 'instances' and 'inputs'");
        read = {.form = key == "inputs" ? RestForm::kColumns : RestForm::kRows};
        TW_ASSIGN_OR_RETURN(
            const Signature* signature,
            FindSignature(signatures, typed_by = body.signature_name()));
        TW_ASSIGN_OR_RETURN(
            read->request.inputs,
            RestInputReader(*signature, read->form, body).Read());
        return absl::OkStatus();
      }));
  if (!read)
    return Invalid("the body of a Predict call needs 'instances' or 'inputs'");
  read->request.model_spec.signature_name = body.signature_name();
  return *std::move(read);
}

// Calls `use` at the context and at each Example.
absl::Status ForEachRestExample(
    RestBody& body, absl::FunctionRef<absl::Status(bool is_context)> use) {
  JsonCursor& cursor = body.cursor();
  return body.ForEachMember([&](const std::string& key) {
    if (key == "context") return Annotate(use(true), "context");
    if (key != "examples") return body.cursor().Skip(cursor.Next());
    if (cursor.Next().kind != JsonToken::Kind::kListStart)
      return Invalid("'examples' must be a list");
    for (int64_t number = 0; cursor.Peek().kind != JsonToken::Kind::kListEnd;
         ++number) {
      if (const absl::Status status = use(false); !status.ok())
        return Annotate(status, Cat("Example ", number));
    }
    cursor.Next();
    return absl::OkStatus();
  });
}

absl::StatusOr<Tensor> TakeExamples(FeatureReader& rows) {
  TW_ASSIGN_OR_RETURN(const Table table, rows.TakeTable());
  return EncodeExamples(table);
}

absl::Status AppendExamples(FeatureReader& rows, TensorBuilder& records) {
  TW_ASSIGN_OR_RETURN(const Tensor encoded, TakeExamples(rows));
  TW_ASSIGN_OR_RETURN(const auto elements, encoded.As<std::string_view>());
  for (const std::string_view record : elements) records.AppendCopy(record);
  return absl::OkStatus();
}

absl::StatusOr<ExampleRequest> ReadExampleBody(RestBody& body,
                                               const Signatures& signatures,
                                               const Limits& limits) {
  TW_RETURN_IF_ERROR(body.Survey().status());
  TW_ASSIGN_OR_RETURN(const Signature* signature,
                      FindSignature(signatures, body.signature_name()));
  FeatureSurvey survey({.spec = signature->inputs.empty()
                                    ? std::nullopt
                                    : AllFeaturesOf(signature->inputs[0]),
                        .float_dtype = DType::kFloat32,
                        .limits = limits});
  TW_RETURN_IF_ERROR(ForEachRestExample(
      body, [&](bool) { return survey.Add(body.cursor()); }));
  TW_RETURN_IF_ERROR(survey.Finish().status());

  ExampleRequest request = {{.signature_name = body.signature_name()}};
  TensorBuilder records(DType::kString);
  // As in Serving, so that "[]" takes the default of a feature.
  FeatureReader rows(survey, FeatureReader::BareEmpty::kKindless);
  TW_RETURN_IF_ERROR(
      ForEachRestExample(body, [&](bool is_context) -> absl::Status {
        if (is_context ||
            IsBatchFull(rows.rows(), rows.column_count(), /*bytes=*/0))
          TW_RETURN_IF_ERROR(AppendExamples(rows, records));
        TW_RETURN_IF_ERROR(rows.Add(body.cursor()));
        if (!is_context) return absl::OkStatus();
        TW_ASSIGN_OR_RETURN(const Tensor context, TakeExamples(rows));
        request.input.context =
            std::string(context.As<std::string_view>()->front());
        return absl::OkStatus();
      }));
  TW_RETURN_IF_ERROR(AppendExamples(rows, records));
  const int64_t count = records.count();
  if (count == 0)
    return Invalid(
        "the body of Classify or Regress needs 'examples', and at least one");
  TW_ASSIGN_OR_RETURN(request.input.examples,
                      std::move(records).Finish({count}));
  return request;
}

}  // namespace
}  // namespace internal

absl::StatusOr<RestRequest> ReadRestRequest(std::string_view json,
                                            const Signatures& signatures,
                                            const ServerLimits& limits) {
  return internal::CatchOutOfMemory([&]() -> absl::StatusOr<RestRequest> {
    // The signature may be named after the values, and is mostly the default.
    internal::RestBody body(json, limits);
    std::string typed_by;
    absl::StatusOr<RestRequest> read =
        internal::ReadPredictBody(body, signatures, typed_by);
    if (!read.ok()) TW_RETURN_IF_ERROR(body.Survey().status());
    const std::string& named = body.signature_name();
    if (named == typed_by || (typed_by.empty() && named == "serving_default"))
      return read;
    return internal::ReadPredictBody(body, signatures, typed_by);
  });
}

absl::StatusOr<ExampleRequest> ReadRestExamples(std::string_view json,
                                                const Signatures& signatures,
                                                const ServerLimits& limits) {
  return internal::CatchOutOfMemory([&] {
    internal::RestBody body(json, limits);
    return internal::ReadExampleBody(body, signatures, limits);
  });
}

}  // namespace tensorwire
