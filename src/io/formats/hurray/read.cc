// Reads Hurray files, container version 1.

#include <algorithm>
#include <bit>
#include <set>

#include "core/base/errors.h"
#include "core/base/unicode.h"
#include "core/stream/coverage.h"
#include "io/document/format.h"
#include "io/file/binary_fields.h"
#include "io/formats/hurray/descriptor.h"
#include "tensorwire/copy.h"
#include "tensorwire/proto.h"

namespace tensorwire::internal {
namespace hurray {
namespace {

constexpr int kMaxCompositeDepth = 8;

// A tensor or a head, with its members.
struct Node {
  std::string name;
  uint64_t position = 0;
  TensorDescriptor descriptor;
  uint64_t buffer_offset = 0;
  RandomAccessFile buffer;
  std::string type_spec;
  std::vector<std::shared_ptr<const Node>> members;
};

std::optional<RandomAccessFile> Section(const RandomAccessFile& file,
                                        uint64_t offset, uint64_t size) {
  if (!file.Contains(offset, size)) return std::nullopt;
  return file.Slice(offset, size);
}

// The entries in the order of their descriptors, which is what binds members.
absl::StatusOr<std::vector<Node>> ReadIndex(std::string_view index,
                                            const RandomAccessFile& file,
                                            bool sorted) {
  std::vector<Node> nodes;
  std::set<std::string_view> names;
  int64_t described_size = 0;
  FieldCursor fields(index);
  for (auto left = fields.Take<uint64_t>(); left > 0; --left) {
    const std::string_view name = fields.TakeBytes(fields.Take<uint16_t>());
    const auto position = fields.Take<uint64_t>();
    const auto described = Section(file, position, fields.Take<uint32_t>());
    const auto data_offset = fields.Take<uint64_t>();
    const auto data = Section(file, data_offset, fields.Take<uint64_t>());
    const auto flags = fields.Take<uint32_t>();
    if (fields.overran()) {
      return Damaged("the index has fewer entries than it claims");
    }
    if (!described || !data || flags != 0 || name.empty() || !IsUtf8(name) ||
        !names.insert(name).second) {
      return Damaged(EntryLabel(name),
                     " is out of bounds, repeated or malformed");
    }
    // Entries that share one long descriptor would have it read for each.
    described_size += described->size();
    if (described_size > file.size()) {
      return Damaged(EntryLabel(name), " overlaps another descriptor");
    }
    TW_ASSIGN_OR_RETURN(const SharedBytes description, described->Read());
    TW_ASSIGN_OR_RETURN(
        TensorDescriptor descriptor,
        Annotate(ParseDescriptor(description.bytes), EntryLabel(name)));
    if (!data->Contains(0, descriptor.buffer_size)) {
      return Damaged(EntryLabel(name),
                     " has less data than its descriptor says");
    }
    const RandomAccessFile buffer = data->Slice(0, descriptor.buffer_size);
    nodes.push_back({std::string(name),
                     position,
                     std::move(descriptor),
                     data_offset,
                     buffer,
                     {},
                     {}});
  }
  if (sorted && !std::ranges::is_sorted(nodes, {}, &Node::name)) {
    return Damaged("the index is not sorted, though its flag says so");
  }
  std::ranges::sort(nodes, {}, &Node::position);
  uint64_t data_end = 0;
  for (const Node& node : nodes) {
    if (node.buffer.size() == 0) continue;
    if (node.buffer_offset < data_end) {
      return Damaged(EntryLabel(node.name), " overlaps the data before it");
    }
    data_end = node.buffer_offset + node.buffer.size();
  }
  return nodes;
}

// The members of a partition must cover it exactly.
absl::Status CheckMembers(const Node& head) {
  const TensorDescriptor& whole = head.descriptor;
  bool known = whole.composition == kPartition && whole.unsupported.empty();
  Coverage covered;
  for (const auto& member : head.members) {
    const TensorDescriptor& shard = member->descriptor;
    const std::string label = "member " + Quote(member->name);
    if (shard.has_member_role != (whole.composition == kOverlay) &&
        whole.composition <= kGroup) {
      return Damaged(label,
                     ": the members of an overlay have a role, and no others");
    }
    known = known && shard.unsupported.empty();
    if (!known) continue;
    if (shard.dtype != whole.dtype || shard.parent_dims != whole.dims)
      return Damaged(label, " is not a shard of it");
    if (std::ranges::count(shard.dims, 0) > 0) continue;
    if (covered.Overlaps(shard.shard_offsets, shard.dims))
      return Damaged(label, " overlaps another");
    covered.Add(shard.shard_offsets, shard.dims);
  }
  if (!known || std::ranges::count(whole.dims, 0) > 0) return absl::OkStatus();
  const auto gap = covered.FirstGap(whole.dims);
  return gap ? Damaged("no member holds element ", ListToString(*gap))
             : absl::OkStatus();
}

absl::StatusOr<std::shared_ptr<const Node>> TakeTree(std::span<Node>& rest,
                                                     int depth) {
  auto node = std::make_shared<Node>(std::move(rest.front()));
  rest = rest.subspan(1);
  if (node->descriptor.layout == kHead && depth >= kMaxCompositeDepth) {
    return Damaged(EntryLabel(node->name), " nests too deeply");
  }
  while (node->members.size() < node->descriptor.member_count) {
    if (rest.empty()) {
      return Damaged(EntryLabel(node->name), " is missing members");
    }
    TW_ASSIGN_OR_RETURN(node->members.emplace_back(),
                        TakeTree(rest, depth + 1));
  }
  TW_RETURN_IF_ERROR(Annotate(CheckMembers(*node), EntryLabel(node->name)));
  return node;
}

absl::StatusOr<Value> LoadNode(const Node& node, FillBudget& budget);

absl::StatusOr<Value> LoadPartition(const Node& head, FillBudget& budget) {
  const TensorDescriptor& whole = head.descriptor;
  std::vector<Tensor> parts;
  for (const auto& member : head.members) {
    TW_ASSIGN_OR_RETURN(const Value value, LoadNode(*member, budget));
    parts.push_back(std::get<Tensor>(value));
  }
  TW_ASSIGN_OR_RETURN(Buffer joined,
                      Buffer::Uninitialized(whole.dtype, whole.dims));
  for (size_t i = 0; i < parts.size(); ++i) {
    TW_ASSIGN_OR_RETURN(
        const MutableTensorView place,
        SliceBox(joined.view(), head.members[i]->descriptor.shard_offsets,
                 parts[i].shape().dims()));
    TW_RETURN_IF_ERROR(Copy(parts[i], place));
  }
  return std::move(joined).Freeze();
}

// A group without our TypeSpec is an ExtensionType with a field for each
// member.
absl::StatusOr<Value> LoadGroup(const Node& head, FillBudget& budget) {
  std::vector<std::pair<std::string, Value>> fields;
  std::vector<Tensor> components;
  for (const auto& member : head.members) {
    TW_ASSIGN_OR_RETURN(Value value, LoadNode(*member, budget));
    std::ranges::move(Flatten(value), std::back_inserter(components));
    fields.emplace_back(member->name, std::move(value));
  }
  if (head.type_spec.empty()) {
    return Composite::Extension("hurray.Group", fields);
  }
  v1::TypeSpecProto proto;
  TW_RETURN_IF_ERROR(ParseMessage(head.type_spec, MessageFormat::kBinary,
                                  &proto, {.limits = budget.left()}));
  TW_ASSIGN_OR_RETURN(TypeSpec spec, FromProto(proto, budget.left()));
  return Composite::Make(std::move(spec), std::move(components));
}

absl::StatusOr<Value> LoadNode(const Node& node, FillBudget& budget) {
  const TensorDescriptor& descriptor = node.descriptor;
  absl::StatusOr<Value> value =
      absl::UnimplementedError(descriptor.unsupported);
  if (descriptor.unsupported.empty() && descriptor.layout == kHead) {
    value = (descriptor.composition == kGroup ? LoadGroup : LoadPartition)(
        node, budget);
  } else if (descriptor.unsupported.empty()) {
    TW_ASSIGN_OR_RETURN(const SharedBytes buffer, node.buffer.Read());
    value = ReadDense(descriptor, buffer, budget);
  }
  return Annotate(std::move(value), EntryLabel(node.name));
}

Entry EntryOf(const std::shared_ptr<const Node>& node, const Limits& limits) {
  Entry entry = {node->name, [node, limits] {
                   FillBudget budget(limits);
                   return LoadNode(*node, budget);
                 }};
  for (const auto& member : node->members) {
    entry.members.push_back(EntryOf(member, limits));
  }
  return entry;
}

std::string LoneShard(const TensorDescriptor& descriptor) {
  if (!descriptor.parent_dims) return {};
  return Cat("a shard of ", ListToString(*descriptor.parent_dims),
             " outside a partition is not supported");
}

// A descriptor on its own has no data, and reads as a TensorDescription.
absl::StatusOr<Document> ReadLoneDescriptor(std::string_view bytes) {
  TW_ASSIGN_OR_RETURN(const TensorDescriptor descriptor,
                      ParseDescriptor(bytes));
  for (const std::string& reason :
       {descriptor.unsupported, LoneShard(descriptor)}) {
    if (!reason.empty()) return absl::UnimplementedError(reason);
  }
  if (descriptor.composition == kGroup) {
    return Invalid("the head of a group has no members here");
  }
  auto description = std::make_shared<v1::TensorDescription>();
  description->set_dtype(static_cast<v1::DataType>(descriptor.dtype));
  *description->mutable_shape() = ToProto(PartialShape(descriptor.dims));
  return Message::Of(description);
}

struct Sections {
  SharedBytes index;
  SharedBytes key_values;
  bool sorted;
};

absl::StatusOr<Sections> ReadSections(const RandomAccessFile& file,
                                      std::string_view head,
                                      const Limits& limits) {
  const RandomAccessFile body =
      file.Slice(0, std::max<int64_t>(file.size() - kTrailerSize, 0));
  TW_ASSIGN_OR_RETURN(const SharedBytes tail, file.Read(body.size()));
  if (body.size() < kFileHeaderSize || !tail.bytes.ends_with(kMagic)) {
    return Damaged("the Hurray file is truncated: it has no trailer");
  }
  FieldCursor header(head.substr(kFileMagic.size()));
  if (const int major = header.Take<uint8_t>(); major != 1) {
    return absl::UnimplementedError(
        Cat("Hurray container version ", major, " is not supported"));
  }
  const auto minor = header.Take<uint8_t>();
  header.TakeBytes(2);
  const auto flags = header.Take<uint32_t>();
  if (flags > 7) return Damaged("reserved file flags are set");
  const auto alignment = header.Take<uint32_t>();
  const auto first_descriptor = header.Take<uint64_t>();
  if (!std::has_single_bit(alignment) || alignment < 4096 ||
      alignment > 2 << 20 || first_descriptor < kFileHeaderSize ||
      first_descriptor % 8 != 0) {
    return Damaged("the header's alignment or first offset is not allowed");
  }
  // A later minor version may use them.
  if (minor == 0 &&
      !(IsAllZero(head.substr(10, 2)) && IsAllZero(head.substr(36, 28)) &&
        IsAllZero(tail.bytes.substr(kTrailerSize - 8, 4)))) {
    return Damaged("reserved bytes of the header or the trailer are set");
  }
  FieldCursor trailer(tail.bytes);
  const auto index_offset = trailer.Take<uint64_t>();
  const auto index = Section(body, index_offset, trailer.Take<uint64_t>());
  // The trailer decides, because writers omit the flag that announces this.
  const auto key_values_offset = trailer.Take<uint64_t>();
  const auto key_values =
      Section(body, key_values_offset, trailer.Take<uint32_t>());
  if (!index || !key_values) {
    return Damaged("the trailer points outside the file");
  }
  TW_RETURN_IF_ERROR(
      CheckIndexSize(index->size() + key_values->size(), limits));
  Sections sections = {{}, {}, (flags & kHasSortedIndex) != 0};
  TW_ASSIGN_OR_RETURN(sections.index, index->Read());
  TW_ASSIGN_OR_RETURN(sections.key_values, key_values->Read());
  if (trailer.Take<uint32_t>() !=
      ((flags & kHasIndexCrc) != 0 ? Crc32c(sections.index.bytes) : 0)) {
    return Damaged("the checksum of the index is wrong");
  }
  return sections;
}

absl::StatusOr<Document> ReadHurray(const RandomAccessFile& file,
                                    const ReadOptions& options) {
  TW_ASSIGN_OR_RETURN(const SharedBytes head, file.Read(0, kFileHeaderSize));
  if (!head.bytes.starts_with(kFileMagic)) {
    TW_ASSIGN_OR_RETURN(const SharedBytes descriptor,
                        file.Read(0, options.limits.max_index_bytes));
    return ReadLoneDescriptor(descriptor.bytes);
  }
  TW_ASSIGN_OR_RETURN(const auto sections,
                      ReadSections(file, head.bytes, options.limits));
  Values values = {.named = true};
  std::map<std::string_view, std::string_view> type_specs;
  if (!sections.key_values.bytes.empty()) {
    TW_RETURN_IF_ERROR(
        ReadKeyValues(sections.key_values.bytes, values.metadata, type_specs));
  }
  TW_ASSIGN_OR_RETURN(auto nodes,
                      ReadIndex(sections.index.bytes, file, sections.sorted));
  for (Node& node : nodes) {
    if (const auto found = type_specs.find(node.name);
        found != type_specs.end()) {
      node.type_spec = found->second;
    }
  }
  for (std::span<Node> rest = nodes; !rest.empty();) {
    TW_ASSIGN_OR_RETURN(const auto tree, TakeTree(rest, 0));
    const std::string shard =
        options.lenient ? "" : LoneShard(tree->descriptor);
    values.entries.push_back(
        shard.empty()
            ? EntryOf(tree, options.limits)
            : RefusedEntry(tree->name, Advise(absl::UnimplementedError(shard),
                                              Remedy::Kind::kLenient)));
  }
  return values;
}

}  // namespace
}  // namespace hurray

extern const Format kHurrayFormat = {
    .name = "hurray",
    .extensions = {".hrry"},
    .summary = "a Hurray file",
    .holds = Holds::kNamedValues,
    .magic =
        [](std::string_view head) { return head.starts_with(hurray::kMagic); },
    .read = ReadInParts<hurray::ReadHurray>,
    .write = WriteValuesWith<hurray::WriteFile>};

}  // namespace tensorwire::internal
