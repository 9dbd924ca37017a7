#include <array>

#include "io/document/format.h"
#include "io/formats/table_row.h"

namespace tensorwire::internal {

std::span<const Format* const> FormatTable() {
  static const std::array table = {
      TW_ROW(Format, kBinaryFormat),       TW_ROW(Format, kDelimitedFormat),
      TW_ROW(Format, kTextFormat),         TW_ROW(Format, kJsonFormat),
      TW_ROW(Format, kValuesFormat),       TW_ROW(Format, kSparseFormat),
      TW_ROW(Format, kNpyFormat),          TW_ROW(Format, kNpzFormat),
      TW_ROW(Format, kTwaFormat),          TW_ROW(Format, kHurrayFormat),
      TW_ROW(Format, kSavedModelFormat),   TW_ROW(Format, kCheckpointFormat),
      TW_ROW(Format, kRecordsFormat),      TW_ROW(Format, kSafetensorsFormat),
      TW_ROW(Format, kSavedDatasetFormat), TW_ROW(Format, kRestRowsFormat),
      TW_ROW(Format, kRestColumnsFormat),  TW_ROW(Format, kJsonLinesFormat),
      TW_ROW(Format, kCsvFormat),          TW_ROW(Format, kOnnxTensorFormat),
      TW_ROW(Format, kOipFormat),
  };
  return table;
}

}  // namespace tensorwire::internal
