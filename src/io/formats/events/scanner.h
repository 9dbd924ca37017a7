#ifndef TENSORWIRE_IO_FORMATS_EVENTS_SCANNER_H_
#define TENSORWIRE_IO_FORMATS_EVENTS_SCANNER_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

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
    // Its latest Summary.Value, if that has the elements as they are, and
    // where. The next one mostly differs only in those, and then needs no
    // decoding.
    std::string model = {};
    size_t elements_offset = 0;
    size_t elements_size = 0;
    size_t next = 0;  // The tag that followed it.
  };
  // `elements` are row-major, and valid during the call.
  using Visitor = absl::FunctionRef<void(size_t id, int64_t step,
                                         std::string_view elements)>;

  explicit SummaryScanner(const DecodeOptions& options)
      : options_(options), budget_(options.limits) {}

  absl::Status Scan(std::string_view event, Visitor visit);

  // By id, in the order in which they first appear.
  const std::vector<Tag>& tags() const { return tags_; }

 private:
  bool VisitIfAlike(size_t id, std::string_view value, int64_t step,
                    Visitor visit);
  absl::Status ScanValue(WireReader reader, std::string_view whole,
                         int64_t step, Visitor visit);
  absl::StatusOr<size_t> IdOf(std::string_view name);
  absl::StatusOr<Tensor> DecodeValue(const WireField& value);

  DecodeOptions options_;
  FillBudget budget_;
  std::vector<Tag> tags_;
  absl::flat_hash_map<std::string, size_t> ids_;
  size_t last_id_ = 0;
  uint64_t tag_bytes_ = 0;
};

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_IO_FORMATS_EVENTS_SCANNER_H_
