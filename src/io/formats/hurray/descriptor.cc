#include "io/formats/hurray/descriptor.h"

#include <algorithm>
#include <bit>

#include "core/base/errors.h"
#include "core/tensor/fill_budget.h"
#include "core/tensor/integer_type.h"
#include "io/file/binary_fields.h"

namespace tensorwire::internal::hurray {
namespace {

struct TypeTag {
  uint8_t tag;
  DType dtype;
};
constexpr auto kTypeTags = std::to_array<TypeTag>({
    {0x01, DType::kFloat16},    {0x02, DType::kBFloat16},
    {0x03, DType::kFloat32},    {0x04, DType::kFloat64},
    {0x10, DType::kInt8},       {0x11, DType::kUInt8},
    {0x12, DType::kInt16},      {0x13, DType::kUInt16},
    {0x14, DType::kInt32},      {0x15, DType::kUInt32},
    {0x16, DType::kInt64},      {0x17, DType::kUInt64},
    {0x20, DType::kBool},       {0x40, DType::kFloat8E4M3Fn},
    {0x41, DType::kFloat8E5M2}, {0x48, DType::kInt4},
    {0x49, DType::kUInt4},      {0x50, DType::kComplex64},
    {0x51, DType::kComplex128},
});

struct TagName {
  uint8_t tag;
  std::string_view name;
};
constexpr auto kOtherTypes = std::to_array<TagName>({{0x42, "float8_e8m0"},
                                                     {0x43, "float4_e2m1"},
                                                     {0x44, "float6_e2m3"},
                                                     {0x45, "float6_e3m2"},
                                                     {0x46, "float128"},
                                                     {0x4A, "int2"},
                                                     {0x4B, "uint2"}});
constexpr auto kOtherLayouts = std::to_array<TagName>({{0x04, "tiled"},
                                                       {0x05, "Morton"},
                                                       {0x06, "COO"},
                                                       {0x07, "CSR"},
                                                       {0x08, "CSC"},
                                                       {0x09, "CSF"},
                                                       {0x0A, "block-paged"},
                                                       {0x40, "Hilbert"}});

constexpr uint32_t kQuantized = 1;
constexpr uint32_t kSharded = 2;
constexpr uint32_t kHasExtensionType = 4;
constexpr uint32_t kHasStatistics = 8;
constexpr uint32_t kHasMemberRole = 16;
constexpr size_t kMaxHurrayRank = 64;
constexpr uint32_t kKnownFlags = 0x1F;
constexpr uint32_t kBufferAlignment = 64;

std::string Unsupported(std::string_view what, std::span<const TagName> names,
                        uint8_t tag) {
  const auto found = std::ranges::find(names, tag, &TagName::tag);
  return Cat(
      "the ", what, " ",
      found == names.end() ? Cat("with tag ", int{tag}) : Cat(found->name),
      " is not supported");
}

DimVector TakeDims(FieldCursor& fields, size_t rank) {
  DimVector dims(rank);
  for (int64_t& dim : dims) dim = fields.Take<int64_t>();
  return dims;
}

// Wraps around only for shapes that CountElements refuses, or that are empty.
DimVector DenseStrides(Dims dims, bool row_major) {
  DimVector strides(dims.size());
  uint64_t stride = 1;
  for (size_t i = 0; i < dims.size(); ++i) {
    const size_t axis = row_major ? dims.size() - 1 - i : i;
    strides[axis] = static_cast<int64_t>(stride);
    stride *= dims[axis];
  }
  return strides;
}

bool IsPrivateTag(uint8_t tag) { return tag >= 0xF0 && tag < 0xFF; }

absl::Status TakeComposition(FieldCursor& fields, TensorDescriptor& head) {
  head.composition = fields.Take<uint8_t>();
  const auto combine = fields.Take<uint8_t>();
  const bool reserved_is_zero = IsAllZero(fields.TakeBytes(2));
  head.member_count = fields.Take<uint32_t>();
  if (IsPrivateTag(head.composition)) return absl::OkStatus();
  const bool overlay = head.composition == kOverlay;
  if (head.composition < kPartition || head.composition > kGroup) {
    return Damaged("the composition rule ", int{head.composition},
                   " is reserved");
  }
  if (overlay ? combine != 1 && combine != 2 : combine != 0) {
    return Damaged("the combine_op ", int{combine},
                   " does not go with the composition rule");
  }
  if (head.member_count == UINT32_MAX || (overlay && head.member_count == 0)) {
    return Damaged("the member count ", head.member_count, " is not allowed");
  }
  if (!reserved_is_zero || head.byte_offset != 0) {
    return Damaged("a head's byte_offset and reserved bytes must be zero");
  }
  return absl::OkStatus();
}

// Where the buffer was in memory says nothing of a file, but must be possible.
absl::Status TakeBufferHandle(FieldCursor& fields,
                              TensorDescriptor& descriptor) {
  // How many of the memory classes each device has.
  constexpr std::array<uint8_t, 9> kMemoryClasses = {3, 4, 4, 3, 4, 1, 3, 4, 3};
  descriptor.buffer_size = fields.Take<uint64_t>();
  const auto alignment = fields.Take<uint32_t>();
  const auto device = fields.Take<uint8_t>();
  const auto sync_mode = fields.Take<uint8_t>();
  const auto memory_class = fields.Take<uint8_t>();
  const auto reserved = fields.Take<uint8_t>();
  if (fields.overran()) return Damaged("the descriptor is truncated");
  if (!std::has_single_bit(alignment) ||
      (alignment < kBufferAlignment && descriptor.buffer_size > 0)) {
    return Damaged("the buffer's alignment ", alignment,
                   " is not a power of two of at least 64");
  }
  const bool exists = IsPrivateTag(device)
                          ? memory_class == 0 || IsPrivateTag(memory_class)
                          : device < kMemoryClasses.size() &&
                                memory_class < kMemoryClasses[device];
  if (!exists || sync_mode > (device == 0 ? 0 : 2) || reserved != 0) {
    return Damaged(
        "the buffer's device, sync mode, memory class or reserved byte is not "
        "allowed");
  }
  return descriptor.byte_offset > descriptor.buffer_size
             ? Damaged("byte_offset is outside the buffer")
             : absl::OkStatus();
}

absl::Status TakeOptionalSections(FieldCursor& fields, uint32_t flags,
                                  TensorDescriptor& descriptor) {
  if ((flags & kSharded) != 0) {
    const DimVector& parent = descriptor.parent_dims.emplace(
        TakeDims(fields, descriptor.dims.size()));
    descriptor.shard_offsets = TakeDims(fields, descriptor.dims.size());
    for (size_t axis = 0; axis < parent.size() && !fields.overran(); ++axis) {
      const int64_t offset = descriptor.shard_offsets[axis];
      if (offset < 0 || offset > parent[axis] || descriptor.dims[axis] < 0 ||
          descriptor.dims[axis] > parent[axis] - offset) {
        return Damaged("the shard reaches outside its parent ",
                       ListToString(parent));
      }
    }
  }
  if ((flags & kHasStatistics) != 0) {
    const bool known =
        fields.Take<uint64_t>() < 1 << 6;  // The mask, and 4 zeros.
    fields.TakeBytes(60);
    if (!known || fields.Take<uint32_t>() != 0)
      return Damaged("the statistics have reserved bits set");
  }
  if ((flags & kHasExtensionType) != 0) fields.TakeBytes(20);
  if ((flags & kHasMemberRole) != 0 &&
      (fields.Take<uint8_t>() > 1 || !IsAllZero(fields.TakeBytes(15)))) {
    return Damaged("the member's role is reserved");
  }
  return fields.overran() ? Damaged("the descriptor is truncated")
                          : absl::OkStatus();
}

absl::StatusOr<Tensor> Unpack(std::string_view packed, DType dtype) {
  const int bits = PackedBits(dtype);
  const IntegerType type = IntegerType::Of(dtype);
  TW_ASSIGN_OR_RETURN(
      Buffer elements,
      Buffer::Uninitialized(dtype, {std::ssize(packed) * 8 / bits}));
  for (int64_t i = 0; i < elements.view().num_elements(); ++i) {
    elements.view().data()[i] = static_cast<std::byte>(type.Widen(
        static_cast<uint8_t>(packed[i * bits / 8]) >> (i * bits % 8)));
  }
  return std::move(elements).Freeze();
}

}  // namespace

int PackedBits(DType dtype) {
  return GetDTypeInfo(dtype).size == 1 ? IntegerType::Of(dtype).bits
                                       : 8 * GetDTypeInfo(dtype).size;
}

int64_t PackedSize(DType dtype, int64_t count) {
  const int bits = PackedBits(dtype);
  return bits < 8 ? (count + 8 / bits - 1) / (8 / bits) : count * (bits / 8);
}

absl::StatusOr<TensorDescriptor> ParseDescriptor(std::string_view bytes) {
  FieldCursor fields(bytes);
  if (fields.TakeBytes(kMagic.size()) != kMagic) {
    return Damaged("the descriptor's magic number is wrong");
  }
  if (const int major = fields.Take<uint8_t>(); major != 1) {
    return absl::UnimplementedError(
        Cat("Hurray descriptor version ", major, " is not supported"));
  }
  fields.Take<uint8_t>();  // Minor versions only add what can be skipped.
  const auto length = fields.Take<uint32_t>();
  const auto flags = fields.Take<uint32_t>();
  const auto type_tag = fields.Take<uint8_t>();
  TensorDescriptor descriptor;
  descriptor.layout = fields.Take<uint8_t>();
  const auto rank = fields.Take<uint32_t>();
  if (length != bytes.size() || (flags & ~kKnownFlags) != 0 ||
      rank > kMaxHurrayRank) {
    return Damaged(
        "the descriptor has a wrong length, reserved flags, or too many dims");
  }
  if (fields.overran()) return Damaged("the descriptor is truncated");
  const auto is_invalid = [](uint8_t tag) { return tag == 0 || tag == 0xFF; };
  if (is_invalid(type_tag) || is_invalid(descriptor.layout) ||
      IsPrivateTag(type_tag) != ((flags & kHasExtensionType) != 0)) {
    return Damaged("the type tag or the layout tag is invalid");
  }
  if (rank == 0 && descriptor.layout != kRowMajor &&
      descriptor.layout != kHead) {
    return Damaged("a scalar must be row-major");
  }
  descriptor.has_member_role = (flags & kHasMemberRole) != 0;
  descriptor.dims = TakeDims(fields, rank);
  descriptor.byte_offset = fields.Take<uint64_t>();
  const auto refuse = [&](const std::string& reason) {
    if (descriptor.unsupported.empty()) descriptor.unsupported = reason;
    return descriptor;
  };
  if (descriptor.layout == kHead) {
    TW_RETURN_IF_ERROR(TakeComposition(fields, descriptor));
  } else if (descriptor.layout == kStrided) {
    descriptor.strides = TakeDims(fields, rank);
  } else if (descriptor.layout == kRowMajor ||
             descriptor.layout == kColumnMajor) {
    descriptor.strides =
        DenseStrides(descriptor.dims, descriptor.layout == kRowMajor);
  } else {
    return refuse(Unsupported("layout", kOtherLayouts, descriptor.layout));
  }
  if ((flags & kQuantized) != 0) return refuse("quantization is not supported");
  if (fields.Take<uint8_t>() != (descriptor.layout == kHead ? 0 : 1)) {
    return Damaged("the descriptor has the wrong number of buffers");
  }
  if (descriptor.layout != kHead) {
    TW_RETURN_IF_ERROR(TakeBufferHandle(fields, descriptor));
  }
  TW_RETURN_IF_ERROR(TakeOptionalSections(fields, flags, descriptor));
  const auto* const type =
      std::ranges::find(kTypeTags, type_tag, &TypeTag::tag);
  if (descriptor.composition == kGroup &&
      (type != kTypeTags.end() ||
       std::ranges::count(kOtherTypes, type_tag, &TagName::tag) > 0)) {
    return descriptor;  // Its type is advisory.
  }
  if (type == kTypeTags.end()) {
    return refuse(Unsupported("element type", kOtherTypes, type_tag));
  }
  if (descriptor.layout == kHead && descriptor.composition != kPartition) {
    return refuse(Unsupported("composition",
                              std::array{TagName{kOverlay, "overlay"}},
                              descriptor.composition));
  }
  descriptor.dtype = type->dtype;
  if (std::ranges::count(descriptor.dims, kUnknownDim) > 0) {
    return refuse("a dynamic dim is not supported");
  }
  TW_RETURN_IF_ERROR(CountBytes(descriptor.dtype, descriptor.dims).status());
  return descriptor;
}

absl::StatusOr<std::string> PrintDescriptor(
    DType dtype, Dims dims, std::optional<uint32_t> member_count) {
  const auto* const type = std::ranges::find(kTypeTags, dtype, &TypeTag::dtype);
  if (type == kTypeTags.end()) {
    return Invalid("Hurray cannot hold ", dtype, "; use .twa");
  }
  if (dims.size() > kMaxHurrayRank) {
    return Invalid("Hurray has at most ", kMaxHurrayRank, " dims");
  }
  std::string rest;
  AppendNumber(uint32_t{0}, rest);  // No flags.
  AppendNumber(type->tag, rest);
  AppendNumber(member_count ? kHead : kRowMajor, rest);
  AppendNumber(static_cast<uint32_t>(dims.size()), rest);
  for (const int64_t dim : dims) AppendNumber(dim, rest);
  AppendNumber(uint64_t{0}, rest);  // No byte offset.
  if (member_count) {
    AppendNumber(uint32_t{kGroup}, rest);
    AppendNumber(*member_count, rest);
    AppendNumber(uint8_t{0}, rest);
  } else {
    TW_ASSIGN_OR_RETURN(const int64_t count, CountElements(dims));
    AppendNumber(uint8_t{1}, rest);
    AppendNumber(PackedSize(dtype, count), rest);
    AppendNumber(kBufferAlignment, rest);
    AppendNumber(uint32_t{0}, rest);  // On the CPU.
  }
  std::string start = Cat(kMagic, std::string_view("\1\0", 2));
  AppendNumber(static_cast<uint32_t>(start.size() + 4 + rest.size()), start);
  return start + rest;
}

absl::StatusOr<Tensor> ReadDense(const TensorDescriptor& descriptor,
                                 const SharedBytes& buffer,
                                 FillBudget& budget) {
  auto offset = static_cast<int64_t>(descriptor.byte_offset);
  SharedBytes memory = buffer;
  if (const int bits = PackedBits(descriptor.dtype); bits < 8) {
    TW_ASSIGN_OR_RETURN(const Tensor unpacked,
                        Unpack(buffer.bytes, descriptor.dtype));
    memory = {AsText(unpacked.view().data(), unpacked.view().size_bytes()),
              unpacked.owner()};
    offset *= 8 / bits;
  }
  DimVector strides = descriptor.strides;
  for (int64_t& stride : strides) {
    // The bounds check refuses this value, if any element uses it.
    if (__builtin_mul_overflow(stride, GetDTypeInfo(descriptor.dtype).size,
                               &stride)) {
      stride = INT64_MAX;
    }
  }
  TW_ASSIGN_OR_RETURN(
      TensorView view,
      TensorView::FromBytes(AsBytes(memory.bytes), descriptor.dtype,
                            descriptor.dims, strides, offset));
  // Strides of zero can spread a few bytes over any size.
  TW_RETURN_IF_ERROR(budget.TakeTensor(descriptor.dtype, descriptor.dims,
                                       std::ssize(memory.bytes)));
  return Tensor(std::move(view), memory.owner);
}

}  // namespace tensorwire::internal::hurray
