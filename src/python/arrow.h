#ifndef TENSORWIRE_PYTHON_ARROW_H_
#define TENSORWIRE_PYTHON_ARROW_H_

// Arrow's streams in the capsules of __arrow_c_stream__.

#include <memory>
#include <utility>

#include "python/errors.h"
#include "tensorwire/arrow.h"

namespace tensorwire::python {

inline constexpr const char* kArrowStreamName = "arrow_array_stream";

// `fill` exports a stream, and runs without the GIL.
template <typename Fill>
nb::object ArrowCapsuleFrom(Fill fill) {
  auto* const stream = new ArrowArrayStream{};
  nb::object capsule =
      nb::capsule(stream, kArrowStreamName, [](void* kept) noexcept {
        const std::unique_ptr<ArrowArrayStream> unused(
            static_cast<ArrowArrayStream*>(kept));
        if (unused->release != nullptr) unused->release(unused.get());
      });
  OrRaise(WithoutGil([&] { return fill(stream); }), PyExc_FileNotFoundError);
  return capsule;
}

inline nb::object ArrowCapsule(Records table) {
  return ArrowCapsuleFrom([&](ArrowArrayStream* out) {
    return ExportArrow(std::move(table), out);
  });
}

}  // namespace tensorwire::python

#endif  // TENSORWIRE_PYTHON_ARROW_H_
