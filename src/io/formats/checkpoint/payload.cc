// Numbers are stored as they are. Strings are their varint lengths, a checksum
// of those, and then their characters. A variant is its varint length, its
// message, and the checksum so far. Checksums take lengths in a fixed width.

#include "io/formats/checkpoint/payload.h"

#include "core/base/errors.h"
#include "core/tensor/string_elements.h"
#include "core/wire/wire_format.h"
#include "io/file/binary_fields.h"

namespace tensorwire::internal {
namespace {

class StoredCrc {
 public:
  explicit StoredCrc(bool big_endian = false) : big_endian_(big_endian) {}

  void Add(std::string_view bytes) { crc_ = Crc32c(bytes, crc_); }
  void AddLength(uint64_t length, DType dtype) {
    Add(dtype == DType::kString && length <= UINT32_MAX
            ? BytesOfNumber(static_cast<uint32_t>(length))
            : BytesOfNumber(length));
  }
  // The bytes of a checksum in the midst of the data, which it then covers.
  std::string Interim() {
    std::string bytes = BytesOfNumber(masked());
    Add(bytes);
    return bytes;
  }
  uint32_t& unmasked() { return crc_; }
  uint32_t masked() const { return MaskCrc(crc_); }

 private:
  template <typename T>
  std::string BytesOfNumber(T number) const {
    std::string bytes(AsText(&number, sizeof(number)));
    if (big_endian_) std::ranges::reverse(bytes);
    return bytes;
  }

  bool big_endian_;
  uint32_t crc_ = 0;
};

absl::Status WrongStoredCrc() { return Damaged("the checksum is wrong"); }

// Past the end it gives a length that nothing has.
uint64_t TakeStoredLength(FieldCursor& cursor) {
  const std::string_view rest = cursor.rest();
  uint64_t length = UINT64_MAX;
  const char* const end =
      ReadVarint(rest.data(), rest.data() + rest.size(), length);
  cursor.TakeBytes(end != nullptr ? end - rest.data() : length);
  return length;
}

absl::StatusOr<Tensor> ReadStoredStrings(const StoredTensor& stored,
                                         StoredCrc& crc) {
  const std::string_view bytes = stored.bytes.bytes;
  if (stored.shape.num_elements() > std::ssize(bytes))
    return Damaged(bytes.size(), " bytes are too few for ", stored.shape);
  TW_ASSIGN_OR_RETURN(Buffer buffer,
                      Buffer::Uninitialized(stored.dtype, stored.shape));
  FieldCursor lengths(bytes);
  FieldCursor data(bytes);
  if (stored.dtype == DType::kString && !bytes.empty()) {
    for (int64_t i = 0; i < stored.shape.num_elements(); ++i)
      crc.AddLength(TakeStoredLength(data), stored.dtype);
    if (data.TakeBytes(4) != crc.Interim()) return WrongStoredCrc();
    crc.Add(data.rest());
  }
  for (std::string_view& element : StringsOf(buffer)) {
    element = data.TakeBytes(
        TakeStoredLength(stored.dtype == DType::kString ? lengths : data));
    if (stored.dtype == DType::kString) continue;
    crc.AddLength(element.size(), stored.dtype);
    crc.Add(element);
    if (data.TakeBytes(4) != crc.Interim()) return WrongStoredCrc();
  }
  if (data.overran() || !data.rest().empty())
    return Damaged("the lengths of the elements do not add up");
  return ViewsInto(std::move(buffer), stored.bytes.owner);
}

absl::StatusOr<Tensor> ReadStoredNumbers(const StoredTensor& stored,
                                         StoredCrc& crc) {
  TW_ASSIGN_OR_RETURN(const int64_t size,
                      CountBytes(stored.dtype, stored.shape));
  if (size != std::ssize(stored.bytes.bytes)) {
    return Damaged(TensorSpec{stored.dtype, stored.shape}, " needs ", size,
                   " bytes, but has ", stored.bytes.bytes.size());
  }
  crc.unmasked() = stored.crc_of_bytes;
  return stored.big_endian
             ? ReadSwapped(stored.bytes.bytes, stored.dtype, stored.shape)
             : AliasTensor(stored.bytes, stored.dtype, stored.shape);
}

absl::Status CheckStorable(DType dtype) {
  if (dtype != DType::kResource) return absl::OkStatus();
  return absl::UnimplementedError("a checkpoint cannot hold a resource");
}

}  // namespace

absl::StatusOr<Tensor> ReadStoredTensor(const StoredTensor& stored) {
  TW_RETURN_IF_ERROR(CheckStorable(stored.dtype));
  StoredCrc crc(stored.big_endian);
  TW_ASSIGN_OR_RETURN(Tensor tensor, HoldsViews(stored.dtype)
                                         ? ReadStoredStrings(stored, crc)
                                         : ReadStoredNumbers(stored, crc));
  if (crc.masked() != stored.masked_crc) return WrongStoredCrc();
  return tensor;
}

absl::StatusOr<uint32_t> WriteStoredTensor(const TensorView& view,
                                           PayloadWriter& out) {
  TW_RETURN_IF_ERROR(CheckStorable(view.dtype()));
  StoredCrc crc;
  absl::Status status;
  const auto for_each = [&](auto... steps) {
    ForEachAddress(view, [&](const std::byte* element) {
      (status.Update(steps(Load<std::string_view>(element))), ...);
      return status.ok();
    });
  };
  const auto put_length = [&](std::string_view element) {
    crc.AddLength(element.size(), view.dtype());
    std::string length;
    AppendVarint(element.size(), length);
    return out.Write(length);
  };
  const auto put_bytes = [&](std::string_view element) {
    return out.Write(element, crc.unmasked());
  };
  const auto put_crc = [&](std::string_view) {
    return out.Write(crc.Interim());
  };
  if (view.dtype() == DType::kString) {
    for_each(put_length);
    status.Update(put_crc({}));
    for_each(put_bytes);
  } else if (view.dtype() == DType::kVariant) {
    for_each(put_length, put_bytes, put_crc);
  } else {
    status = out.WriteElements(view, crc.unmasked());
  }
  TW_RETURN_IF_ERROR(status);
  return crc.masked();
}

}  // namespace tensorwire::internal
