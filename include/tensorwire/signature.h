#ifndef TENSORWIRE_SIGNATURE_H_
#define TENSORWIRE_SIGNATURE_H_

// What a model takes and returns. All are plain values that own their contents,
// and every function is thread-safe.

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "tensorwire/feature.h"
#include "tensorwire/limits.h"
#include "tensorwire/message.h"
#include "tensorwire/type_spec.h"
#include "tensorwire/v1/signature.pb.h"

namespace tensorwire {

struct TensorInfoOptions {
  // The graph tensor of each flat component, such as "x:0"; or none at all.
  std::vector<std::string> tensor_names = {};
  // TensorFlow writes a sparse spec as coo_sparse. False gives
  // composite_tensor.
  bool coo_sparse = true;
};

absl::StatusOr<v1::TensorInfo> ToTensorInfo(
    const ValueSpec& spec, const TensorInfoOptions& options = {});

// Reads all three encodings. A reference dtype reads as the dtype that it
// refers to, and an unknown one is an error.
absl::StatusOr<ValueSpec> FromProto(const v1::TensorInfo& info,
                                    const Limits& limits = {});

// One input or output, as it was declared before TensorFlow flattened it.
struct Parameter {
  std::string name;  // A path such as "feats.ids", or else the signature key.
  ValueSpec spec;    // An unknown dtype keeps its number.
  // The signature keys that carry it: one for each flat component, unless it is
  // not servable.
  std::vector<std::string> keys;
  bool has_default = false;
  // False if its TensorInfo is coo_sparse or composite_tensor, which TensorFlow
  // Serving can neither feed nor fetch.
  bool servable = true;
  // For a string input that the model parses as Examples: the features that its
  // parse ops read.
  std::optional<ExampleSpec> examples = {};
  // More specs that each record must fit. They are needed when two parse ops
  // disagree about a feature, or the model computes a feature's default.
  std::vector<ExampleSpec> further_examples = {};
  // The parse ops that neither of the two covers, each with its node and the
  // reason.
  std::vector<std::string> unread_parsers = {};
};

struct Signature {
  v1::SignatureDef definition;
  std::vector<Parameter> inputs;
  std::vector<Parameter> outputs;
  // Whether `inputs` come from the object graph. If not, there is one for each
  // key, and composites among them cannot be told from plain tensors.
  bool inputs_recovered = false;
  // Whether the graph was searched for parsers of Examples. A server's metadata
  // has no graph.
  bool parsers_known = false;
};

// One parameter for each key.
absl::StatusOr<Signature> FromProto(const v1::SignatureDef& definition,
                                    const Limits& limits = {});

using Signatures = std::map<std::string, Signature>;

// Leaves out pseudo signatures such as __saved_model_init_op.
absl::StatusOr<Signatures> FromProto(const v1::SignatureDefMap& definitions,
                                     const Limits& limits = {});

// An empty name means serving_default. The result points into `signatures`.
absl::StatusOr<const Signature*> FindSignature(const Signatures& signatures,
                                               std::string_view name = {});
void FindSignature(const Signatures&&, std::string_view = {}) = delete;

struct MetaGraph {
  std::vector<std::string> tags;
  Signatures signatures;
  v1::SignatureDefMap definitions;  // With a SavedModel's pseudo signatures.
};

struct ModelOptions {
  Limits limits = {};
};

struct Model {
  // `path` is a SavedModel folder, its saved_model.pb or .pbtxt, or a folder of
  // numbered versions, of which it takes the latest. No weight is read.
  static absl::StatusOr<Model> Load(const std::string& path,
                                    const ModelOptions& options = {});
  // `format` is kBinary or kText.
  static absl::StatusOr<Model> Parse(std::string_view bytes,
                                     MessageFormat format,
                                     const ModelOptions& options = {});

  // The MetaGraph with exactly these tags. With no tags, it is the one tagged
  // exactly "serve", or else the only one. {""} selects the one without tags.
  // The result points into this model.
  absl::StatusOr<const MetaGraph*> Select(
      std::vector<std::string> tags = {}) const&;
  void Select(std::vector<std::string> = {}) const&& = delete;

  std::vector<MetaGraph> meta_graphs;
};

struct SignatureChange {
  std::string description;
  // Whether a call that works with the old version can fail, or get what it
  // does not expect, with the new one.
  bool breaking = false;
};

std::vector<SignatureChange> CompareSignatures(const Signatures& old_version,
                                               const Signatures& new_version);

// For ToProto and FromProto in message.h: the message, its native type, and the
// options of FromProto and of ToProto.
namespace internal {
TW_INTERNAL_ROW(TensorInfo, ValueSpec, Limits, TensorInfoOptions);
TW_INTERNAL_ROW(TensorInfo_CompositeTensor, TypeSpec, Limits,
                TensorInfoOptions);
TW_INTERNAL_ROW(SignatureDef, Signature, Limits, NoOptions);
TW_INTERNAL_ROW(SignatureDefMap, Signatures, Limits, NoOptions);
}  // namespace internal

}  // namespace tensorwire

#endif  // TENSORWIRE_SIGNATURE_H_
