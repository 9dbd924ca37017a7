#ifndef TENSORWIRE_IO_JSON_ELEMENT_READER_H_
#define TENSORWIRE_IO_JSON_ELEMENT_READER_H_

#include <optional>

#include "core/tensor/tensor_builder.h"
#include "io/json/cursor.h"
#include "io/json/plain_number.h"

namespace tensorwire::internal {

// For "NaN", "Infinity" and "-Infinity".
std::optional<double> FloatNamed(std::string_view word);

// The rest of {"b64": "..."}, from its key on.
absl::StatusOr<std::string> ReadBase64Object(JsonCursor& cursor);

// Appends JSON values as elements of one dtype. Each is rounded once, from what
// was written.
class ElementReader {
 public:
  // A dtype that is `guessed` may be kInvalid, and must hold integers exactly.
  ElementReader(DType dtype, bool guessed);

  // `token` is no list. An object is read on from `cursor`.
  absl::Status Read(const JsonToken& token, JsonCursor& cursor) {
    return ReadPlain(token) ? absl::OkStatus() : ReadAny(token, cursor);
  }

  // False if it has done nothing.
  ABSL_ATTRIBUTE_ALWAYS_INLINE bool TryAppend(const PlainNumber& number) {
    if (dtype_ == DType::kFloat32) {
      float rounded = 0;
      if (!RoundToFloat(number, rounded)) return false;
      builder_.Append(rounded);
      return true;
    }
    if (int64_t integer = 0; most_ >= 0)
      return ToInteger(number, integer) && TryAppend(integer);
    // A guess must hold its integers exactly.
    if (double real = 0; dtype_ == DType::kFloat64) {
      if ((number.is_integer && number.digits >> 53 != 0) ||
          !RoundToDouble(number, real))
        return false;
      has_float_ |= !number.is_integer || (number.negative && real == 0);
      builder_.Append(real);
      return true;
    }
    return TryAppendSmallFloat(number);
  }

  // Set if a failure was that of the guess: start again with this dtype.
  std::optional<DType> better_guess() const { return better_guess_; }

  GrowingBytes& elements() { return builder_.elements(); }
  absl::StatusOr<Tensor> Finish(Dims dims) &&;

 private:
  bool TryAppend(int64_t integer) {
    if (integer < least_ || integer > most_) return false;
    Store(builder_.elements().Reserve(sizeof(int64_t)), integer);
    builder_.elements().Advance(builder_.info().size);
    return true;
  }
  bool TryAppendSmallFloat(PlainNumber number);
  // Nearly all elements. False if it has done nothing.
  bool ReadPlain(const JsonToken& token);
  absl::Status ReadAny(const JsonToken& token, JsonCursor& cursor);
  absl::Status ReadObject(JsonCursor& cursor);
  absl::Status ReadNumber(const JsonToken& token, DType dtype, char* out);
  absl::Status ReadBytes(std::string_view bytes);
  absl::Status Guess(DType wanted);

  DType dtype_;
  bool guessed_;
  std::optional<DType> better_guess_;
  TensorBuilder builder_;
  int64_t least_ = 0;  // Of an integer dtype. For any other, above `most_`.
  int64_t most_ = -1;
  bool has_float_ = false;
  absl::Status if_no_float_;
};

}  // namespace tensorwire::internal

#endif  // TENSORWIRE_IO_JSON_ELEMENT_READER_H_
