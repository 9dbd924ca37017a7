#ifndef TENSORWIRE_IO_REST_COLUMNS_H_
#define TENSORWIRE_IO_REST_COLUMNS_H_

#include <map>
#include <string>
#include <string_view>

#include "io/json/list_reader.h"
#include "io/rest/body.h"

namespace tensorwire::internal {

// The tensors of a body by name, as their rows arrive.
class RestColumns {
 public:
  // `role` is "input" or "output", for errors.
  RestColumns(RestForm form, std::string_view role)
      : form_(form), role_(role) {}

  // `spec` is dense or ragged, and the same for each row of a name.
  absl::Status Read(const std::string& name, const ValueSpec& spec, int64_t row,
                    const JsonToken& first, JsonCursor& cursor);
  // Fails if a name is missing from one of the rows.
  absl::Status Close(int64_t rows);

  bool Has(const std::string& name) const { return columns_.contains(name); }
  // The value must fit `spec`, unless that has no dtype.
  absl::StatusOr<Value> Take(const std::string& name, const ValueSpec& spec);

 private:
  struct Column {
    ListReader lists;
    int64_t rows = 0;
  };

  std::string Label(const std::string& name) const;

  RestForm form_;
  std::string_view role_;
  std::map<std::string, Column> columns_;
};

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_IO_REST_COLUMNS_H_
