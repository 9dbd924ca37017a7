#ifndef TENSORWIRE_INTERNAL_CONVERSION_H_
#define TENSORWIRE_INTERNAL_CONVERSION_H_

// Not part of the API: the table behind ToProto and FromProto in message.h. It
// has a row for each message type, in the header of the native type.

#include <concepts>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "google/protobuf/descriptor.h"
#include "google/protobuf/message.h"

namespace tensorwire::internal {

struct NoOptions {};

// What a row derives from. The row adds the functions Read and Write.
template <typename OurMessage, typename NativeType, typename Read,
          typename Write>
struct ConversionTypes {
  using Ours = OurMessage;
  using Native = NativeType;
  using ReadOptions = Read;
  using WriteOptions = Write;
};

// The row for a generated class, or nothing.
template <typename Message>
struct Conversion {};

// Fails unless the two types have one name, and agree about their fields.
// Either may have fields that the other lacks, as versions of a schema do.
absl::Status CheckSameSchema(const google::protobuf::Descriptor& a,
                             const google::protobuf::Descriptor& b);

// An unrelated class can have the name of a row.
template <typename Message>
const absl::Status& CheckSchemaOnce() {
  static const auto* const kVerdict = new absl::Status(CheckSameSchema(
      *Message::descriptor(), *Conversion<Message>::Ours::descriptor()));
  return *kVerdict;
}

}  // namespace tensorwire::internal

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types.

// Makes a row that of every generated class called `Name`, in any package. Only
// in such a class does `Name` name the class itself.
#define TW_INTERNAL_USE_ROW(Name, ...)                                       \
  template <typename Message>                                                \
    requires requires {                                                      \
      { Message::Name::default_instance() } -> std::same_as<const Message&>; \
    }                                                                        \
  struct Conversion<Message> : __VA_ARGS__ {}

// Declares a row whose functions need no generated accessor, and uses it.
#define TW_INTERNAL_ROW(Name, ...)                                             \
  struct Name##Row : ConversionTypes<v1::Name, __VA_ARGS__> {                  \
    static absl::StatusOr<Native> Read(                                        \
        const google::protobuf::Message& message, const ReadOptions& options); \
    static absl::Status Write(const Native& value,                             \
                              const WriteOptions& options,                     \
                              google::protobuf::Message& message);             \
  };                                                                           \
  TW_INTERNAL_USE_ROW(Name, Name##Row)

// NOLINTEND(bugprone-macro-parentheses)

#endif  // TENSORWIRE_INTERNAL_CONVERSION_H_
