#ifndef TENSORWIRE_ARROW_H_
#define TENSORWIRE_ARROW_H_

// Tables to and from Arrow's C stream interface, with no Arrow library. A
// missing row is null. Numbers are shared and not copied, unless nulls lie
// between them or they are bools. A stream is for one thread at a time, and
// its arrays outlive it.

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "tensorwire/content.h"
#include "tensorwire/table.h"

// Arrow's ABI, under the guards that its own header has.
extern "C" {

#ifndef ARROW_C_DATA_INTERFACE
#define ARROW_C_DATA_INTERFACE

#define ARROW_FLAG_DICTIONARY_ORDERED 1
#define ARROW_FLAG_NULLABLE 2
#define ARROW_FLAG_MAP_KEYS_SORTED 4

struct ArrowSchema {
  const char* format;
  const char* name;
  const char* metadata;
  int64_t flags;
  int64_t n_children;
  struct ArrowSchema** children;
  struct ArrowSchema* dictionary;
  void (*release)(struct ArrowSchema*);
  void* private_data;
};

struct ArrowArray {
  int64_t length;
  int64_t null_count;
  int64_t offset;
  int64_t n_buffers;
  int64_t n_children;
  const void** buffers;
  struct ArrowArray** children;
  struct ArrowArray* dictionary;
  void (*release)(struct ArrowArray*);
  void* private_data;
};

#endif  // ARROW_C_DATA_INTERFACE

#ifndef ARROW_C_STREAM_INTERFACE
#define ARROW_C_STREAM_INTERFACE

struct ArrowArrayStream {
  int (*get_schema)(struct ArrowArrayStream*, struct ArrowSchema* out);
  int (*get_next)(struct ArrowArrayStream*, struct ArrowArray* out);
  const char* (*get_last_error)(struct ArrowArrayStream*);
  void (*release)(struct ArrowArrayStream*);
  void* private_data;
};

#endif  // ARROW_C_STREAM_INTERFACE

}  // extern "C"

namespace tensorwire {

// The Arrow types that fit all batches of a table. A column is a scalar if each
// row that is present has one value, and otherwise a list. Its bytes are
// strings if all are UTF-8.
struct ArrowLayout {
  struct Field {
    DType dtype = DType::kInvalid;  // Until a batch shows it.
    bool has_values = false;
    bool is_text = true;
    bool is_large = false;  // Whether a batch may need 64-bit offsets.
    int list_depth = 0;     // 2 for a feature list.
    std::vector<int64_t> item_dims = {};  // Lists of fixed size, inside those.
  };

  // Widens the types to fit one more batch.
  absl::Status Add(const Table& batch);

  std::map<std::string, Field> fields = {};
  // The columns that come first. Others follow in name order.
  std::vector<std::string> order = {};
};

// A stream of the batches that `next` returns, each of which must have been
// added to `layout`. The caller must release `out`.
absl::Status ExportArrow(ArrowLayout layout, Records::BatchSource next,
                         ArrowArrayStream* out);
// The same for a table that can be read only once. It is read now, and kept in
// a temporary file.
absl::Status ExportArrow(Records table, ArrowArrayStream* out);

// Takes ownership of `stream`, even if it fails. It accepts bools, integers,
// floats, strings and bytes in all their layouts, dictionaries of them, and
// lists of any of these. Any other type is an error that names the column.
absl::StatusOr<Records> ImportArrow(ArrowArrayStream* stream);

}  // namespace tensorwire

#endif  // TENSORWIRE_ARROW_H_
