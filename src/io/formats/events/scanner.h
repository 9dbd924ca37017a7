#ifndef TENSORWIRE_IO_FORMATS_EVENTS_SCANNER_H_
#define TENSORWIRE_IO_FORMATS_EVENTS_SCANNER_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "core/tensor/fill_budget.h"
#include "core/wire/wire_format.h"
#include "tensorwire/wire.h"

namespace tensorwire::internal {

inline constexpr std::string_view kHistogramPlugin = "histograms";
inline constexpr std::string_view kScalarPlugin = "scalars";

// Event.session_log, which our schema leaves out.
inline constexpr int kSessionLogField = 7;

inline bool HoldsReals(DType dtype) {
  const DTypeKind kind = GetDTypeInfo(dtype).kind;
  return kind != DTypeKind::kBytes && kind != DTypeKind::kComplex;
}

// Finds the values in one Event after another, with no generated message
// between. A histogram of TensorFlow 1 becomes float64[buckets, 3], with each
// bucket's edges and count as in TensorFlow 2. An image or a sound is a string.
class SummaryScanner {
 public:
  struct Tag {
    std::string name;
    absl::Status fault = {};  // Of its first value that could not be read.
    std::string plugin = {};  // The first that its metadata names.
    // Those of its latest value.
    DType dtype = DType::kInvalid;
    Shape shape = {};
    bool is_number = false;  // One real number, which makes it a scalar.
    // Its latest Summary.Value, if that has the elements as they are, and
    // where. The next one mostly differs only in those, and then needs no
    // decoding.
    std::string model = {};
    size_t elements_offset = 0;
    size_t elements_size = 0;
    size_t next = 0;  // The tag that followed it.
  };
  // What an Event has beside its values.
  struct Event {
    int64_t step = 0;
    double wall_time = 0;
    bool starts_session = false;
    // A SessionStartInfo of the hparams plugin. It borrows from the record.
    std::optional<std::string_view> hparams = {};
  };
  // `elements` are row-major, and valid during the call. `whole` is their
  // Summary.Value.
  using Visitor = absl::FunctionRef<void(size_t id, std::string_view elements,
                                         std::string_view whole)>;

  explicit SummaryScanner(const DecodeOptions& options)
      : options_(options), budget_(options.limits) {}

  absl::Status Scan(std::string_view event, Visitor visit);
  // For one Summary.Value that Scan has visited before.
  absl::Status ScanValue(std::string_view value, Visitor visit) {
    return ScanValue(WireReader(value, options_.limits.max_depth), value,
                     visit);
  }

  // The one that is being scanned, or was last.
  const Event& event() const { return event_; }
  // By id, in the order in which they first appear.
  const std::vector<Tag>& tags() const { return tags_; }

 private:
  bool VisitIfAlike(size_t id, std::string_view value, Visitor visit);
  absl::Status ScanValue(WireReader reader, std::string_view whole,
                         Visitor visit);
  absl::StatusOr<size_t> IdOf(std::string_view name);
  absl::StatusOr<Tensor> DecodeValue(const WireField& value);

  DecodeOptions options_;
  FillBudget budget_;
  Event event_;
  std::vector<Tag> tags_;
  absl::flat_hash_map<std::string, size_t> ids_;
  size_t last_id_ = 0;
  uint64_t tag_bytes_ = 0;
};

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_IO_FORMATS_EVENTS_SCANNER_H_
