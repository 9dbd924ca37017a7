#ifndef TENSORWIRE_IO_FORMATS_NPZ_ZIP_MEMBERS_H_
#define TENSORWIRE_IO_FORMATS_NPZ_ZIP_MEMBERS_H_

// What libzip neither checks nor tells: each member's own header.

#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "tensorwire/limits.h"

namespace tensorwire::internal {

// The stored bytes of each member, in the order of the directory. Refuses a
// member whose header has another name than the directory gives it, and members
// that share their bytes.
absl::StatusOr<std::vector<std::string_view>> LocateZipMembers(
    std::string_view file, const Limits& limits);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_IO_FORMATS_NPZ_ZIP_MEMBERS_H_
