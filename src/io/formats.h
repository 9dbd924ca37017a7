#ifndef TENSORWIRE_IO_FORMATS_H_
#define TENSORWIRE_IO_FORMATS_H_

// The formats. Each is one file, and one row of the table in format_table.cc.

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "tensorwire/document.h"
#include "tensorwire/message.h"

namespace tensorwire::internal {

// A reader gets the whole file, unless it streams.
using ReadFunction = absl::StatusOr<Document>(const SharedBytes&,
                                              const ReadOptions&);
using StreamFunction = absl::StatusOr<Document>(InputFile, const ReadOptions&);
using WriteFunction = absl::Status(const Document&, Sink&, const WriteOptions&);

ReadFunction ReadBinaryMessage, ReadDelimitedMessage, ReadTextMessage,
    ReadJsonMessage, ReadSerializedSparse, ReadValues, ReadNpy, ReadNpz,
    ReadTwa, ReadSafetensors, ReadHurray;
StreamFunction ReadRecords;
WriteFunction WriteBinaryMessage, WriteDelimitedMessage, WriteTextMessage,
    WriteJsonMessage, WriteSerializedSparse, WriteValues, WriteNpy, WriteNpz,
    WriteTwa, WriteSafetensors, WriteHurray, WriteRecords;

inline constexpr std::string_view kNpyMagic = "\x93NUMPY";

// Tests of the first bytes of a file.
bool StartsLikeSafetensors(std::string_view head);
bool StartsLikeValues(std::string_view head);
bool StartsLikeJsonObject(std::string_view head);
bool StartsLikeTextMessage(std::string_view head);

// What the bytes are, if TensorFlow's users are likely to have them and we do
// not read them; otherwise empty.
std::string_view DescribeForeign(std::string_view bytes);

// `head` as UTF-8 from its first word on, or empty if it is not text.
std::string LeadingText(std::string_view head);

Document LoneValue(Value value);

// The entry's value, or a refusal that names the entry if it is a composite.
absl::StatusOr<Tensor> LoadDense(const Entry& entry, std::string_view format);

// An entry that is valid in its format, but that we cannot read.
Entry RefusedEntry(const std::string& name, const std::string& reason);

// "entry 'name'".
std::string EntryLabel(std::string_view name);

// The binary form of a document's message or only value.
absl::StatusOr<Segments> ToBinaryMessage(const Document& document,
                                         const WriteOptions& options);

// Refuses encoding options for messages that are written as they were read.
absl::Status CheckCopiedAsIs(const WriteOptions& options);

// The document in a stream that has one record.
absl::StatusOr<Document> OnlyRecord(const Document& stream);

// The records of a stream as entries named "0", "1" and so on, which share one
// fill limit.
absl::StatusOr<Document> RecordsAsEntries(const Document& stream,
                                          const Limits& limits);

// One array, for .npy and .npz. The result aliases `bytes` where it can.
absl::StatusOr<Tensor> ParseNpy(const SharedBytes& bytes,
                                const ReadOptions& options);
absl::Status PrintNpy(const TensorView& view, const Limits& limits, Sink& sink);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_IO_FORMATS_H_
