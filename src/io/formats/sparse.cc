// The result of tf.io.serialize_sparse, which only its reader can know for one.

#include "core/base/errors.h"
#include "io/formats/message.h"

namespace tensorwire::internal {
namespace {

absl::StatusOr<Document> ReadSerializedSparse(const SharedBytes& bytes,
                                              const ReadOptions& options) {
  const DecodeOptions decode = {Aliasing::kAlways, options.lenient,
                                options.limits};
  TW_ASSIGN_OR_RETURN(const Tensor tensor, Decode(bytes, decode));
  TW_ASSIGN_OR_RETURN(Composite sparse, DeserializeComposite(tensor, decode));
  TW_RETURN_IF_ERROR(sparse.spec().AsSparse().status());
  return LoneValue(std::move(sparse));
}

absl::Status WriteSerializedSparse(const Document& document, Sink& sink,
                                   const WriteOptions& options) {
  TW_ASSIGN_OR_RETURN(Value value, OnlyPlainValue(document.values()));
  const auto* const composite = std::get_if<Composite>(&value);
  if (composite == nullptr || !composite->spec().AsSparse().ok()) {
    return Invalid("the format 'sparse' holds a sparse value, not ",
                   SpecOf(value));
  }
  WriteOptions sparse = options;
  if (sparse.form != CompositeForm::kSparseVariants) {
    sparse.form = CompositeForm::kSparseStrings;
  }
  return WriteMessage(LoneValue(std::move(value)), MessageFormat::kBinary, sink,
                      sparse);
}

}  // namespace

extern const Format kSparseFormat = {
    .name = "sparse",
    .summary = "the TensorProto of tf.io.serialize_sparse",
    .holds = Holds::kValue,
    .read = ReadWhole<ReadSerializedSparse>,
    .write = WriteSerializedSparse};

}  // namespace tensorwire::internal
