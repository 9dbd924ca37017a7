// encode and decode, and the other work on single values.

#include "nanobind/stl/optional.h"
#include "nanobind/stl/string.h"
#include "python/values.h"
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

nb::object EncodeObject(nb::handle object, nb::handle dtype,
                        nb::handle encoding) {
  const EncodeOptions options = {EncodingNamed(encoding)};
  Value value = ValueOf(object, OptionalDType(dtype));
  if (const auto* composite = std::get_if<Composite>(&value))
    value = OrRaise(SerializeComposite(*composite));
  const TensorView& view = std::get<Tensor>(value);
  // Varints are measured first, so no other thread may change them meanwhile.
  const bool is_long = view.size_bytes() >= kLongMessage &&
                       options.encoding <= Encoding::kContent;
  const size_t size = OrRaise(EncodedSize(view, options));
  nb::object bytes = nb::steal(
      PyBytes_FromStringAndSize(nullptr, static_cast<Py_ssize_t>(size)));
  if (!bytes.is_valid()) throw nb::python_error();
  const std::span out(PyBytes_AS_STRING(bytes.ptr()), size);
  OrRaise(WithoutGil([&] { return EncodeTo(view, out, options); }, is_long));
  return bytes;
}

nb::object DecodeObject(nb::handle data, bool copy, bool lenient,
                        const nb::kwargs& limits) {
  const BorrowedBytes message(data);
  const DecodeOptions options = {Aliasing::kAlways, lenient,
                                 limits.empty() ? Limits() : LimitsOf(limits)};
  const bool is_long =
      message.is_immutable && std::ssize(message.shared.bytes) >= kLongMessage;
  const Tensor tensor = OrRaise(
      WithoutGil([&] { return Decode(message.shared, options); }, is_long));
  const Memory aliased = copy ? Memory::kCopy : Memory::kBorrow;
  if (DetectCompositeForm(tensor))
    return ObjectOf(OrRaise(DeserializeComposite(tensor, options)), aliased);
  return ArrayOf(
      tensor, tensor.owner() == message.shared.owner ? aliased : Memory::kTake);
}

nb::object DenseForm(nb::handle object, nb::handle padding,
                     const nb::kwargs& limits) {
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
  const nb::gil_scoped_release release;
  return FindDifference(first, second, {relative, absolute});
}

}  // namespace

void DefineCodec(nb::module_& native) {
  using nb::arg;
  native.def(
      "encode", EncodeObject, arg("value"), nb::kw_only(),
      arg("dtype") = nb::none(), arg("encoding") = nb::none(),
      "A serialized TensorProto, with the bytes of tf.io.serialize_tensor.\n\n"
      "`value` is any array, a Ragged or a Sparse. `dtype` casts it, and "
      "refuses what\n"
      "does not fit. `encoding` is 'content', 'fields' or 'smallest'.");
  native.def("decode", DecodeObject, arg("data"), nb::kw_only(),
             arg("copy") = true, arg("lenient") = false, arg("limits"),
             "The array, Ragged or Sparse in a serialized TensorProto.\n\n"
             "With copy=False, it is a read-only view of `data` where it can "
             "be. `lenient`\n"
             "gives TensorFlow's result where that silently misreads. Other "
             "keywords are\n"
             "limits, such as max_fill_bytes.");
  native.def("to_dense", DenseForm, arg("value"), arg("padding").none(),
             arg("limits"));
  native.def("find_difference", DifferenceOf);
  native.def(
      "to_array",
      [](nb::handle object, nb::handle dtype) {
        return ArrayOf(DenseOf(object, OptionalDType(dtype)), Memory::kCopy);
      },
      arg("value"), arg("dtype") = nb::none());
  native.def("describe", [](nb::handle object) {
    return ToString(SpecOf(ValueOf(object)));
  });
}

}  // namespace tensorwire::python
