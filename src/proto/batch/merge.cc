// Several Predict calls as one.

#include <algorithm>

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

// Ragged and sparse rows, and strings, differ in length within one shape.
bool HasUnevenRows(const Parameter& input) {
  const auto* const dense = std::get_if<TensorSpec>(&input.spec);
  return dense == nullptr || dense->dtype == DType::kString;
}

// Whether the output's rank, or a dim after its first, may depend on the other
// rows of a batch, as when the model pads its rows to the longest.
bool MayGrowInBatch(const Parameter& output, const Signature& by_field) {
  const PartialShape shape = ShapeOfSpec(output.spec);
  for (int axis = 1; axis < shape.rank(); ++axis) {
    if (shape.dim(axis) == kUnknownDim)
      return std::ranges::any_of(by_field.inputs, HasUnevenRows);
  }
  return !shape.has_rank();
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

class RequestMerger {
 public:
  RequestMerger(const Signatures& signatures,
                std::span<const PredictRequest> requests,
                const MergeOptions& options)
      : signatures_(signatures), requests_(requests), options_(options) {}

  MergedRequests Merge() && {
    for (size_t index = 0; index < requests_.size(); ++index) {
      if (absl::Status status = CatchOutOfMemory([&] { return Add(index); });
          !status.ok())
        merged_.refused[index] = std::move(status);
    }
    for (Group& group : groups_) Close(group);
    return std::move(merged_);
  }

 private:
  struct Group {
    const Signature* signature;
    RequestBatch batch = {};
    int64_t rows = 0;
    std::map<std::string, std::vector<Value>> columns = {};
  };

  const Signature& ByField(const Signature& signature) {
    const auto [entry, is_new] = by_field_.try_emplace(&signature);
    if (is_new) entry->second.inputs = InputsByField(signature);
    return entry->second;
  }

  bool OutputsSplit(const Signature& signature,
                    const std::vector<std::string>& filter) {
    return std::ranges::all_of(signature.outputs, [&](const Parameter& output) {
      if (!filter.empty() && std::ranges::count(filter, output.name) == 0)
        return true;
      return output.servable && HasOpenRows(output.spec) &&
             (options_.pad || !MayGrowInBatch(output, ByField(signature)));
    });
  }

  absl::Status Add(size_t index) {
    const PredictRequest& request = requests_[index];
    TW_RETURN_IF_ERROR(CheckRequest(signatures_, request));
    const Signature& declared =
        **FindSignature(signatures_, request.model_spec.signature_name);
    const Signature& signature = ByField(declared);
    TW_ASSIGN_OR_RETURN(NamedValues values,
                        AssembleInputs(signature, request.inputs));

    // All that requests must have in common.
    PredictRequest shared = request;
    shared.model_spec.signature_name = SignatureNameOf(request);
    std::string shapes;
    std::optional<int64_t> rows;
    bool merges = !options_.never_merged.contains(SignatureNameOf(request)) &&
                  !MayHideComposite(declared) &&
                  OutputsSplit(declared, request.output_filter);
    for (const Parameter& input : signature.inputs) {
      const auto value = values.find(input.name);
      if (value == values.end()) continue;
      const int64_t own_rows =
          HasOpenRows(input.spec) ? CountRows(value->second).value_or(-1) : -1;
      if (own_rows < 0) {
        values.erase(value);
        continue;
      }
      merges &= std::exchange(rows, own_rows).value_or(own_rows) == own_rows;
      shapes +=
          Cat(input.name, options_.pad ? "" : InnerDims(value->second), ";");
      for (const std::string& key : input.keys) shared.inputs.erase(key);
    }
    if (!merges || !rows || *rows > options_.max_rows) {
      merged_.batches.push_back({request, {index}});
      return absl::OkStatus();
    }

    TW_ASSIGN_OR_RETURN(const std::string common, Encode(shared));
    const auto [open, is_new] = open_groups_.try_emplace({shapes, common});
    if (is_new || groups_[open->second].rows > options_.max_rows - *rows) {
      open->second = groups_.size();
      groups_.push_back({&signature, {request}});
    }
    Group& group = groups_[open->second];
    group.batch.indices.push_back(index);
    group.batch.row_counts.push_back(*rows);
    group.rows += *rows;
    for (auto& [name, value] : values)
      group.columns[name].push_back(std::move(value));
    return absl::OkStatus();
  }

  absl::Status Join(Group& group) const {
    for (const Parameter& input : group.signature->inputs) {
      const auto column = group.columns.find(input.name);
      if (column == group.columns.end()) continue;
      const auto padding = options_.padding.find(input.name);
      TW_ASSIGN_OR_RETURN(
          const Value joined,
          Concat(column->second, {options_.pad,
                                  padding != options_.padding.end()
                                      ? std::optional(padding->second)
                                      : std::nullopt,
                                  options_.limits}));
      PutUnderKeys(input, joined, group.batch.request.inputs);
    }
    return absl::OkStatus();
  }

  // Requests that cannot be joined after all, as for too much padding, go
  // alone.
  void Close(Group& group) {
    if (Join(group).ok())
      return merged_.batches.push_back(std::move(group.batch));
    for (size_t i = 0; i < group.batch.indices.size(); ++i) {
      const size_t index = group.batch.indices[i];
      merged_.batches.push_back(
          {requests_[index], {index}, {group.batch.row_counts[i]}});
    }
  }

  const Signatures& signatures_;
  std::span<const PredictRequest> requests_;
  const MergeOptions& options_;
  std::map<const Signature*, Signature> by_field_;
  std::vector<Group> groups_;
  std::map<std::pair<std::string, std::string>, size_t> open_groups_;
  MergedRequests merged_;
};

}  // namespace
}  // namespace internal

MergedRequests MergeRequests(const Signatures& signatures,
                             std::span<const PredictRequest> requests,
                             const MergeOptions& options) {
  return internal::RequestMerger(signatures, requests, options).Merge();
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
