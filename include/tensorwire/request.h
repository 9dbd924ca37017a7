#ifndef TENSORWIRE_REQUEST_H_
#define TENSORWIRE_REQUEST_H_

// Makes requests and warmup files from files, and checks them against a model.
// The functions are thread-safe. Tensors keep their files alive.

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tensorwire/document.h"
#include "tensorwire/example_calls.h"
#include "tensorwire/report.h"
#include "tensorwire/serving.h"

namespace tensorwire {

// Reads the signatures of a SavedModel, chosen by `options.tags`, or of a
// server's reply to GetModelMetadata, in binary, text, JSON or the layout of
// Serving's REST API.
absl::StatusOr<Signatures> ReadSignatures(const std::string& path,
                                          const ReadOptions& options = {});

// Reads each file as its input's spec says, and binds them as BindInputs does.
// A string input takes a file of Examples as their serialized records.
absl::StatusOr<NamedTensors> ReadInputs(const Signature& signature,
                                        std::span<const NamedFile> files,
                                        const ReadOptions& options = {});

// These write a request in any format that holds a message.
absl::Status WriteRequest(const PredictRequest& request,
                          const std::string& path,
                          const WriteOptions& options = {});

absl::Status WriteExampleRequest(const ExampleRequest& request,
                                 const std::string& path,
                                 const WriteOptions& options = {});

struct WarmupFileOptions {
  bool append = false;  // Keeps the records that the file has.
  EncodeOptions encode = {};
  Limits limits = {};
};

// Changes nothing unless every record passes CheckWarmup. Processes may append
// at once. A path such as "w.gz" is compressed, which Serving itself cannot
// read.
absl::Status WriteWarmupFile(const Signatures& signatures,
                             std::span<const PredictRequest> requests,
                             const std::string& path,
                             const WarmupFileOptions& options = {});
// The signature says whether the Examples go to Classify or to Regress.
absl::Status WriteWarmupFile(const Signatures& signatures,
                             std::span<const ExampleRequest> requests,
                             const std::string& path,
                             const WarmupFileOptions& options = {});

// The arguments of the command `tensorwire request`.
struct RequestPlan {
  enum class Call { kPredict, kClassify, kRegress };

  ModelSpec model_spec = {};
  Call call = Call::kPredict;
  std::vector<NamedFile> inputs = {};
  std::string body = {};  // If set, the file of a REST body with more inputs.
  bool flat = false;      // Whether inputs are named by raw signature keys.
  bool fill = false;      // Whether missing inputs are made up by FillInputs.
  // With `fill`, one request is made for each size. Only a warmup file can hold
  // several.
  std::vector<int64_t> batch_sizes = {};
  std::vector<std::string> output_filter = {};
  // Whether to write a warmup file. A file named tf_serving_warmup_requests
  // always is one.
  bool warmup = false;
  bool append = false;  // As in WarmupFileOptions.
  // Called with each warning. If unset, warnings are dropped.
  std::function<void(std::string_view)> on_warning = nullptr;
};

// Reads the inputs, checks the request as CheckRequestFile would, and writes
// it. A REST body gets the inputs that have defaults too, because TensorFlow
// Serving does not apply those; a body that it would refuse is an error.
absl::Status MakeRequestFile(const Signatures& signatures,
                             const RequestPlan& plan, const std::string& path,
                             const ReadOptions& read = {},
                             const WriteOptions& write = {});

// Checks a request, a REST body, a warmup file, or a file or pattern of
// Examples against a model. Examples are checked against the default signature.
absl::StatusOr<CheckReport> CheckRequestFile(const Signatures& signatures,
                                             const std::string& path,
                                             const ReadOptions& options = {});
// `file_name` is not opened. It gives the extension, and names the input in
// errors.
absl::StatusOr<CheckReport> CheckRequestFile(const Signatures& signatures,
                                             InputFile input,
                                             const std::string& file_name,
                                             const ReadOptions& options = {});

}  // namespace tensorwire

#endif  // TENSORWIRE_REQUEST_H_
