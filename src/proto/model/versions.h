#ifndef TENSORWIRE_PROTO_MODEL_VERSIONS_H_
#define TENSORWIRE_PROTO_MODEL_VERSIONS_H_

#include <filesystem>

namespace tensorwire::internal {

// The file of a SavedModel in `folder`, or else in the subfolder with the
// highest number that has one. Empty if there is none.
std::filesystem::path FindModelFile(const std::filesystem::path& folder);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_PROTO_MODEL_VERSIONS_H_
