#ifndef TENSORWIRE_IO_FORMATS_HURRAY_DESCRIPTOR_H_
#define TENSORWIRE_IO_FORMATS_HURRAY_DESCRIPTOR_H_

// Hurray's tensor descriptor, version 1.0 of specification 0.1.0-draft.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "core/tensor/fill_budget.h"
#include "core/tensor/layout.h"
#include "tensorwire/document.h"

namespace tensorwire::internal::hurray {

inline constexpr std::string_view kFileMagic = "HRRYFILE";
inline constexpr std::string_view kMagic = "HRRY";
inline constexpr uint32_t kHasMetadata = 1;
inline constexpr uint32_t kHasSortedIndex = 2;
inline constexpr uint32_t kHasIndexCrc = 4;
inline constexpr int64_t kFileHeaderSize = 64;
inline constexpr int64_t kTrailerSize = 40;
// Followed by a head's name, the key of its serialized TypeSpecProto.
inline constexpr std::string_view kTypeSpecKey = "tensorwire.type_spec/";

enum ValueTag : uint8_t {
  kText = 1,
  kInt64,
  kUInt64,
  kFloat64,
  kBool,
  kBytes,
  kArray
};
enum Layout : uint8_t {
  kRowMajor = 1,
  kColumnMajor = 2,
  kStrided = 3,
  kHead = 11
};
enum Composition : uint8_t { kPartition = 1, kOverlay = 2, kGroup = 3 };

struct TensorDescriptor {
  DType dtype = DType::kInvalid;
  uint8_t layout = 0;
  DimVector dims;
  uint64_t byte_offset = 0;
  DimVector strides;  // In elements, for every dense layout.
  uint64_t buffer_size = 0;
  uint8_t composition = 0;
  uint32_t member_count = 0;
  bool has_member_role = false;  // Only the members of an overlay have one.
  std::optional<DimVector> parent_dims;  // Set for a shard.
  DimVector shard_offsets;
  // Why we cannot read a tensor that is valid Hurray; empty if we can.
  std::string unsupported;
};

absl::StatusOr<TensorDescriptor> ParseDescriptor(std::string_view bytes);

// A row-major tensor, or with `member_count` the head of a group.
absl::StatusOr<std::string> PrintDescriptor(
    DType dtype, Dims dims, std::optional<uint32_t> member_count);

// Hurray packs bools and 4-bit integers, least significant bit first.
int PackedBits(DType dtype);
int64_t PackedSize(DType dtype, int64_t count);

// Aliases `buffer`, unless the elements are packed.
absl::StatusOr<Tensor> ReadDense(const TensorDescriptor& descriptor,
                                 const SharedBytes& buffer, FillBudget& budget);

// Keys under kTypeSpecKey go to `type_specs`, which views `section`.
absl::Status ReadKeyValues(
    std::string_view section, Metadata& metadata,
    std::map<std::string_view, std::string_view>& type_specs);

absl::Status WriteFile(const Values& values, Sink& sink,
                       const WriteOptions& options);

}  // namespace tensorwire::internal::hurray

#endif  // TENSORWIRE_IO_FORMATS_HURRAY_DESCRIPTOR_H_
