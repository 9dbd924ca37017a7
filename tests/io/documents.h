#ifndef TENSORWIRE_TESTS_IO_DOCUMENTS_H_
#define TENSORWIRE_TESTS_IO_DOCUMENTS_H_

// Documents to and from bytes in memory.

#include <string>

#include "tensorwire/document.h"
#include "test_helpers.h"

namespace tensorwire::testing {

inline absl::StatusOr<Document> ReadBytes(std::string bytes,
                                          const ReadOptions& options = {},
                                          const std::string& file_name = "-") {
  return ReadDocument(InputFile(SharedBytes::FromString(std::move(bytes))),
                      file_name, options);
}

inline absl::StatusOr<Value> ValueIn(std::string bytes,
                                     const ReadOptions& options = {}) {
  TW_ASSIGN_OR_RETURN(const Document document,
                      ReadBytes(std::move(bytes), options));
  return document.OnlyValue();
}

inline absl::StatusOr<std::string> WriteBytes(const Document& document,
                                              const WriteOptions& options) {
  StringSink sink;
  TW_RETURN_IF_ERROR(WriteDocument(document, &sink, options));
  return sink.bytes();
}

inline absl::StatusOr<std::string> WriteBytes(Values values,
                                              const WriteOptions& options) {
  return WriteBytes(Document(std::move(values)), options);
}

inline absl::StatusOr<std::string> BytesOf(const Value& value,
                                           const std::string& format) {
  return WriteBytes({.entries = {Entry::Of("x", value)}}, {.format = format});
}

}  // namespace tensorwire::testing

#endif  // TENSORWIRE_TESTS_IO_DOCUMENTS_H_
