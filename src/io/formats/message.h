#ifndef TENSORWIRE_IO_FORMATS_MESSAGE_H_
#define TENSORWIRE_IO_FORMATS_MESSAGE_H_

// One message, in binary, text or JSON.

#include "io/document/format.h"
#include "io/document/message_type.h"
#include "tensorwire/message.h"

namespace tensorwire::internal {

extern const Format kRecordsFormat;  // A TFRecord of binary messages.

// What passes for a tensor by chance is metadata, which is small.
inline constexpr size_t kLargestLookalike = 4096;

// For bytes that read as a TensorProto: the other types that they fit too.
absl::Status DoubtType(const SharedBytes& bytes, MessageFormat format,
                       const ReadOptions& options);

// As `options.type`; or else as a TensorProto, or the one other type that fits.
absl::StatusOr<Document> ReadMessage(const SharedBytes& bytes,
                                     MessageFormat format,
                                     const ReadOptions& options);

// As RecordParser::Read. A record that has only a dtype is not taken for a
// tensor.
absl::StatusOr<Document> ReadBinaryMessage(const SharedBytes& bytes,
                                           const ReadOptions& options);

// Whether the document is written as a message, and not as values.
inline bool HoldsMessage(const Document& document) {
  return ParsedIn(document) != nullptr || document.model() != nullptr;
}

// The binary form of a document's message or only value.
absl::StatusOr<Segments> ToBinaryMessage(const Document& document,
                                         const WriteOptions& options);
absl::Status WriteMessage(const Document& document, MessageFormat format,
                          Sink& sink, const WriteOptions& options);

// Refuses encoding options for messages that are written as they were read.
absl::Status CheckCopiedAsIs(const Document& document,
                             const WriteOptions& options);

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_IO_FORMATS_MESSAGE_H_
