#include <unistd.h>

#include <csignal>
#include <exception>
#include <iostream>
#include <new>
#include <string_view>

#include "cli/command_line.h"
#include "google/protobuf/stubs/common.h"
#include "tensorwire/file.h"

#if GOOGLE_PROTOBUF_VERSION < 4022000
#include "google/protobuf/stubs/logging.h"
#endif

namespace {

constexpr int kFailure = 2;

// An unfinished output file has no name yet, so there is nothing to remove.
extern "C" void OnSignal(int signal) {
  const std::string_view message =
      signal == SIGBUS
          ? "tensorwire: an input file shrank or failed while it was read\n"
          : "\ntensorwire: interrupted; no unfinished file was kept\n";
  std::ignore = write(STDERR_FILENO, message.data(), message.size());
  if (signal == SIGBUS) _exit(kFailure);
  // Dying of the signal tells a calling script to stop as well.
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void HandleSignals() {
  // A reader that has seen enough, such as head, ends us without a word.
  std::signal(SIGPIPE, SIG_DFL);
  // This becomes an error of the write that caused it.
  std::signal(SIGXFSZ, SIG_IGN);
  for (const int signal : {SIGINT, SIGTERM, SIGBUS}) {
    if (std::signal(signal, OnSignal) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
}

int Fail(std::string_view message) {
  std::cout.flush();
  std::cerr << "tensorwire: " << message << "\n";
  return kFailure;
}

// Some libraries allocate in their destructors, from which nothing can be
// caught.
[[noreturn]] void OnTerminate() {
  try {
    if (std::current_exception() != nullptr) throw;
  } catch (const std::bad_alloc&) {
    _exit(Fail("out of memory"));
  } catch (...) {  // NOLINT(bugprone-empty-catch)
  }
  std::abort();
}

int Run(int argc, char** argv) {
  const auto parsed = tensorwire::cli::ParseCommandLine(argc, argv);
  if (const int* status = std::get_if<int>(&parsed)) return *status;
  tensorwire::cli::Command& command = *std::get<0>(parsed);
  const auto verdict = command.Run();
  tensorwire::cli::Progress::Clear();
  // An input that changed is the likely cause of whatever went wrong.
  if (!verdict.ok() || *verdict != tensorwire::cli::Verdict::kYes) {
    const absl::Status change = tensorwire::CheckMappedFiles();
    if (!change.ok()) return Fail(command.Explain(change));
  }
  if (!verdict.ok()) return Fail(command.Explain(verdict.status()));
  return static_cast<int>(*verdict);
}

}  // namespace

int main(int argc, char** argv) {
  // Commands read views of their inputs, so that a file of any size fits a
  // small heap. These two turn a change of an input into a failure.
  HandleSignals();
  tensorwire::WatchMappedFiles();
  std::set_terminate(OnTerminate);
#if GOOGLE_PROTOBUF_VERSION < 4022000
  // Protobuf logs errors that our own messages explain better.
  google::protobuf::SetLogHandler(nullptr);
#endif
  try {
    return Run(argc, argv);
  } catch (const std::bad_alloc&) {
    return Fail("out of memory");
  } catch (const std::exception& error) {
    return Fail(error.what());
  }
}
