#include <algorithm>
#include <array>

#include "core/base/errors.h"
#include "core/base/unicode.h"
#include "core/tensor/layout.h"
#include "io/json/json.h"
#include "io/json/values_writer.h"
#include "io/rest/body.h"
#include "proto/example/columns.h"
#include "proto/example/owned_example.h"
#include "tensorwire/example.h"

namespace tensorwire {
namespace internal {
namespace {

// `put` writes the members of the body. `elements` is as for JsonTextOf.
absl::StatusOr<std::string> MakeRestBody(
    const std::string& signature_name, const Limits& limits,
    absl::FunctionRef<absl::Status(ValuesWriter&)> put, int64_t elements = 0) {
  const auto put_body = [&](ValuesWriter& json) -> absl::Status {
    json.style().bare_words = true;
    json.Open("{");
    if (!signature_name.empty()) {
      json.PutKey("signature_name");
      json.PutString(signature_name);
    }
    TW_RETURN_IF_ERROR(put(json));
    json.Close('}');
    return absl::OkStatus();
  };
  return JsonTextOf(put_body, elements, limits);
}

// One tensor usually makes up nearly all of a large body.
int64_t MostRestElements(const NamedValues& values) {
  int64_t most = 0;
  for (const auto& [name, value] : values) {
    if (const auto* const dense = std::get_if<Tensor>(&value))
      most = std::max(most, dense->view().num_elements());
  }
  return most;
}

absl::Status CheckRestValue(const std::string& name, const Value& value) {
  if (!IsUtf8(name)) return Invalid("the name ", Quote(name), " is not UTF-8");
  if (GetDTypeInfo(Flatten(value)[0].dtype()).kind != DTypeKind::kComplex)
    return absl::OkStatus();
  return Invalid(Quote(name), ": the REST API has no complex numbers");
}

absl::Status PutRestTensors(const NamedValues& values, RestForm form,
                            bool named, ValuesWriter& json) {
  for (const auto& [name, value] : values)
    TW_RETURN_IF_ERROR(CheckRestValue(name, value));
  const auto put_all = [&](auto put_one) {
    if (named) json.Open("{");
    size_t number = 0;
    for (const auto& [name, value] : values) {
      if (named) json.PutKey(name);
      json.style().base64 = name.ends_with("_bytes");
      put_one(number++, value);
    }
    if (named) json.Close('}');
  };
  if (form == RestForm::kColumns) {
    put_all([&](size_t, const Value& value) {
      std::visit([&](const auto& one) { json.Put(one); }, value);
    });
    return absl::OkStatus();
  }
  TW_ASSIGN_OR_RETURN(const int64_t rows,
                      Annotate(CountSharedRows(values),
                               "only a REST body in columns can hold this"));
  std::vector<RaggedParts> parts;
  for (const auto& [name, value] : values) {
    TW_ASSIGN_OR_RETURN(parts.emplace_back(),
                        Annotate(RowsOf(value), Quote(name)));
    json.CheckEmptyLists(parts.back().values.shape());
  }
  json.Open("[");
  for (int64_t row = 0; row < rows && json.status().ok(); ++row) {
    put_all(
        [&](size_t number, const Value&) { json.PutRow(parts[number], row); });
  }
  json.Close(']');
  return absl::OkStatus();
}

absl::Status PutRestExample(std::string_view record, ValuesWriter& json) {
  TW_ASSIGN_OR_RETURN(const OwnedExample example,
                      OwnedExample::Parse(record, /*with_lists=*/true, {}));
  if (!example.feature_lists.empty())
    return Invalid("the REST API has no feature lists");
  TW_ASSIGN_OR_RETURN(const NamedValues features,
                      ParseExamples(std::array{record}));
  json.Open("{");
  for (const auto& [name, column] : features) {
    json.PutKey(name);
    json.PutRow(*RowsOf(column), 0);
  }
  json.Close('}');
  return absl::OkStatus();
}

void PutRestScore(float score, ValuesWriter& json) {
  json.PutElements(DType::kFloat32, reinterpret_cast<const std::byte*>(&score),
                   1);
}

template <typename Results, typename Put>
std::string RestResults(const Results& results, Put put) {
  const absl::StatusOr<std::string> body =
      MakeRestBody("", {}, [&](ValuesWriter& json) {
        json.PutKey("results");
        json.Open("[");
        for (const auto& result : results) put(result, json);
        json.Close(']');
        return absl::OkStatus();
      });
  return body.ok() ? *body : ToRestJson(body.status());
}

}  // namespace

absl::StatusOr<std::string> RestReplyOf(const NamedValues& outputs,
                                        RestForm form, const Limits& limits) {
  if (outputs.empty()) return Invalid("a reply needs an output");
  return MakeRestBody(
      "", limits,
      [&](ValuesWriter& json) {
        json.PutKey(form == RestForm::kRows ? "predictions" : "outputs");
        return PutRestTensors(outputs, form, /*named=*/outputs.size() > 1,
                              json);
      },
      MostRestElements(outputs));
}

}  // namespace internal

absl::StatusOr<std::string> ToRestJson(const PredictRequest& request,
                                       RestForm form, const Limits& limits) {
  if (request.inputs.empty())
    return internal::Invalid("a REST body needs an input");
  const NamedValues inputs(request.inputs.begin(), request.inputs.end());
  return internal::MakeRestBody(
      request.model_spec.signature_name, limits,
      [&](internal::ValuesWriter& json) {
        json.PutKey(form == RestForm::kRows ? "instances" : "inputs");
        return internal::PutRestTensors(inputs, form, /*named=*/true, json);
      },
      internal::MostRestElements(inputs));
}

absl::StatusOr<std::string> ToRestJson(const PredictResponse& response,
                                       RestForm form, const Limits& limits) {
  return internal::RestReplyOf(
      {response.outputs.begin(), response.outputs.end()}, form, limits);
}

absl::StatusOr<std::string> ToRestJson(const ExampleRequest& request) {
  const TensorView& records = request.input.examples;
  if (records.dtype() != DType::kString)
    return internal::Invalid("Examples are strings, not ", records.spec());
  return internal::MakeRestBody(
      request.model_spec.signature_name, {}, [&](internal::ValuesWriter& json) {
        absl::Status status;
        if (request.input.context) {
          json.PutKey("context");
          status =
              Annotate(internal::PutRestExample(*request.input.context, json),
                       "context");
        }
        json.PutKey("examples");
        json.Open("[");
        for (int64_t i = 0; i < records.num_elements() && status.ok(); ++i) {
          status = Annotate(
              internal::PutRestExample(internal::Load<std::string_view>(
                                           internal::AddressAt(records, i)),
                                       json),
              internal::Cat("Example ", i));
        }
        json.Close(']');
        return status;
      });
}

std::string ToRestJson(const v1::ClassificationResult& result) {
  return internal::RestResults(
      result.classifications(),
      [](const v1::Classifications& row, internal::ValuesWriter& json) {
        json.Open("[");
        for (const v1::Class& one : row.classes()) {
          json.Open("[");
          json.PutString(one.label());
          internal::PutRestScore(one.score(), json);
          json.Close(']');
        }
        json.Close(']');
      });
}

std::string ToRestJson(const v1::RegressionResult& result) {
  return internal::RestResults(
      result.regressions(),
      [](const v1::Regression& row, internal::ValuesWriter& json) {
        internal::PutRestScore(row.value(), json);
      });
}

std::string ToRestJson(const absl::Status& error) {
  return internal::Json{{"error", std::string(error.message())}}.dump(
      -1, ' ', /*ensure_ascii=*/false,
      internal::Json::error_handler_t::replace);
}

int HttpStatusOf(const absl::Status& status) {
  // With 429, a client would send the same call again.
  if (internal::Advises(status, Remedy::Kind::kRaiseLimit)) return 413;
  // By absl::StatusCode, as google.rpc.Code maps them.
  constexpr std::array kHttp = {200, 499, 500, 400, 504, 404, 409, 403, 429,
                                400, 409, 400, 501, 500, 503, 500, 401};
  const auto code = static_cast<size_t>(status.code());
  return code < kHttp.size() ? kHttp[code] : 500;
}

}  // namespace tensorwire
