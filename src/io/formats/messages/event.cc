// The records of an event file.

#include <filesystem>

#include "absl/strings/str_replace.h"
#include "io/document/message_type.h"
#include "io/formats/events/events.h"
#include "io/formats/message.h"
#include "io/formats/messages/tensor.h"
#include "proto/model/graph.h"
#include "tensorwire/v1/training.pb.h"

namespace tensorwire::internal {
namespace {

// The first record says so. Any other starts with its time, which is a double.
bool IsEvent(std::string_view bytes) {
  return LastField(bytes, v1::Event::kFileVersionFieldNumber)
             .starts_with("brain.Event:") ||
         (bytes.starts_with('\x09') &&
          !LastField(LastField(bytes, v1::Event::kSummaryFieldNumber),
                     v1::Summary::kValueFieldNumber)
               .empty());
}

class EventStream final : public MessageStream {
 public:
  EventStream(const RecordFile& file, const ReadOptions& options)
      : MessageStream(file.reader, {ReadBinaryMessage, options}, file.label) {}

  bool has_columns() const override { return true; }
  absl::StatusOr<Values> ReadColumns() override {
    return ReadEventColumns(*stored(), parser().options().name,
                            InPlace(parser().options()));
  }
  absl::StatusOr<StreamOutline> Outline() override {
    return OutlineEvents(*stored(), InPlace(parser().options()));
  }
};

std::unique_ptr<RecordSource> StreamEvents(const RecordFile& file,
                                           const ReadOptions& options) {
  return std::make_unique<EventStream>(file, options);
}

}  // namespace

absl::StatusOr<std::string> LocateEventFiles(const std::string& path) {
  if (std::error_code ignored; !std::filesystem::is_directory(path, ignored))
    return "";
  const std::string pattern =
      absl::StrReplaceAll(path, {{"*", "[*]"}, {"?", "[?]"}, {"[", "[[]"}}) +
      "/*tfevents*";
  return FindShards(pattern).ok() ? pattern : "";
}

extern const MessageType kEventType = {.name = "Event",
                                       .read = ReadGenerated<v1::Event>,
                                       .recognizes = IsEvent,
                                       .stream = StreamEvents,
                                       .grows = true};

}  // namespace tensorwire::internal
