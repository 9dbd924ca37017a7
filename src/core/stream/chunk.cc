// The wire form of a chunk; see ChunkPlacement in stream.proto.

#include "tensorwire/chunk.h"

#include "core/base/errors.h"
#include "core/codec/message_plan.h"
#include "core/codec/tensor_scan.h"

namespace tensorwire {
namespace {

using internal::BytesTag;
using internal::VarintTag;
using internal::WireField;
using internal::WireReader;

constexpr int kPlacementField = 29815;
enum PlacementField { kOffsets = 1, kFullShape = 2, kIndex = 3, kLast = 4 };

absl::StatusOr<internal::MessagePlan> PlanChunk(const Chunk& chunk,
                                                const EncodeOptions& options) {
  const ChunkPlacement& placement = chunk.placement;
  if (std::ssize(placement.offsets) != chunk.view.rank()) {
    return internal::Invalid("a chunk of ", chunk.view.spec(), " needs ",
                             chunk.view.rank(), " offsets, not ",
                             placement.offsets.size());
  }
  std::string offsets;
  for (const int64_t offset : placement.offsets) {
    internal::AppendVarint(offset, offsets);
  }
  std::string fields;
  if (!offsets.empty()) internal::AppendBytesField(kOffsets, offsets, fields);
  if (placement.full_shape) {
    internal::AppendBytesField(
        kFullShape, internal::EncodeShape(placement.full_shape->dims()),
        fields);
  }
  if (placement.index != 0) {
    internal::AppendVarintField(kIndex, placement.index, fields);
  }
  if (placement.last) internal::AppendVarintField(kLast, 1, fields);
  internal::MessagePlan plan;
  TW_RETURN_IF_ERROR(plan.AddTensor(chunk.view, options));
  plan.AddField(kPlacementField, fields);
  return plan;
}

absl::Status ReadOffsets(std::string_view packed, std::vector<int64_t>& out) {
  const char* const end = packed.data() + packed.size();
  for (const char* in = packed.data(); in != end;) {
    uint64_t offset = 0;
    in = internal::ReadVarint(in, end, offset);
    if (in == nullptr || out.size() == kMaxRank) {
      return internal::Invalid("the chunk's offsets are malformed");
    }
    out.push_back(static_cast<int64_t>(offset));
  }
  return absl::OkStatus();
}

absl::Status MergePlacement(WireReader reader, ChunkPlacement& placement) {
  internal::TensorFields shape;
  for (WireField field; reader.Next(field);) {
    if (field.tag == BytesTag(kOffsets)) {
      TW_RETURN_IF_ERROR(ReadOffsets(field.bytes, placement.offsets));
    } else if (field.tag == VarintTag(kOffsets)) {
      placement.offsets.push_back(static_cast<int64_t>(field.varint));
    } else if (field.tag == BytesTag(kFullShape)) {
      TW_RETURN_IF_ERROR(internal::ScanShape(reader.Nested(field), shape));
      TW_ASSIGN_OR_RETURN(placement.full_shape, Shape::Make(shape.dims));
    } else if (field.tag == VarintTag(kIndex)) {
      placement.index = static_cast<int64_t>(field.varint);
    } else if (field.tag == VarintTag(kLast)) {
      placement.last = field.varint != 0;
    }
  }
  return reader.status();
}

}  // namespace

absl::StatusOr<std::string> Encode(const Chunk& chunk,
                                   const EncodeOptions& options) {
  TW_ASSIGN_OR_RETURN(const auto plan, PlanChunk(chunk, options));
  return plan.ToBytes();
}

absl::StatusOr<size_t> EncodedSize(const Chunk& chunk,
                                   const EncodeOptions& options) {
  TW_ASSIGN_OR_RETURN(const auto plan, PlanChunk(chunk, options));
  return plan.CheckedSize();
}

absl::StatusOr<size_t> EncodeTo(const Chunk& chunk, std::span<char> out,
                                const EncodeOptions& options) {
  TW_ASSIGN_OR_RETURN(const auto plan, PlanChunk(chunk, options));
  return plan.WriteTo(out);
}

absl::StatusOr<Segments> EncodeSegments(const Chunk& chunk,
                                        const EncodeOptions& options) {
  TW_ASSIGN_OR_RETURN(const auto plan, PlanChunk(chunk, options));
  return plan.ToSegments();
}

absl::StatusOr<std::optional<ChunkPlacement>> PeekPlacement(
    std::string_view bytes, const DecodeOptions& options) {
  std::optional<ChunkPlacement> placement;
  WireReader reader(bytes, options.limits.max_depth);
  for (WireField field; reader.Next(field);) {
    if (field.tag != BytesTag(kPlacementField)) continue;
    if (!placement) placement.emplace();
    TW_RETURN_IF_ERROR(MergePlacement(reader.Nested(field), *placement));
  }
  TW_RETURN_IF_ERROR(reader.status());
  return placement;
}

}  // namespace tensorwire
