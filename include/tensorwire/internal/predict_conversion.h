#ifndef TENSORWIRE_INTERNAL_PREDICT_CONVERSION_H_
#define TENSORWIRE_INTERNAL_PREDICT_CONVERSION_H_

// Not part of the API: the row of conversion.h for Predict's two messages.
// Reflection reaches a map only through a copy of it, so this row reaches the
// tensors through the generated accessors.

#include <map>
#include <string>
#include <string_view>
#include <type_traits>

#include "absl/status/statusor.h"
#include "google/protobuf/message.h"
#include "tensorwire/internal/conversion.h"
#include "tensorwire/proto.h"
#include "tensorwire/wire.h"

namespace tensorwire::internal {

struct TensorsInMessage {
  std::map<std::string_view, const google::protobuf::Message*> by_name;
  absl::StatusOr<Tensor> (*decode)(const google::protobuf::Message& tensor,
                                   const DecodeOptions& options);
};
using AddTensor = google::protobuf::Message& (*)(google::protobuf::Message&,
                                                 const std::string& name);

// `Native` is PredictRequest or PredictResponse.
template <typename Native>
absl::StatusOr<Native> ReadPredict(const google::protobuf::Message& message,
                                   const TensorsInMessage& tensors,
                                   const DecodeOptions& options);
template <typename Native>
absl::Status WritePredict(const Native& call, const EncodeOptions& options,
                          AddTensor add, google::protobuf::Message& message);

template <typename Message, typename Ours, typename Native, typename Options>
struct PredictRow : ConversionTypes<Ours, Native, Options, EncodeOptions> {
  static constexpr bool kIsRequest = requires(Ours call) { call.inputs(); };

  static const auto& TensorsOf(const Message& message) {
    if constexpr (kIsRequest) {
      return message.inputs();
    } else {
      return message.outputs();
    }
  }

  static absl::StatusOr<Tensor> DecodeOne(
      const google::protobuf::Message& tensor, const DecodeOptions& options) {
    using Map = std::remove_cvref_t<decltype(TensorsOf(Message()))>;
    return FromProto(static_cast<const typename Map::mapped_type&>(tensor),
                     options);
  }

  static google::protobuf::Message& Add(google::protobuf::Message& message,
                                        const std::string& name) {
    if constexpr (kIsRequest) {
      return (*static_cast<Message&>(message).mutable_inputs())[name];
    } else {
      return (*static_cast<Message&>(message).mutable_outputs())[name];
    }
  }

  static absl::StatusOr<Native> Read(const Message& message,
                                     const Options& options) {
    TensorsInMessage tensors = {{}, DecodeOne};
    for (const auto& entry : TensorsOf(message)) {
      tensors.by_name[entry.first] = &entry.second;
    }
    return ReadPredict<Native>(
        message, tensors, {Aliasing::kNever, options.lenient, options.limits});
  }

  static absl::Status Write(const Native& call, const EncodeOptions& options,
                            Message& message) {
    return WritePredict(call, options, Add, message);
  }
};

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_INTERNAL_PREDICT_CONVERSION_H_
