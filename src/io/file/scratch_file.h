#ifndef TENSORWIRE_IO_FILE_SCRATCH_FILE_H_
#define TENSORWIRE_IO_FILE_SCRATCH_FILE_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "core/base/regular_file.h"

namespace tensorwire::internal {

// A file without a name, so that nothing is left behind, even by a kill. An
// empty `folder` means the temporary folder.
absl::StatusOr<Descriptor> OpenScratchFile(const std::string& folder = {});

// After a failed read or write: whether to call it again. Waits for a
// descriptor that does not block.
bool WaitToRetry(int descriptor, bool writing);

absl::Status WriteFully(int descriptor, std::string_view bytes);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_IO_FILE_SCRATCH_FILE_H_
