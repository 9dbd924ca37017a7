#ifndef TENSORWIRE_IO_FILE_BUFFER_POOL_H_
#define TENSORWIRE_IO_FILE_BUFFER_POOL_H_

#include "tensorwire/file.h"

namespace tensorwire::internal {

// An allocator that reuses the buffers that have been dropped, for as long as a
// copy of it lives. The heap would return them to the system, and a new page
// costs more than reading into it. Thread-safe.
InputFile::Allocator MakeBufferPool();

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_IO_FILE_BUFFER_POOL_H_
