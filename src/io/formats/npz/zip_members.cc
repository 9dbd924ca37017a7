#include "io/formats/npz/zip_members.h"

#include <algorithm>

#include "core/base/errors.h"
#include "io/file/binary_fields.h"

namespace tensorwire::internal {
namespace {

FieldCursor CursorAt(std::string_view file, uint64_t offset) {
  FieldCursor cursor(file);
  cursor.TakeBytes(offset);
  return cursor;
}

absl::StatusOr<std::string_view> LocateDirectory(std::string_view file) {
  constexpr size_t kEndSize = 22;
  constexpr size_t kLocatorSize = 20;
  const size_t end = file.size() < kEndSize
                         ? std::string_view::npos
                         : file.rfind("PK\5\6", file.size() - kEndSize);
  if (end == std::string_view::npos) {
    return Damaged("not a whole .npz file: ",
                   file.empty() ? "it is empty" : "it has no directory");
  }
  uint64_t size = Load<uint32_t>(&file[end + 12]);
  uint64_t offset = Load<uint32_t>(&file[end + 16]);
  if (end >= kLocatorSize &&
      file.substr(end - kLocatorSize).starts_with("PK\6\7")) {
    FieldCursor zip64 = CursorAt(file, Load<uint64_t>(&file[end - 12]));
    zip64.TakeBytes(40);
    size = zip64.Take<uint64_t>();
    offset = zip64.Take<uint64_t>();
  }
  FieldCursor directory = CursorAt(file, offset);
  const std::string_view bytes = directory.TakeBytes(size);
  if (directory.overran())
    return Damaged("not a whole .npz file: its directory is outside it");
  return bytes;
}

// Numbers that do not fit 32 bits follow in the extra field numbered 1.
void Widen(FieldCursor extra, std::initializer_list<uint64_t*> numbers) {
  while (!extra.rest().empty() && !extra.overran()) {
    const auto id = extra.Take<uint16_t>();
    FieldCursor wide(extra.TakeBytes(extra.Take<uint16_t>()));
    for (uint64_t* number : numbers) {
      if (id == 1 && *number == UINT32_MAX) *number = wide.Take<uint64_t>();
    }
  }
}

absl::StatusOr<std::string_view> TakeMember(FieldCursor& directory,
                                            std::string_view file) {
  directory.TakeBytes(20);
  uint64_t stored_size = directory.Take<uint32_t>();
  uint64_t size = directory.Take<uint32_t>();
  const auto name_size = directory.Take<uint16_t>();
  const auto extra_size = directory.Take<uint16_t>();
  const auto comment_size = directory.Take<uint16_t>();
  directory.TakeBytes(8);
  uint64_t offset = directory.Take<uint32_t>();
  const std::string_view name = directory.TakeBytes(name_size);
  Widen(FieldCursor(directory.TakeBytes(extra_size)),
        {&size, &stored_size, &offset});
  directory.TakeBytes(comment_size);

  FieldCursor member = CursorAt(file, offset);
  const bool has_magic = member.TakeBytes(26).starts_with("PK\3\4");
  const auto own_name_size = member.Take<uint16_t>();
  const auto own_extra_size = member.Take<uint16_t>();
  const std::string_view own_name = member.TakeBytes(own_name_size);
  member.TakeBytes(own_extra_size);
  const std::string_view stored = member.TakeBytes(stored_size);
  if (directory.overran() || member.overran() || !has_magic) {
    return Damaged("the member ", Quote(name),
                   " is not where the directory says");
  }
  if (own_name != name) {
    return Damaged("the member ", Quote(name), " has the name ",
                   Quote(own_name), " in its own header");
  }
  return stored;
}

}  // namespace

absl::StatusOr<std::vector<std::string_view>> LocateZipMembers(
    std::string_view file, const Limits& limits) {
  TW_ASSIGN_OR_RETURN(const std::string_view bytes, LocateDirectory(file));
  TW_RETURN_IF_ERROR(CheckIndexSize(bytes.size(), limits));
  std::vector<std::string_view> members;
  size_t total = 0;
  for (FieldCursor directory(bytes); directory.rest().starts_with("PK\1\2");) {
    TW_ASSIGN_OR_RETURN(members.emplace_back(), TakeMember(directory, file));
    total += members.back().size();
    if (total > file.size()) return Damaged("its members overlap");
  }
  return members;
}

}  // namespace tensorwire::internal
