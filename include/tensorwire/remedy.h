#ifndef TENSORWIRE_REMEDY_H_
#define TENSORWIRE_REMEDY_H_

// A suggested fix for an error, carried as data on its status. A program can
// present it in its own terms; the command names a flag. Remedies are plain
// values, and RemediesOf is thread-safe.

#include <string>
#include <vector>

#include "absl/status/status.h"

namespace tensorwire {

struct Remedy {
  // Later releases add kinds, so ignore those that you do not know.
  enum class Kind {
    kRaiseLimit,         // The choice is a member of Limits.
    kLenient,            // `lenient`, in the options that have it.
    kDropUnknownFields,  // `drop_unknown_fields`.
    kChooseEntry,        // ReadOptions::name. The choices are the first names.
    kChooseRecord,       // ReadOptions::index.
    kChooseTags,         // The choices are sets of tags, such as "serve,gpu".
    kSetType,            // ReadOptions::type.
    kSetInputFormat,     // ReadOptions::format.
    kSetOutputFormat,    // WriteOptions::format.
    kCast,               // Cast the value to another dtype first.
    kFlatKeys,           // Give components under their signature keys.
    kAssembleChunks,     // Put the stream through an Assembler.
    kSetDType,           // ReadOptions::dtype.
    kSkipDamaged,        // `on_damage`, in the options that have it.
    kReadValues,         // SummaryOptions::read_values.
    kMatch,              // `match`, in the options that have it.
  };

  friend bool operator==(const Remedy&, const Remedy&) = default;

  Kind kind;
  std::vector<std::string> choices = {};  // Values to try, if any are known.
};

// The remedies that `status` carries. Most errors have none. Annotate keeps
// them.
std::vector<Remedy> RemediesOf(const absl::Status& status);

}  // namespace tensorwire

#endif  // TENSORWIRE_REMEDY_H_
