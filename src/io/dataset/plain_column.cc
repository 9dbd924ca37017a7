#include "io/dataset/plain_column.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cfloat>
#include <cmath>
#include <utility>

#include "absl/base/attributes.h"
#include "core/base/errors.h"
#include "core/base/raw_bytes.h"
#include "core/base/string_building.h"
#include "io/json/element_reader.h"
#include "io/json/plain_text.h"
#include "tensorwire/copy.h"

namespace tensorwire::internal {
namespace {

// A quick FitsFloat32, which may miss. `real` is `number` as a double. Its
// float32 prints back as it if no shorter number rounds to that float32, and no
// number of its own length is nearer.
ABSL_ATTRIBUTE_ALWAYS_INLINE inline bool SurelyFitsFloat32(
    const PlainNumber& number, double real) {
  static constexpr std::array kUnits = {
      1e0,   1e-1,  1e-2,  1e-3,  1e-4,  1e-5,  1e-6,  1e-7,
      1e-8,  1e-9,  1e-10, 1e-11, 1e-12, 1e-13, 1e-14, 1e-15,
      1e-16, 1e-17, 1e-18, 1e-19, 1e-20, 1e-21, 1e-22};
  const double size = std::abs(real);
  const double narrow = static_cast<float>(size);
  const auto places = static_cast<size_t>(-number.exponent);
  if (places >= kUnits.size() || number.digits >= 1'000'000'000)
    return narrow == size;
  // Each bound has a margin of far more than the errors of these doubles.
  const double unit = kUnits[places];
  const double half_gap =
      std::bit_cast<double>(std::bit_cast<uint64_t>(narrow) >> 52 << 52) *
      0x1.001p-24;
  const double error = size - narrow;
  const double down = static_cast<uint32_t>(number.digits) % 10 * unit;
  return (error == 0) | (number.digits < 1'000'000) |
         ((std::abs(error) < std::min(0.4999 * unit, 0.999 * half_gap)) &
          (down - error > half_gap) & (10 * unit - down + error > half_gap));
}

// Whether rounding the double to float32 might differ from rounding its text,
// or might fail.
bool IsCloseCallForFloat32(double real) {
  constexpr uint64_t kTie = 1 << 28;
  const double size = std::abs(real);
  return (std::bit_cast<uint64_t>(real) % (2 * kTie) == kTie) |
         ((size > FLT_MAX) & (size < HUGE_VAL)) |
         ((size < FLT_MIN) & (size > 0));
}

}  // namespace

void PlainColumn::NoteWideInteger(int64_t integer) {
  const auto bits = static_cast<uint64_t>(integer);
  const int needed = SignificantBits(integer < 0 ? -bits : bits);
  seen_.fits_float32 &= needed <= FLT_MANT_DIG;
  seen_.float32_needs_text |= needed > FLT_MANT_DIG;
  if (needed > DBL_MANT_DIG && seen_.beyond_float64.empty())
    seen_.beyond_float64 = Cat(integer);
}

ABSL_ATTRIBUTE_ALWAYS_INLINE inline void PlainColumn::AppendInteger(
    int64_t integer) {
  constexpr uint64_t kExact = 1 << FLT_MANT_DIG;
  if (static_cast<uint64_t>(integer) + kExact > 2 * kExact &&
      seen_.beyond_float64.empty())
    NoteWideInteger(integer);
  seen_.has_integer = true;
  if (seen_.has_float) {
    numbers_.AppendItem(static_cast<double>(integer));
  } else {
    numbers_.AppendItem(integer);
  }
}

void PlainColumn::TurnIntegersToReals() {
  for (int64_t at = 0; at < numbers_.size(); at += sizeof(double)) {
    char* const number = numbers_.data() + at;
    Store(number, static_cast<double>(Load<int64_t>(number)));
  }
  seen_.has_float = true;
}

ABSL_ATTRIBUTE_ALWAYS_INLINE inline void PlainColumn::AppendReal(double real) {
  if (!seen_.has_float) [[unlikely]]
    TurnIntegersToReals();
  numbers_.AppendItem(real);
}

// Null for all but the usual numbers.
ABSL_ATTRIBUTE_ALWAYS_INLINE inline const char* PlainColumn::ReadNumber(
    const char* at) {
  PlainNumber number;
  const char* const end = ReadPlainNumber(at, number);
  if (end == nullptr || IsDigit(*end)) return nullptr;
  if (int64_t integer = 0; number.is_integer) {
    if (!ToInteger(number, integer)) return nullptr;
    AppendInteger(integer);
    return end;
  }
  double real = 0;
  if (!RoundToDouble(number, real)) return nullptr;
  if (seen_.fits_float32 && !SurelyFitsFloat32(number, real))
    seen_.fits_float32 = FitsFloat32(real, {at, end});
  AppendReal(real);
  return end;
}

const char* PlainColumn::ReadUnusualElement(const char* at,
                                            std::string& scratch) {
  if (*at == 't' || *at == 'f') {
    AppendInteger(*at == 't' ? 1 : 0);
    return *at == 't' ? SkipJsonWord(at, "true") : SkipJsonWord(at, "false");
  }
  if (*at == '{') {
    at = ReadPlainBase64(at, scratch);
    strings_.AppendCopy(scratch);
    seen_.has_text = true;
    return at;
  }
  double real = 0;
  const char* const end = ReadAnyReal(at, real);
  if (end == nullptr) return nullptr;
  seen_.fits_float32 = seen_.fits_float32 && FitsFloat32(real, {at, end});
  AppendReal(real);
  return end;
}

ABSL_ATTRIBUTE_ALWAYS_INLINE inline const char* PlainColumn::ReadElement(
    const char* at, std::string& scratch) {
  if (*at == '"') {
    std::string_view text;
    at = ReadPlainString(at, scratch, text);
    if (!seen_.has_text)
      (FloatNamed(text) ? seen_.has_float_word : seen_.has_text) = true;
    strings_.AppendCopy(text);
    return at;
  }
  const char* const end = ReadNumber(at);
  return end != nullptr ? end : ReadUnusualElement(at, scratch);
}

const char* PlainColumn::ReadElements(const char* at, int64_t& count,
                                      std::string& scratch) {
  const int64_t before = value_count();
  at = ReadPlainItems(
      at, ']', [&](const char* item) { return ReadElement(item, scratch); });
  count = value_count() - before;
  return at;
}

void PlainColumn::IndexSingles() {
  for (int64_t row = 0; row < singles_; ++row) index_.AddRow(row, 1);
  if (singles_ > 0) seen_.census.length.Add(1);
  has_flat_rows_ |= singles_ > 0;
  seen_.census.present += std::exchange(singles_, -1);
}

// Of a feature, and not of a feature list.
ABSL_ATTRIBUTE_ALWAYS_INLINE inline void PlainColumn::AddRow(int64_t row,
                                                             int64_t length) {
  if (row == singles_ && length == 1) {
    ++singles_;
    return;
  }
  if (singles_ >= 0) IndexSingles();
  index_.AddRow(row, length);
  has_flat_rows_ = true;
  seen_.census.length.Add(length);
  ++seen_.census.present;
}

const char* PlainColumn::ReadList(const char* at, int64_t row,
                                  std::string& scratch) {
  const char first = *SkipJsonSpace(at + 1);
  int64_t count = 0;
  if (first != '[' && first != ']') {
    at = ReadElements(at, count, scratch);
    AddRow(row, count);
    return at;
  }
  int64_t steps = 0;
  at = ReadPlainItems(at, ']', [&](const char* step) -> const char* {
    if (*step != '[') return nullptr;
    step = ReadElements(step, count, scratch);
    index_.AddStep(value_count(), /*is_kindless=*/false);
    seen_.census.length.Add(count);
    ++steps;
    return step;
  });
  if (singles_ >= 0) IndexSingles();
  index_.AddRow(row, steps);
  if (steps == 0) {
    ++seen_.bare_empties;
    return at;
  }
  seen_.form = FeatureForm::kFeatureList;
  seen_.census.steps.Add(steps);
  ++seen_.census.present;
  return at;
}

const char* PlainColumn::Read(const char* at, int64_t row,
                              std::string& scratch) {
  if (*at == 'n') return SkipJsonWord(at, "null");
  if (*at == '[') return ReadList(at, row, scratch);
  at = ReadElement(at, scratch);
  AddRow(row, 1);
  return at;
}

bool PlainColumn::Finish() {
  if (singles_ > 0) {
    seen_.census.present = singles_;
    seen_.census.length.Add(1);
  }
  if (singles_ > 0 || has_flat_rows_) {
    if (seen_.form == FeatureForm::kFeatureList) return false;
    seen_.form = FeatureForm::kFeature;
  }
  seen_.had_only_empties =
      seen_.form == FeatureForm::kEitherForm && seen_.bare_empties > 0;
  if (seen_.has_float) {
    bool any = false;
    for (const double real : ItemsOf<double>(numbers_))
      any |= IsCloseCallForFloat32(real);
    seen_.float32_needs_text |= any;
  }
  return numbers_.size() == 0 || strings_.count() == 0;
}

absl::StatusOr<Column> PlainColumn::Take(int64_t rows, DType dtype) && {
  const int64_t count = value_count();
  TensorBuilder builder = std::move(strings_);
  if (builder.count() == 0) {
    const DType kept = seen_.has_float ? DType::kFloat64 : DType::kInt64;
    builder =
        TensorBuilder(count > 0 || dtype == DType::kInvalid ? kept : dtype);
    builder.elements() = std::move(numbers_);
  }
  TW_ASSIGN_OR_RETURN(Tensor values, std::move(builder).Finish({count}));
  if (dtype != DType::kInvalid && dtype != values.dtype()) {
    TW_ASSIGN_OR_RETURN(values, Cast(values, dtype));
  }
  if (singles_ == rows) return values;
  if (singles_ >= 0) IndexSingles();
  return index_.MakeColumn(std::move(values), rows,
                           seen_.form == FeatureForm::kFeatureList,
                           RowIndex::Form::kInferred);
}

bool IsPlainlyTyped(const FeatureSurvey::Feature& seen,
                    const FeatureSurvey::Feature& whole) {
  if ((seen.form != FeatureForm::kEitherForm && seen.form != whole.form) ||
      (seen.had_only_empties && whole.form == FeatureForm::kFeatureList))
    return false;
  const bool has_strings = seen.has_text || seen.has_float_word;
  switch (whole.census.dtype) {
    case DType::kString:
      return !seen.has_integer && !seen.has_float;
    case DType::kInt64:
      return !has_strings && !seen.has_float;
    case DType::kFloat32:
      return !has_strings && !seen.float32_needs_text;
    case DType::kFloat64:
      return !has_strings && seen.beyond_float64.empty();
    default:
      return seen.census.present == 0 && seen.bare_empties == 0;
  }
}

}  // namespace tensorwire::internal
