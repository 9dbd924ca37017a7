#ifndef TENSORWIRE_IO_FORMATS_EVENTS_SCANNER_H_
#define TENSORWIRE_IO_FORMATS_EVENTS_SCANNER_H_

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "core/tensor/fill_budget.h"
#include "core/wire/wire_format.h"
#include "tensorwire/wire.h"

namespace tensorwire::internal {

// Finds the values in one Event after another, with no generated message
// between. A histogram of TensorFlow 1 becomes float64[buckets, 3], with each
// bucket's edges and count as in TensorFlow 2. An image or a sound is a string.
class SummaryScanner {
 public:
  struct Tag {
    std::string name;
    absl::Status fault = {};  // Of its first value that could not be read.
    // Those of its latest value.
    DType dtype = DType::kInvalid;
    Shape shape = {};
    // The bytes before the elements of its latest TensorProto, if those end it.
    // The next one mostly has the same, and then needs no decoding.
    std::string proto_head = {};
    size_t proto_size = 0;
  };
  // `elements` are row-major, and valid during the call.
  using Visitor = absl::FunctionRef<void(size_t id, int64_t step,
                                         std::string_view elements)>;

  explicit SummaryScanner(const DecodeOptions& options)
      : options_(options), budget_(options.limits) {}

  absl::Status Scan(std::string_view event, Visitor visit);

  // By id, in the order in which they first appear.
  const std::deque<Tag>& tags() const { return tags_; }

 private:
  absl::Status ScanValue(WireReader reader, int64_t step, Visitor visit);
  absl::StatusOr<size_t> IdOf(std::string_view name);
  absl::StatusOr<Tensor> DecodeValue(const WireField& value);

  DecodeOptions options_;
  FillBudget budget_;
  std::deque<Tag> tags_;
  absl::flat_hash_map<std::string_view, size_t> ids_;
  uint64_t tag_bytes_ = 0;
};

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_IO_FORMATS_EVENTS_SCANNER_H_
