// Records that a caller makes, as if they came from a file.

#include <memory>
#include <string>
#include <utility>

#include "io/document/message_type.h"
#include "io/document/record_source.h"
#include "tensorwire/dataset.h"

namespace tensorwire {

absl::StatusOr<Records> RecordsOfBytes(
    std::function<absl::StatusOr<std::optional<std::string_view>>()> next) {
  const auto framed = std::make_shared<StringSink>();
  InputFile input([next = std::move(next), framed, given = size_t{0}](
                      std::span<char> out) mutable -> absl::StatusOr<size_t> {
    if (given == framed->bytes().size()) {
      TW_ASSIGN_OR_RETURN(const auto record, next());
      if (!record) return 0;
      *framed = StringSink();
      given = 0;
      TW_RETURN_IF_ERROR(RecordWriter(framed.get()).Write(*record));
    }
    const size_t size = framed->bytes().copy(out.data(), out.size(), given);
    given += size;
    return size;
  });
  TW_ASSIGN_OR_RETURN(RecordReader reader,
                      RecordReader::Open(std::move(input)));
  return Records(std::make_unique<internal::MessageStream>(
      std::make_shared<RecordReader>(std::move(reader)),
      internal::RecordParser(internal::ReadExampleRecord, {}), ""));
}

}  // namespace tensorwire
