// With PLUGIN, a module that links the static library. Otherwise a host that
// loads and calls each module that it is given.

#ifdef PLUGIN
#include "tensorwire/compare.h"
#include "tensorwire/message.h"
#include "tensorwire/proto.h"

extern "C" bool RoundTrip() {
  namespace tw = tensorwire;
  tw::v1::TensorProto proto;
  const char* const text =
      "dtype: DT_INT32 tensor_shape { dim { size: 2 } } int_val: [4, 5]";
  return tw::ParseMessage(text, tw::MessageFormat::kText, &proto).ok() &&
         tw::SerializeMessage(proto, tw::MessageFormat::kJson).ok() &&
         ToString(tw::FromProto(proto).value_or(tw::Tensor())) ==
             "int32[2] {4, 5}";
}
#else
#include <dlfcn.h>

#include <string_view>

int main(int argc, char** argv) {
  const int scope =
      std::string_view(argv[1]) == "global" ? RTLD_GLOBAL : RTLD_LOCAL;
  for (int i = 2; i < argc; ++i) {
    void* const plugin = dlopen(argv[i], RTLD_NOW | scope);
    if (plugin == nullptr ||
        !reinterpret_cast<bool (*)()>(dlsym(plugin, "RoundTrip"))())
      return 1;
  }
  return 0;
}
#endif
