#include "cli/progress.h"

#include <unistd.h>

#include <iostream>
#include <utility>

namespace tensorwire::cli {
namespace {

constexpr const char* kEraseLine = "\r\x1B[K";
bool line_is_shown = false;

}  // namespace

Progress::Progress()
    : on_terminal_(isatty(STDERR_FILENO) != 0),
      next_(std::chrono::steady_clock::now() + std::chrono::milliseconds(500)) {
}

void Progress::Update(int64_t bytes, const char* verb) {
  if (!on_terminal_ || std::chrono::steady_clock::now() < next_) return;
  next_ = std::chrono::steady_clock::now() + std::chrono::milliseconds(100);
  line_is_shown = true;
  std::cerr << kEraseLine << (bytes >> 20) << " MiB " << verb << std::flush;
}

void Progress::Clear() {
  if (std::exchange(line_is_shown, false))
    std::cerr << kEraseLine << std::flush;
}

}  // namespace tensorwire::cli
