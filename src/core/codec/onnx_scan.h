#ifndef TENSORWIRE_CORE_CODEC_ONNX_SCAN_H_
#define TENSORWIRE_CORE_CODEC_ONNX_SCAN_H_

// Locates the fields of ONNX's serialized TensorProto.

#include <string_view>

#include "absl/status/statusor.h"
#include "core/wire/wire_format.h"
#include "tensorwire/internal/onnx_fields.h"
#include "tensorwire/limits.h"

namespace tensorwire::internal {

// Accepts exactly the bytes that libprotobuf parses as that message.
absl::Status ScanOnnx(std::string_view bytes, const Limits& limits,
                      OnnxFields& fields);

// An element of external_data or metadata_props.
struct OnnxProperty {
  std::string_view key;
  std::string_view value;
};
absl::StatusOr<OnnxProperty> ScanOnnxProperty(WireReader reader);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_CORE_CODEC_ONNX_SCAN_H_
