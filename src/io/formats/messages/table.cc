#include <array>

#include "io/document/message_type.h"
#include "io/formats/table_row.h"

namespace tensorwire::internal {

std::span<const MessageType* const> MessageTypeTable() {
  static const std::array table = {
      TW_ROW(MessageType, kTensorProtoType),
      TW_ROW(MessageType, kTensorDescriptionType),
      TW_ROW(MessageType, kTensorInfoType),
      TW_ROW(MessageType, kTypeSpecProtoType),
      TW_ROW(MessageType, kTensorSpecProtoType),
      TW_ROW(MessageType, kStructuredValueType),
      TW_ROW(MessageType, kDatasetSpecType),
      TW_ROW(MessageType, kSignatureDefMapType),
      TW_ROW(MessageType, kPredictRequestType),
      TW_ROW(MessageType, kPredictResponseType),
      TW_ROW(MessageType, kPredictionLogType),
      TW_ROW(MessageType, kModelMetadataType),
      TW_ROW(MessageType, kSavedModelType),
      TW_ROW(MessageType, kGraphDefType),
      TW_ROW(MessageType, kMetaGraphDefType),
      TW_ROW(MessageType, kRunMetadataType),
      TW_ROW(MessageType, kEventType),
      TW_ROW(MessageType, kExampleType),
      TW_ROW(MessageType, kSequenceExampleType),
      TW_ROW(MessageType, kClassificationRequestType),
      TW_ROW(MessageType, kRegressionRequestType),
      TW_ROW(MessageType, kMultiInferenceRequestType),
      TW_ROW(MessageType, kModelInferRequestType),
      TW_ROW(MessageType, kModelInferResponseType),
      TW_ROW(MessageType, kOipMetadataType),
  };
  return table;
}

}  // namespace tensorwire::internal
