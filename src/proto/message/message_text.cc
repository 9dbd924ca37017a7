#include "proto/message/message_text.h"

#include "core/base/errors.h"
#include "core/base/unicode.h"
#include "google/protobuf/io/tokenizer.h"
#include "google/protobuf/io/zero_copy_stream_impl_lite.h"
#include "google/protobuf/text_format.h"
#include "google/protobuf/util/json_util.h"
#include "google/protobuf/util/type_resolver.h"
#include "google/protobuf/util/type_resolver_util.h"
#include "proto/message/json_scan.h"
#include "proto/message/reflection.h"

namespace tensorwire::internal {
namespace {

constexpr size_t kLongestCause = 300;

class FirstError : public google::protobuf::io::ErrorCollector {
 public:
#if GOOGLE_PROTOBUF_VERSION >= 4022000
  void RecordError(int line, int column, absl::string_view cause) override {
#else
  void AddError(int line, int column, const std::string& cause) override {
#endif
    if (!text_.empty()) return;
    text_ = Cat("line ", line + 1, ", column ", column + 1, ": ",
                Printable(ToStd(cause).substr(0, kLongestCause)));
  }
  const std::string& text() const { return text_; }

 private:
  std::string text_;
};

// An Any from TensorFlow Serving names its package, where we have ours. These
// two find our type for it, in text and in JSON.

class AnyFinder : public google::protobuf::TextFormat::Finder {
 public:
  const google::protobuf::Descriptor* FindAnyType(
      const google::protobuf::Message& /*any*/, const std::string& /*prefix*/,
      const std::string& name) const override {
    return FindTypeInAnyPackage(name);
  }
};

std::string TypeUrl(const google::protobuf::Descriptor& type) {
  return Cat(kTypeUrlPrefix, "/", type.full_name());
}

class AnyResolver : public google::protobuf::util::TypeResolver {
  using Status =
      decltype(std::declval<TypeResolver>().ResolveEnumType("", nullptr));

 public:
  explicit AnyResolver(const google::protobuf::Message& message)
      : pool_(google::protobuf::util::NewTypeResolverForDescriptorPool(
            Cat(kTypeUrlPrefix), message.GetDescriptor()->file()->pool())) {}

  Status ResolveMessageType(const std::string& url,
                            google::protobuf::Type* type) override {
    const auto* const ours =
        FindTypeInAnyPackage(url.substr(url.rfind('/') + 1));
    return pool_->ResolveMessageType(ours != nullptr ? TypeUrl(*ours) : url,
                                     type);
  }
  Status ResolveEnumType(const std::string& url,
                         google::protobuf::Enum* type) override {
    return pool_->ResolveEnumType(url, type);
  }

 private:
  std::unique_ptr<TypeResolver> pool_;
};

// Protobuf's printers crash if their output stream throws, so this one fails.
class TextOutput : public google::protobuf::io::CopyingOutputStream {
 public:
  bool Write(const void* bytes, int size) override {
    status_.Update(CatchOutOfMemory([&] {
      text_.append(static_cast<const char*>(bytes), size);
      return absl::OkStatus();
    }));
    return status_.ok();
  }

  template <typename Print>
  absl::StatusOr<std::string> Collect(Print print) && {
    {
      google::protobuf::io::CopyingOutputStreamAdaptor stream(this);
      status_.Update(print(&stream));
    }
    TW_RETURN_IF_ERROR(status_);
    return std::move(text_);
  }

 private:
  std::string text_;
  absl::Status status_;
};

bool HoldsAny(const google::protobuf::Message& message) {
  return TypeName(message) == "GetModelMetadataResponse" ||
         TypeName(message) == "Any";
}

// Protobuf quotes the input over several lines.
std::string OneLine(std::string_view cause) {
  return Printable(cause.substr(0, std::min(cause.find('\n'), kLongestCause)));
}

}  // namespace

absl::Status ParseText(std::string_view text, UnknownFields unknown_fields,
                       const Limits& limits,
                       google::protobuf::Message& message) {
  std::string storage;
  TW_ASSIGN_OR_RETURN(text, DecodeSavedText(text, storage));
  google::protobuf::io::ArrayInputStream stream(text.data(),
                                                static_cast<int>(text.size()));
  FirstError error;
  google::protobuf::TextFormat::Parser parser;
  const AnyFinder finder;
  parser.SetFinder(&finder);
  parser.RecordErrorsTo(&error);
  parser.SetRecursionLimit(limits.max_depth);
  parser.AllowUnknownField(unknown_fields == UnknownFields::kSkip);
  if (parser.Parse(&stream, &message)) return absl::OkStatus();
  if (error.text().find("too deep") != std::string::npos) {
    return OverLimit("messages nest too deeply", "max_depth", limits.max_depth);
  }
  return Invalid(error.text());
}

absl::Status ParseJson(std::string_view text, const Limits& limits,
                       google::protobuf::Message& message) {
  std::string decoded;
  TW_ASSIGN_OR_RETURN(text, DecodeSavedText(text, decoded));
  std::string respelled;
  TW_ASSIGN_OR_RETURN(
      text, RespellJson(text, limits.max_depth, SpellFloat, respelled));
  TW_RETURN_IF_ERROR(CheckJsonStructure(text, *message.GetDescriptor()));
  const auto parse = [&] {
    namespace util = google::protobuf::util;
    if (!HoldsAny(message)) {
      return util::JsonStringToMessage({text.data(), text.size()}, &message);
    }
    AnyResolver resolver(message);
    std::string binary;
    auto status =
        util::JsonToBinaryString(&resolver, TypeUrl(*message.GetDescriptor()),
                                 {text.data(), text.size()}, &binary);
    if (status.ok()) std::ignore = message.ParseFromString(binary);
    return status;
  };
  const auto status = parse();
  if (status.ok()) return absl::OkStatus();
  return Invalid(OneLine(ToStd(status.message())));
}

absl::StatusOr<std::string> PrintText(
    const google::protobuf::Message& message) {
  google::protobuf::TextFormat::Printer printer;
  printer.SetHideUnknownFields(true);
  return TextOutput().Collect([&](auto* out) {
    return printer.Print(message, out)
               ? absl::OkStatus()
               : Invalid("cannot write the message as text");
  });
}

absl::StatusOr<std::string> PrintJson(
    const google::protobuf::Message& message) {
  google::protobuf::util::JsonPrintOptions options;
  options.add_whitespace = true;
  const std::string binary = Deterministic(message);
  google::protobuf::io::ArrayInputStream in(binary.data(),
                                            static_cast<int>(binary.size()));
  AnyResolver resolver(message);
  return TextOutput().Collect([&](auto* out) {
    const auto status = google::protobuf::util::BinaryToJsonStream(
        &resolver, TypeUrl(*message.GetDescriptor()), &in, out, options);
    return status.ok() ? absl::OkStatus()
                       : Invalid("cannot write JSON: ",
                                 OneLine(ToStd(status.message())));
  });
}

}  // namespace tensorwire::internal
