#ifndef TENSORWIRE_TESTS_FUZZ_CHECKS_H_
#define TENSORWIRE_TESTS_FUZZ_CHECKS_H_

// What the fuzz targets share.

#include <string_view>

#include "tensorwire/document.h"

namespace tensorwire::fuzz {

// Small, so that time goes into parsing and not into filling memory.
inline constexpr Limits kLimits = {.max_fill_bytes = 1 << 14,
                                   .max_expanded_bytes = 1 << 16};

// Aborts unless `condition` holds.
void Require(bool condition, std::string_view what);

bool Parses(std::string_view bytes, google::protobuf::Message& message);

// These use all of their input, as the commands would.
void UseValue(const Value& value);
void UseFile(std::string_view input, const ReadOptions& options);

}  // namespace tensorwire::fuzz

#endif  // TENSORWIRE_TESTS_FUZZ_CHECKS_H_
