#include "core/codec/message_plan.h"

#include <algorithm>
#include <array>
#include <utility>

#include "core/base/errors.h"
#include "core/base/memory.h"
#include "core/codec/tensor_scan.h"
#include "core/tensor/overlap.h"

namespace tensorwire::internal {

void MessagePlan::AddBytes(std::string_view bytes) {
  framing_.resize(framing_.size() + bytes.size());
  std::ranges::copy(bytes, framing_.end() - bytes.size());
}

void MessagePlan::AddHeader(int number, int64_t size) {
  std::array<char, 2 * kMaxVarintBytes> header;
  AddBytes({header.data(), WriteBytesHeader(number, size, header.data())});
}

absl::Status MessagePlan::AddTensor(const TensorView& view,
                                    const EncodeOptions& options,
                                    const Owner* owner) {
  TensorEncoder encoder(view);
  TW_RETURN_IF_ERROR(encoder.Plan(options, size()));
  Add(encoder, owner);
  return absl::OkStatus();
}

void MessagePlan::Add(const TensorEncoder& encoder, const Owner* owner) {
  parts_.push_back({framing_.size(), encoder, owner});
  tensor_bytes_ += encoder.size();
}

template <typename OnFraming, typename OnTensor>
absl::Status MessagePlan::Walk(OnFraming on_framing, OnTensor on_tensor) const {
  const std::string_view framing(framing_.data(), framing_.size());
  size_t done = 0;
  for (const Part& part : parts_) {
    on_framing(framing.substr(done, part.framing_end - done));
    TW_RETURN_IF_ERROR(on_tensor(part));
    done = part.framing_end;
  }
  on_framing(framing.substr(done));
  return absl::OkStatus();
}

absl::StatusOr<size_t> MessagePlan::CheckedSize() const {
  TW_RETURN_IF_ERROR(CheckMessageSize(size(), {}));
  return size();
}

absl::StatusOr<size_t> MessagePlan::WriteTo(std::span<char> out) const {
  TW_ASSIGN_OR_RETURN(const size_t total, CheckedSize());
  TW_RETURN_IF_ERROR(CheckRoom(size(), out));
  for (const Part& part : parts_) {
    if (MayOverlap(part.encoder.view(), {out.data(), total})) {
      return Invalid("the buffer overlaps a tensor");
    }
  }
  char* at = out.data();
  TW_RETURN_IF_ERROR(Walk(
      [&](std::string_view bytes) { at += bytes.copy(at, bytes.size()); },
      [&](const Part& part) {
        return part.encoder.Write(std::exchange(at, at + part.encoder.size()));
      }));
  return total;
}

absl::StatusOr<std::string> MessagePlan::ToBytes() const {
  TW_ASSIGN_OR_RETURN(const size_t total, CheckedSize());
  std::string out;
  TW_RETURN_IF_ERROR(Reserve(out, total));
  TW_RETURN_IF_ERROR(
      Walk([&](std::string_view bytes) { out += bytes; },
           [&](const Part& part) { return part.encoder.AppendTo(out); }));
  return out;
}

absl::StatusOr<Segments> MessagePlan::ToSegments() const {
  TW_RETURN_IF_ERROR(CheckedSize().status());
  int64_t written = size();
  for (const Part& part : parts_) {
    if (part.encoder.borrowed_payload() != nullptr) {
      written -= part.encoder.payload_size();
    }
  }
  TW_ASSIGN_OR_RETURN(const std::shared_ptr<char> memory, Allocate(written));
  Segments segments;
  segments.reserve(2 * parts_.size() + 1);
  char* start = memory.get();
  char* at = start;
  const auto close_segment = [&] {
    if (at != start) segments.push_back({AsText(start, at - start), memory});
    start = at;
  };
  const auto add_tensor = [&](const Part& part) {
    const std::byte* const payload = part.encoder.borrowed_payload();
    if (payload == nullptr) {
      return part.encoder.Write(std::exchange(at, at + part.encoder.size()));
    }
    at = part.encoder.WriteHeader(at);
    close_segment();
    segments.push_back({AsText(payload, part.encoder.payload_size()),
                        part.owner != nullptr ? *part.owner : nullptr});
    return absl::OkStatus();
  };
  TW_RETURN_IF_ERROR(
      Walk([&](std::string_view bytes) { at += bytes.copy(at, bytes.size()); },
           add_tensor));
  close_segment();
  return segments;
}

}  // namespace tensorwire::internal
