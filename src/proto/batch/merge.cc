// Several Predict calls as one.

#include "proto/batch/merge.h"

#include <algorithm>
#include <utility>

#include "core/base/errors.h"
#include "proto/composite/components.h"
#include "proto/example/columns.h"
#include "proto/serving/fields.h"
#include "tensorwire/batch.h"

namespace tensorwire {
namespace internal {
namespace {

// In flat keys, "x" and "x_1" may be a ragged or sparse value, whose splits or
// indices must not be joined as they are.
bool MayHideComposite(const Signature& signature) {
  return !signature.inputs_recovered &&
         std::ranges::any_of(signature.inputs, [&](const Parameter& input) {
           return signature.definition.inputs().contains(input.name + "_1");
         });
}

// Any other open dim may depend on the other rows of a batch: the model may pad
// its rows to the longest, or compare each row with all the others.
bool HasOnlyRowsOpen(const Parameter& output) {
  const PartialShape shape = ShapeOfSpec(output.spec);
  for (int axis = 1; axis < shape.rank(); ++axis) {
    if (shape.dim(axis) == kUnknownDim) return false;
  }
  return output.servable && shape.has_rank() && HasOpenRows(output.spec);
}

bool OutputsSplit(const Signature& signature,
                  const std::vector<std::string>& filter) {
  return std::ranges::all_of(signature.outputs, [&](const Parameter& output) {
    return (!filter.empty() && std::ranges::count(filter, output.name) == 0) ||
           HasOnlyRowsOpen(output);
  });
}

// What a parameter means is up to the backend: it may tie the request to a
// sequence, or change the form of an output.
bool HasOipParameters(const OipFields& fields) {
  return !fields.parameters.empty() || !fields.input_parameters.empty() ||
         !fields.output_parameters.empty();
}

// The dims after the first, of the part of a value that Concat would pad.
std::string InnerDims(const Value& value) {
  const auto* const composite = std::get_if<Composite>(&value);
  const auto sparse =
      composite != nullptr ? composite->AsSparse() : absl::NotFoundError("");
  return sparse.ok()
             ? ListToString(Dims(ReadIndices(sparse->dense_shape)).subspan(1))
             : ListToString(Flatten(value)[0].shape().dims().subspan(1));
}

// Adds one batch, or one for each request if they cannot be joined after all,
// as for too much padding.
void AddJoined(const RequestMerger& merger,
               std::span<const PredictRequest> requests,
               std::span<const std::optional<RequestRows>> rows,
               const std::vector<size_t>& indices,
               std::vector<RequestBatch>& batches) {
  RequestBatch batch = {.indices = indices};
  std::vector<const RequestRows*> parts;
  for (const size_t index : indices) {
    parts.push_back(&*rows[index]);
    batch.row_counts.push_back(parts.back()->count);
  }
  if (auto joined = merger.Join(requests[indices[0]], parts); joined.ok()) {
    batch.request = *std::move(joined);
    return batches.push_back(std::move(batch));
  }
  for (size_t i = 0; i < indices.size(); ++i)
    batches.push_back(
        {requests[indices[i]], {indices[i]}, {batch.row_counts[i]}});
}

}  // namespace

RequestMerger::RequestMerger(const Signatures& signatures,
                             const MergeOptions& options)
    : signatures_(signatures), options_(options) {
  for (const auto& [name, signature] : signatures)
    by_field_[name].inputs = InputsByField(signature);
}

absl::StatusOr<std::optional<RequestRows>> RequestMerger::FindRows(
    const PredictRequest& request) const {
  TW_RETURN_IF_ERROR(CheckRequest(signatures_, request));
  const std::string name = SignatureNameOf(request);
  const Signature& declared = signatures_.at(name);
  if (MayHideComposite(declared) || HasOipParameters(request.oip) ||
      !OutputsSplit(declared, request.output_filter))
    return std::nullopt;
  const Signature& signature = by_field_.at(name);
  TW_ASSIGN_OR_RETURN(NamedValues values,
                      AssembleInputs(signature, request.inputs));

  PredictRequest shared = request;
  shared.model_spec.signature_name = name;
  std::string shapes;
  std::optional<int64_t> rows;
  for (const Parameter& input : signature.inputs) {
    const auto value = values.find(input.name);
    if (value == values.end()) continue;
    const int64_t own_rows =
        HasOpenRows(input.spec) ? CountRows(value->second).value_or(-1) : -1;
    if (own_rows < 0) {
      values.erase(value);
      continue;
    }
    if (std::exchange(rows, own_rows).value_or(own_rows) != own_rows)
      return std::nullopt;
    shapes +=
        Cat(input.name, options_.pad ? "" : InnerDims(value->second), ";");
    for (const std::string& key : input.keys) shared.inputs.erase(key);
  }
  if (!rows || *rows > options_.max_rows) return std::nullopt;
  TW_ASSIGN_OR_RETURN(const std::string common, Encode(shared));
  return RequestRows{Cat(shapes.size(), ":", shapes, common), *rows,
                     std::move(values)};
}

absl::StatusOr<PredictRequest> RequestMerger::Join(
    const PredictRequest& first,
    std::span<const RequestRows* const> parts) const {
  return CatchOutOfMemory([&]() -> absl::StatusOr<PredictRequest> {
    PredictRequest batch = first;
    if (parts.size() > 1) batch.oip.id.clear();
    for (const Parameter& input : by_field_.at(SignatureNameOf(first)).inputs) {
      if (!parts[0]->values.contains(input.name)) continue;
      std::vector<Value> column;
      column.reserve(parts.size());
      for (const RequestRows* part : parts)
        column.push_back(part->values.at(input.name));
      ConcatOptions concat = {.pad = options_.pad, .limits = options_.limits};
      if (options_.padding.contains(input.name))
        concat.padding = options_.padding.at(input.name);
      TW_ASSIGN_OR_RETURN(const Value joined, Concat(column, concat));
      PutUnderKeys(input, joined, batch.inputs);
    }
    return batch;
  });
}

absl::Status RequestMerger::CheckOutputs(
    const PredictRequest& request, int64_t rows,
    const PredictResponse& response) const {
  const std::vector<Parameter>& declared =
      signatures_.at(SignatureNameOf(request)).outputs;
  for (const auto& [name, tensor] : response.outputs) {
    const auto output = std::ranges::find(declared, name, &Parameter::name);
    const Shape& shape = tensor.shape();
    // Nothing says that the other dims of an undeclared output are fixed.
    const bool other_dims_fit =
        output == declared.end()
            ? shape.rank() == 1
            : HasOnlyRowsOpen(*output) &&
                  ShapeOfSpec(output->spec).IsCompatibleWith(shape);
    if (!other_dims_fit || shape.dim(0) != rows) {
      return absl::InternalError(
          Cat("signature ", Quote(SignatureNameOf(request)),
              " is not row-wise, or not as declared: output ", Quote(name),
              " is ", tensor.spec(), " for ", Counted(rows, "row")));
    }
  }
  return absl::OkStatus();
}

}  // namespace internal

MergedRequests MergeRequests(const Signatures& signatures,
                             std::span<const PredictRequest> requests,
                             const MergeOptions& options) {
  struct Group {
    std::vector<size_t> indices = {};
    int64_t rows = 0;
  };
  const internal::RequestMerger merger(signatures, options);
  MergedRequests merged;
  std::vector<std::optional<internal::RequestRows>> rows(requests.size());
  std::vector<Group> groups;
  std::map<std::string_view, size_t> open_groups;
  for (size_t index = 0; index < requests.size(); ++index) {
    auto found = internal::CatchOutOfMemory(
        [&] { return merger.FindRows(requests[index]); });
    if (!found.ok()) {
      merged.refused[index] = found.status();
      continue;
    }
    const auto& own = rows[index] = *std::move(found);
    if (!own) {
      merged.batches.push_back({requests[index], {index}});
      continue;
    }
    const auto [open, is_new] = open_groups.try_emplace(own->key);
    if (is_new || groups[open->second].rows > options.max_rows - own->count) {
      open->second = groups.size();
      groups.emplace_back();
    }
    groups[open->second].indices.push_back(index);
    groups[open->second].rows += own->count;
  }
  for (const Group& group : groups)
    internal::AddJoined(merger, requests, rows, group.indices, merged.batches);
  return merged;
}

absl::StatusOr<std::vector<PredictResponse>> SplitResponse(
    const RequestBatch& batch, const PredictResponse& response) {
  if (batch.row_counts.size() <= 1) return std::vector{response};
  std::vector<PredictResponse> responses(batch.row_counts.size(), response);
  for (const auto& [name, output] : response.outputs) {
    TW_ASSIGN_OR_RETURN(std::vector<Value> pieces,
                        Annotate(Split(output, batch.row_counts),
                                 "output " + internal::Quote(name)));
    for (size_t i = 0; i < pieces.size(); ++i)
      responses[i].outputs[name] = std::get<Tensor>(std::move(pieces[i]));
  }
  return responses;
}

}  // namespace tensorwire
