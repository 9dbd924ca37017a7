// encode and decode, and the other work on single values.

#include "nanobind/stl/optional.h"
#include "nanobind/stl/string.h"
#include "python/values.h"
#include "tensorwire/onnx.h"
#include "tensorwire/wire.h"

namespace tensorwire::python {
namespace {

// Less than this takes less time than handing the GIL over.
constexpr int64_t kLongMessage = 1 << 16;

Encoding EncodingNamed(nb::handle name) {
  if (name.is_none()) return Encoding::kDefault;
  const std::string word = NameOf(name);
  if (word == "content") return Encoding::kContent;
  if (word == "fields") return Encoding::kFields;
  if (word == "smallest") return Encoding::kSmallest;
  throw nb::value_error("encoding must be 'content', 'fields' or 'smallest'");
}

// The three ways to encode in one dialect.
struct TensorFlowWriter {
  auto Size() const { return EncodedSize(view, options); }
  auto To(std::span<char> out) const { return EncodeTo(view, out, options); }
  auto Bytes() const { return Encode(view, options); }

  const TensorView& view;
  EncodeOptions options;
};
struct OnnxWriter {
  auto Size() const { return EncodedOnnxSize(view, options); }
  auto To(std::span<char> out) const {
    return EncodeOnnxTo(view, out, options);
  }
  auto Bytes() const { return EncodeOnnx(view, options); }

  const TensorView& view;
  OnnxOptions options;
};

template <typename Writer>
nb::object Written(const Writer& writer) {
  const bool is_long = writer.view.size_bytes() >= kLongMessage;
  // The size of these depends on elements that another thread may change, so
  // it cannot be asked for in advance.
  if (writer.options.encoding > Encoding::kContent) {
    return BytesObject(
        OrRaise(WithoutGil([&] { return writer.Bytes(); }, is_long)));
  }
  const size_t size = OrRaise(writer.Size());
  nb::object bytes = nb::steal(
      PyBytes_FromStringAndSize(nullptr, static_cast<Py_ssize_t>(size)));
  if (!bytes.is_valid()) throw nb::python_error();
  const std::span out(PyBytes_AsString(bytes.ptr()), size);
  OrRaise(WithoutGil([&] { return writer.To(out); }, is_long));
  return bytes;
}

nb::object EncodeObject(nb::handle object, nb::handle dtype,
                        nb::handle encoding) {
  const EncodeOptions options = {EncodingNamed(encoding)};
  // An owner would cost a small array a tenth of its time.
  if (const auto view = ViewOfPlainArray(object); view && dtype.is_none())
    return Written(TensorFlowWriter{*view, options});
  Value value = ValueOf(object, OptionalDType(dtype));
  if (const auto* composite = std::get_if<Composite>(&value))
    value = OrRaise(SerializeComposite(*composite));
  return Written(TensorFlowWriter{std::get<Tensor>(value), options});
}

nb::object EncodeOnnxObject(nb::handle object, nb::handle dtype,
                            nb::handle encoding) {
  const OnnxOptions options = {EncodingNamed(encoding)};
  const Value value = ValueOf(object, OptionalDType(dtype));
  const auto* const dense = std::get_if<Tensor>(&value);
  if (dense == nullptr) {
    const std::string error =
        "an ONNX tensor is dense, and cannot hold " + ToString(SpecOf(value));
    throw nb::value_error(error.c_str());
  }
  return Written(OnnxWriter{*dense, options});
}

// As bool() in Python, where the call would be a tenth of a short decode.
bool IsTrue(nb::handle flag) {
  const int truth = CallApi(PyObject_IsTrue, flag.ptr());
  if (truth < 0) throw nb::python_error();
  return truth != 0;
}

// Unless `given_as_onnx` is set, the bytes tell whose TensorProto they are.
nb::object DecodeObject(nb::handle data, nb::handle copy_flag,
                        nb::handle lenient_flag, const nb::dict& limits,
                        std::optional<bool> given_as_onnx) {
  const bool copy = IsTrue(copy_flag);
  const bool lenient = IsTrue(lenient_flag);
  BorrowedBytes message(data, /*outlives_call=*/!copy);
  // The decoder may read a byte twice, and another thread could change it.
  if (copy && !message.is_immutable)
    message.shared = SharedBytes::FromString(std::string(message.shared.bytes));
  const DecodeOptions options = {Aliasing::kAlways, lenient,
                                 limits.empty() ? Limits() : LimitsOf(limits)};
  const bool is_long = std::ssize(message.shared.bytes) >= kLongMessage;
  bool is_onnx = false;
  const absl::StatusOr<Tensor> decoded = WithoutGil(
      [&] {
        is_onnx =
            given_as_onnx ? *given_as_onnx : IsOnnxTensor(message.shared.bytes);
        return is_onnx ? DecodeOnnx(message.shared, options)
                       : Decode(message.shared, options);
      },
      is_long);
  OrRaise(decoded.status());
  const Tensor& tensor = *decoded;
  const Memory aliased = copy ? Memory::kCopy : Memory::kBorrow;
  if (!is_onnx && DetectCompositeForm(tensor))
    return ObjectOf(OrRaise(DeserializeComposite(tensor, options)), aliased);
  return ArrayOf(
      tensor, tensor.owner() == message.shared.owner ? aliased : Memory::kTake);
}

nb::object DenseForm(nb::handle object, nb::handle padding,
                     const nb::dict& limits) {
  const Value value = ValueOf(object);
  const auto& composite = std::get<Composite>(value);
  DenseOptions options = {.limits = LimitsOf(limits)};
  if (!padding.is_none())
    options.padding = DenseOf(padding, DenseOf(object.attr("values")).dtype());
  return ArrayOf(
      OrRaise(WithoutGil([&] { return composite.ToDense(options); })),
      Memory::kTake);
}

std::optional<std::string> DifferenceOf(nb::handle actual, nb::handle expected,
                                        double relative, double absolute) {
  const Value first = ValueOf(actual);
  const Value second = ValueOf(expected);
  const GilReleased released;
  return FindDifference(first, second, {relative, absolute});
}

}  // namespace

void DefineCodec(nb::module_& native) {
  using nb::arg;
  native.def("encode", EncodeObject, arg().none(), arg().none(), arg().none());
  native.def("encode_onnx", EncodeOnnxObject, arg().none(), arg().none(),
             arg().none());
  native.def("decode", DecodeObject, arg().none(), arg().none(), arg().none(),
             arg(), arg().none());
  native.def("to_dense", DenseForm, arg("value"), arg("padding").none(),
             arg("limits"));
  native.def("find_difference", DifferenceOf, arg().none(), arg().none(), arg(),
             arg());
  native.def(
      "to_array",
      [](nb::handle object, nb::handle dtype) {
        return ArrayOf(DenseOf(object, OptionalDType(dtype)), Memory::kCopy);
      },
      arg("value").none(), arg("dtype") = nb::none());
}

}  // namespace tensorwire::python
