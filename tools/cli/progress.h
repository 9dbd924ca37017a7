#ifndef TENSORWIRE_CLI_PROGRESS_H_
#define TENSORWIRE_CLI_PROGRESS_H_

#include <chrono>
#include <cstdint>

namespace tensorwire::cli {

// One line on standard error, if that is a terminal and the work takes long.
class Progress {
 public:
  Progress();

  void Update(int64_t bytes, const char* verb);
  // Call it before anything else is printed.
  static void Clear();

 private:
  bool on_terminal_;
  std::chrono::steady_clock::time_point next_;
};

}  // namespace tensorwire::cli

#endif  // TENSORWIRE_CLI_PROGRESS_H_
