#ifndef TENSORWIRE_IO_REST_BODY_H_
#define TENSORWIRE_IO_REST_BODY_H_

// The layout of a REST body, whatever its values are.

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "io/json/cursor.h"
#include "tensorwire/rest.h"

namespace tensorwire::internal {

// Walks one body, as often as need be.
class RestBody {
 public:
  // A visitor takes one value from the cursor.
  using MemberVisitor = absl::FunctionRef<absl::Status(const std::string& key)>;
  // The value starts with `first`. A lone tensor has no name.
  using TensorVisitor =
      absl::FunctionRef<absl::Status(std::optional<std::string_view> name,
                                     int64_t row, const JsonToken& first)>;

  // Borrows `json`.
  RestBody(std::string_view json, const Limits& limits)
      : json_(json), limits_(limits), cursor_(limits) {}

  JsonCursor& cursor() { return cursor_; }

  // Of the outermost object. It takes "signature_name" itself.
  absl::Status ForEachMember(MemberVisitor visit);
  // For the value of a member, in that form. Returns the number of rows, which
  // is 1 for columns.
  absl::StatusOr<int64_t> ForEachTensor(RestForm form, TensorVisitor visit);

  // Skips all the members, and returns their keys.
  absl::StatusOr<std::set<std::string>> Survey();

  // The last that a walk has met.
  const std::string& signature_name() const { return signature_name_; }

 private:
  absl::Status VisitItem(int64_t row, TensorVisitor visit);

  std::string_view json_;
  std::string converted_;
  Limits limits_;
  JsonCursor cursor_;
  std::string signature_name_;
};

// Names a REST body of the Open Inference Protocol, by its start. Otherwise OK.
absl::Status RefuseOipRestBody(std::string_view bytes);

// Without a signature: each tensor is bool, int64, uint64, float64 or string,
// or ragged. It also reads the body of a Predict request. A lone tensor is
// called "".
absl::StatusOr<NamedValues> ReadUntypedRest(std::string_view json,
                                            const Limits& limits);

// As ToRestJson, for values that may be ragged.
absl::StatusOr<std::string> RestReplyOf(const NamedValues& outputs,
                                        RestForm form, const Limits& limits);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_IO_REST_BODY_H_
