#include <bit>
#include <filesystem>
#include <set>

#include "absl/strings/str_replace.h"
#include "core/base/errors.h"
#include "core/base/memory.h"
#include "core/stream/coverage.h"
#include "core/tensor/layout.h"
#include "io/document/entries.h"
#include "io/file/payload_reader.h"
#include "io/formats/checkpoint/checkpoint.h"
#include "io/formats/checkpoint/object_graph.h"
#include "io/formats/checkpoint/payload.h"
#include "io/formats/checkpoint/table.h"
#include "io/formats/checkpoint/variables.h"
#include "tensorwire/copy.h"
#include "tensorwire/proto.h"
#include "tensorwire/v1/training.pb.h"

namespace tensorwire::internal {
namespace {

// So that the bytes sort as the numbers do: a bit for each byte, then the
// number in seven bits for each, all flipped if it is negative.
void AppendOrderedNumber(int64_t number, std::string& key) {
  const auto magnitude = static_cast<uint64_t>(number < 0 ? ~number : number);
  const int size = static_cast<int>(std::bit_width(magnitude)) / 7 + 1;
  const __uint128_t marked =
      ((__uint128_t{1} << size) - 1) << 7 * size | magnitude;
  for (int i = size; i-- > 0;)
    key += static_cast<char>((number < 0 ? ~marked : marked) >> 8 * i);
}

// The key of a slice's own entry, in TensorFlow's ordered code.
std::string SliceKey(const std::string& key,
                     const v1::TensorSliceProto& slice) {
  using std::string_literals::operator""s;
  std::string code =
      "\0"s +
      absl::StrReplaceAll(key, {{"\0"s, "\0\xFF"s}, {"\xFF", "\xFF\0"s}}) +
      "\0\1"s;
  code += slice.extent().empty()
              ? "\0"s
              : "\1"s + static_cast<char>(slice.extent_size());
  for (const auto& extent : slice.extent()) {
    AppendOrderedNumber(extent.start(), code);
    AppendOrderedNumber(extent.has_length() ? extent.length() : -1, code);
  }
  return code;
}

class Bundle {
 public:
  Bundle(const Source& index, IndexTable table, v1::BundleHeaderProto header,
         const ReadOptions& options)
      : folder_(index.Folder()),
        prefix_(PrefixOfIndex(std::filesystem::path(index.path()).filename())),
        table_(std::move(table)),
        header_(std::move(header)),
        aliasing_(options.aliasing),
        threads_(options.threads) {
    // Opened now, the shards outlast a training run that replaces or deletes
    // them. A fault is told by the entries that it touches.
    for (int id = 0; id < header_.num_shards() && id < std::ssize(table_); ++id)
      Shard(id).IgnoreError();
  }

  const IndexTable& table() const { return table_; }

  struct Described {
    v1::BundleEntryProto entry;
    DType dtype;
    Shape shape;
  };
  absl::StatusOr<Described> Describe(const std::string& key) const {
    Described described;
    const auto row = table_.find(key);
    if (row == table_.end()) return Damaged("it is not in the index");
    if (!described.entry.ParseFromString(row->second))
      return Damaged("its row of the index is malformed");
    TW_ASSIGN_OR_RETURN(described.dtype,
                        DTypeFromNumber(described.entry.dtype()));
    TW_ASSIGN_OR_RETURN(const PartialShape shape,
                        FromProto(described.entry.shape()));
    TW_ASSIGN_OR_RETURN(described.shape, shape.ToShape());
    return described;
  }

  absl::StatusOr<Tensor> Read(const std::string& key) {
    TW_ASSIGN_OR_RETURN(const Described whole, Describe(key));
    return whole.entry.slices().empty() ? ReadPiece(whole)
                                        : JoinSlices(key, whole);
  }

  // Whether the shards are there and long enough. It reads none of them.
  bool HasBytesOf(const std::string& key, const Described& whole) {
    if (whole.entry.slices().empty()) return HasBytesOf(whole.entry);
    return std::ranges::all_of(whole.entry.slices(), [&](const auto& place) {
      const absl::StatusOr<Described> piece = Describe(SliceKey(key, place));
      return piece.ok() && HasBytesOf(piece->entry);
    });
  }

 private:
  bool HasBytesOf(const v1::BundleEntryProto& entry) {
    const absl::StatusOr<RandomAccessFile> shard = Shard(entry.shard_id());
    return shard.ok() && shard->Contains(entry.offset(), entry.size());
  }

  struct Slice {
    DimVector offsets;
    Described piece;
  };

  absl::StatusOr<RandomAccessFile> Shard(int id) {
    if (const auto opened = shards_.find(id); opened != shards_.end())
      return opened->second;
    if (id < 0 || id >= header_.num_shards())
      return Damaged("it is in shard ", id, " of ", header_.num_shards());
    absl::StatusOr<Source> file =
        folder_.OpenSibling(ShardName(prefix_, id, header_.num_shards()));
    if (absl::IsNotFound(file.status()))
      return Damaged("its shard is missing: ", file.status().message());
    TW_RETURN_IF_ERROR(file.status());
    TW_ASSIGN_OR_RETURN(const RandomAccessFile shard, file->RandomAccess());
    return shards_[id] = shard;
  }

  absl::StatusOr<Tensor> ReadFromShard(const Described& piece,
                                       const RandomAccessFile& shard) const {
    const v1::BundleEntryProto& entry = piece.entry;
    if (!shard.Contains(entry.offset(), entry.size())) {
      return Damaged(entry.size(), " bytes at offset ", entry.offset(),
                     " lie outside its ", shard.size(),
                     "; the file may be truncated");
    }
    uint32_t crc = 0;
    TW_ASSIGN_OR_RETURN(
        const SharedBytes bytes,
        ReadPayloadBytes(shard.Slice(entry.offset(), entry.size()), threads_,
                         HoldsViews(piece.dtype) ? nullptr : &crc));
    return ReadStoredTensor({bytes, piece.dtype, piece.shape, entry.crc32c(),
                             header_.endianness() == v1::BundleHeaderProto::BIG,
                             crc});
  }

  absl::StatusOr<Tensor> ReadPiece(const Described& piece) {
    const v1::BundleEntryProto& entry = piece.entry;
    TW_ASSIGN_OR_RETURN(const RandomAccessFile shard, Shard(entry.shard_id()));
    const absl::StatusOr<Tensor> tensor = ReadFromShard(piece, shard);
    if (tensor.ok()) return tensor;
    const std::string name =
        Printable(ShardName(prefix_, entry.shard_id(), header_.num_shards()));
    const SharedBytes head = shard.Read(0, kHeadSize).value_or(SharedBytes{});
    if (head.bytes.starts_with("version https://"))
      TW_RETURN_IF_ERROR(Annotate(RefuseUnsupported(head.bytes), name));
    return Annotate(tensor, name);
  }

  absl::StatusOr<Slice> FindSlice(const std::string& key,
                                  const Described& whole,
                                  const v1::TensorSliceProto& place) const {
    if (place.extent_size() != whole.shape.rank())
      return Damaged("it has the wrong rank");
    Slice slice;
    TW_ASSIGN_OR_RETURN(slice.piece, Describe(SliceKey(key, place)));
    DimVector dims;
    for (int axis = 0; axis < whole.shape.rank(); ++axis) {
      const auto& extent = place.extent(axis);
      slice.offsets.push_back(extent.start());
      dims.push_back(extent.has_length() ? extent.length()
                                         : whole.shape.dim(axis));
      if (extent.start() < 0 ||
          dims.back() > whole.shape.dim(axis) - extent.start())
        return Damaged("it lies outside ", whole.shape);
    }
    if (slice.piece.dtype != whole.dtype ||
        !std::ranges::equal(slice.piece.shape.dims(), dims))
      return Damaged("its dtype or shape does not fit its place");
    return slice;
  }

  // Checks that they cover the whole once, and that their files could hold it.
  absl::StatusOr<std::vector<Slice>> FindSlices(const std::string& key,
                                                const Described& whole) {
    std::vector<Slice> slices;
    Coverage coverage;
    std::set<int> shard_ids;
    int64_t room = 0;
    for (int i = 0; i < whole.entry.slices_size(); ++i) {
      TW_ASSIGN_OR_RETURN(Slice slice,
                          Annotate(FindSlice(key, whole, whole.entry.slices(i)),
                                   Cat("slice ", i)));
      if (slice.piece.shape.num_elements() == 0) continue;
      if (coverage.Overlaps(slice.offsets, slice.piece.shape))
        return Damaged("its slices overlap at ", ListToString(slice.offsets));
      coverage.Add(slice.offsets, slice.piece.shape);
      TW_ASSIGN_OR_RETURN(const RandomAccessFile shard,
                          Shard(slice.piece.entry.shard_id()));
      if (shard_ids.insert(slice.piece.entry.shard_id()).second)
        room += shard.size();
      slices.push_back(std::move(slice));
    }
    if (const auto gap = coverage.FirstGap(whole.shape);
        gap && whole.shape.num_elements() > 0) {
      return Damaged("its slices in ", Printable(prefix_),
                     ".index leave a gap at ", ListToString(*gap));
    }
    if (whole.shape.num_elements() >
        room / (HoldsViews(whole.dtype) ? 1 : GetDTypeInfo(whole.dtype).size)) {
      for (const Slice& slice : slices)
        TW_RETURN_IF_ERROR(ReadPiece(slice.piece).status());
      return Damaged("its slices share their bytes");
    }
    return slices;
  }

  absl::StatusOr<Tensor> JoinSlices(const std::string& key,
                                    const Described& whole) {
    constexpr int64_t kLargestOnHeap = 32 << 20;
    TW_ASSIGN_OR_RETURN(const std::vector<Slice> slices,
                        FindSlices(key, whole));
    TW_ASSIGN_OR_RETURN(const int64_t size,
                        CountBytes(whole.dtype, whole.shape));
    // Strings point into their slices.
    const auto owners =
        std::make_shared<std::vector<std::shared_ptr<const void>>>();
    TW_ASSIGN_OR_RETURN(const std::shared_ptr<char> memory,
                        size > kLargestOnHeap && aliasing_ != Aliasing::kNever
                            ? MapScratchFile(size)
                            : Allocate(size));
    owners->push_back(memory);
    TW_ASSIGN_OR_RETURN(
        const auto view,
        MutableTensorView::FromBytes(
            std::as_writable_bytes(std::span(memory.get(), size)), whole.dtype,
            whole.shape));
    for (const Slice& slice : slices) {
      TW_ASSIGN_OR_RETURN(const Tensor piece, ReadPiece(slice.piece));
      TW_ASSIGN_OR_RETURN(const auto place,
                          SliceBox(view, slice.offsets, piece.shape()));
      TW_RETURN_IF_ERROR(Copy(piece, place, Aliasing::kAlways));
      if (HoldsViews(whole.dtype)) owners->push_back(piece.owner());
    }
    return Tensor(view, owners);
  }

  Source folder_;
  std::string prefix_;
  IndexTable table_;
  v1::BundleHeaderProto header_;
  Aliasing aliasing_;
  int threads_;
  std::map<int, RandomAccessFile> shards_;
};

Entry BundleEntry(const std::shared_ptr<Bundle>& bundle,
                  const std::string& key) {
  Entry entry = {key, nullptr};
  if (key.ends_with(kVariableSuffix)) {
    const std::string short_name =
        key.substr(0, key.size() - kVariableSuffix.size());
    if (!bundle->table().contains(short_name))
      entry.full_name = std::exchange(entry.name, short_name);
  }
  entry.load = [bundle, key,
                label = EntryLabel(entry.name)]() -> absl::StatusOr<Value> {
    return Annotate(bundle->Read(key), label);
  };
  // Without a spec, a listing loads the entry, and so reports what is lost.
  if (const auto described = bundle->Describe(key);
      described.ok() && bundle->HasBytesOf(key, *described))
    entry.spec = TensorSpec{described->dtype, described->shape};
  return entry;
}

// The header comes first, under the empty key, and starts with num_shards.
bool StartsLikeBundleIndex(std::string_view head) {
  return head.size() > 8 && head.starts_with(std::string_view("\0\0", 2)) &&
         head[2] >= 6 && head[2] < 24 && head[3] == 8 &&
         head.substr(0, 3 + head[2]).find("\x1A\x02\x08\x01") !=
             std::string_view::npos;
}

}  // namespace

absl::StatusOr<Values> ReadCheckpoint(Source& index,
                                      const ReadOptions& options) {
  TW_ASSIGN_OR_RETURN(const SharedBytes file, index.ReadAll());
  TW_ASSIGN_OR_RETURN(IndexTable table,
                      ReadIndexTable(file.bytes, options.limits));
  v1::BundleHeaderProto header;
  if (!table.contains("") || !header.ParseFromString(table[""]) ||
      !header.has_version()) {
    return Damaged(
        "the index has no header; tensorwire does not read checkpoints of "
        "TensorFlow's format V1");
  }
  if (header.version().min_consumer() > kBundleVersion) {
    return absl::UnimplementedError(
        Cat("the checkpoint needs a reader of version ",
            header.version().min_consumer()));
  }
  const auto bundle = std::make_shared<Bundle>(index, std::move(table),
                                               std::move(header), options);
  Values values = {.named = true};
  for (const auto& [key, row] : bundle->table()) {
    if (key.empty() || key[0] == '\0') continue;  // The header, or a slice.
    const bool is_extra =
        key == kObjectGraphKey || key.ends_with("/OBJECT_CONFIG_JSON");
    (is_extra ? values.extras : values.entries)
        .push_back(BundleEntry(bundle, key));
  }
  TW_RETURN_IF_ERROR(NameVariables(bundle->table(), options, values));
  return values;
}

extern const Format kCheckpointFormat = {
    .name = "checkpoint",
    .extensions = {".index"},
    .summary = "a TensorFlow checkpoint",
    .holds = Holds::kNamedValues,
    .magic = StartsLikeBundleIndex,
    .locate = LocateCheckpoint,
    .read = [](Source& index, const ReadOptions& options)
        -> absl::StatusOr<Document> { return ReadCheckpoint(index, options); },
    .write_files = WriteCheckpoint,
    .keeps_extras = true,
    .checksummed = true};

}  // namespace tensorwire::internal
