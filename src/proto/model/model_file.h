// Where a SavedModel is, for Model::Load and for the format alike.

#ifndef TENSORWIRE_PROTO_MODEL_MODEL_FILE_H_
#define TENSORWIRE_PROTO_MODEL_MODEL_FILE_H_

#include <filesystem>

#include "absl/status/statusor.h"
#include "tensorwire/message.h"

namespace tensorwire::internal {

// The file of a SavedModel in that very folder. Empty if there is none.
std::filesystem::path ModelFileIn(const std::filesystem::path& folder);

// That, or else the one that the subfolder with the highest number has, or
// should have. Empty if no numbered subfolder has one.
std::filesystem::path FindModelFile(const std::filesystem::path& folder);

// By its extension. Fails for a chunked model.
absl::StatusOr<MessageFormat> EncodingOfModelFile(
    const std::filesystem::path& file);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_PROTO_MODEL_MODEL_FILE_H_
