// The libFuzzer entry points. TENSORWIRE_FUZZ_TARGET chooses the parser.

#include <cstdint>
#include <cstdlib>
#include <iostream>

#include "fuzz/targets.h"
#include "google/protobuf/stubs/common.h"

#if GOOGLE_PROTOBUF_VERSION < 4022000
#include "google/protobuf/stubs/logging.h"
#endif

namespace {

const tensorwire::fuzz::Target& ChooseTarget() {
#if GOOGLE_PROTOBUF_VERSION < 4022000
  google::protobuf::SetLogHandler(nullptr);
#endif
  const char* const name = std::getenv("TENSORWIRE_FUZZ_TARGET");
  for (const auto& target : tensorwire::fuzz::AllTargets()) {
    if (name != nullptr && target.name == name) return target;
  }
  std::cerr
      << "set TENSORWIRE_FUZZ_TARGET to a target of tests/fuzz/targets.cc\n";
  std::exit(2);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const tensorwire::fuzz::Target& target = ChooseTarget();
  target.run({reinterpret_cast<const char*>(data), size});
  return 0;
}
