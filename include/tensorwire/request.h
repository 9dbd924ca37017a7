#ifndef TENSORWIRE_REQUEST_H_
#define TENSORWIRE_REQUEST_H_

// Requests and warmup files, made from files and held against a model. The
// functions are thread-safe. Tensors keep their files alive.

#include <span>
#include <string>

#include "tensorwire/document.h"
#include "tensorwire/example_calls.h"
#include "tensorwire/report.h"
#include "tensorwire/serving.h"

namespace tensorwire {

// From a SavedModel, by `options.tags`; or from a server's reply to
// GetModelMetadata, in binary, text, JSON or the layout of Serving's REST API.
absl::StatusOr<Signatures> ReadSignatures(const std::string& path,
                                          const ReadOptions& options = {});

// Reads each file as its input's spec says, and binds them as BindInputs does.
// A string input takes a file of Examples as their serialized records.
absl::StatusOr<NamedTensors> ReadInputs(const Signature& signature,
                                        std::span<const NamedFile> files,
                                        const ReadOptions& options = {});

// In any format that holds a message.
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

// `path` holds a request or a REST body, or is a warmup file.
absl::StatusOr<CheckReport> CheckRequestFile(const Signatures& signatures,
                                             const std::string& path,
                                             const ReadOptions& options = {});
// `file_name` only lends its extension, and names the input in errors.
absl::StatusOr<CheckReport> CheckRequestFile(const Signatures& signatures,
                                             InputFile input,
                                             const std::string& file_name,
                                             const ReadOptions& options = {});

}  // namespace tensorwire

#endif  // TENSORWIRE_REQUEST_H_
