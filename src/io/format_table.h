#ifndef TENSORWIRE_IO_FORMAT_TABLE_H_
#define TENSORWIRE_IO_FORMAT_TABLE_H_

// The one table of formats, and how a row is chosen.

#include <array>
#include <string>
#include <string_view>

#include "io/formats.h"

namespace tensorwire::internal {

enum class Holds { kValue, kValueOrMessage, kNamedValues, kRecords };

struct Format {
  std::string_view name;
  std::array<std::string_view, 6> extensions;
  std::string_view summary;
  Holds holds;
  // `magic` overrules the extension. `resembles` only settles what that leaves
  // open.
  bool (*magic)(std::string_view) = nullptr;
  bool (*resembles)(std::string_view) = nullptr;
  ReadFunction* read = nullptr;
  StreamFunction* stream = nullptr;
  WriteFunction* write = nullptr;
  bool checksummed = false;
};

absl::StatusOr<const Format*> FormatNamed(std::string_view name);
const Format& DetectFormat(std::string_view head, std::string_view file_name,
                           const ReadOptions& options);
absl::StatusOr<const Format*> FormatOfOutput(const std::string& path);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_IO_FORMAT_TABLE_H_
