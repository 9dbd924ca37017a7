#include "python/arrays.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <string>

#include "nanobind/ndarray.h"
#include "tensorwire/copy.h"

#define NPY_NO_DEPRECATED_API NPY_1_23_API_VERSION
#define NPY_TARGET_VERSION NPY_1_23_API_VERSION
#include "numpy/arrayobject.h"

namespace tensorwire::python {
namespace {

constexpr int64_t kLongCopy = 1 << 16;

void ImportNumpy() {
  if (PyArray_API == nullptr && CallApi(_import_array) < 0)
    throw nb::python_error();
}

PyArrayObject* AsArray(nb::handle object) {
  return reinterpret_cast<PyArrayObject*>(object.ptr());
}

// Borrowed, and kept for good.
PyArray_Descr* DescriptorOf(DType dtype) {
  static std::array<PyObject*, 64> known = {};
  PyObject*& descriptor = known.at(static_cast<size_t>(dtype));
  if (descriptor == nullptr) {
    const std::string code(GetDTypeInfo(dtype).numpy_code);
    descriptor = Call(Import("tensorwire._dtypes", "numpy_dtype"),
                      ToString(dtype).c_str(), code.c_str())
                     .release()
                     .ptr();
  }
  return reinterpret_cast<PyArray_Descr*>(descriptor);
}

DType DTypeOfArray(PyArrayObject* array) {
  static std::array<DType, NPY_NTYPES_LEGACY> known = {};
  const int number = PyArray_TYPE(array);
  const nb::handle descriptor(
      reinterpret_cast<PyObject*>(PyArray_DESCR(array)));
  const bool is_number = PyTypeNum_ISNUMBER(number);
  if (!is_number) return DTypeOfObject(descriptor);
  if (known[number] == DType::kInvalid)
    known[number] = DTypeOfObject(descriptor);
  return known[number];
}

template <typename Byte>
BasicTensorView<Byte> StridedView(Byte* data, DType dtype, Dims dims,
                                  Dims strides) {
  const bool is_empty = std::ranges::count(dims, 0) > 0;
  if (data == nullptr && !is_empty)
    throw nb::value_error("the array has no memory of its own to read");
  int64_t before = 0;
  int64_t after = is_empty ? 0 : GetDTypeInfo(dtype).size;
  for (size_t axis = 0; !is_empty && axis < dims.size(); ++axis)
    (strides[axis] < 0 ? before : after) +=
        std::abs(strides[axis]) * (dims[axis] - 1);
  const std::span memory(data - before, before + after);
  return OrRaise(
      BasicTensorView<Byte>::FromBytes(memory, dtype, dims, strides, before));
}

template <typename Byte>
BasicTensorView<Byte> ViewOfNumbers(PyArrayObject* array, DType dtype) {
  if (PyArray_ITEMSIZE(array) != GetDTypeInfo(dtype).size ||
      GetDTypeInfo(dtype).kind == DTypeKind::kBytes) {
    throw nb::value_error(
        ("the array's elements are not " + ToString(dtype)).c_str());
  }
  const auto rank = static_cast<size_t>(PyArray_NDIM(array));
  return StridedView(static_cast<Byte*>(PyArray_DATA(array)), dtype,
                     std::span<const int64_t>(PyArray_DIMS(array), rank),
                     std::span<const int64_t>(PyArray_STRIDES(array), rank));
}

// The elements borrow from a list of their own, which no other thread can
// change.
Tensor StringTensor(nb::handle array, Dims dims) {
  const auto items =
      nb::cast<nb::list>(Call(Call(array.attr("ravel")).attr("tolist")));
  const auto elements = std::make_shared<
      std::pair<std::vector<std::string_view>, std::shared_ptr<const void>>>();
  elements->second = Keep(items);
  elements->first.reserve(items.size());
  for (const nb::handle item : items) {
    Py_ssize_t size = 0;
    const char* data = nullptr;
    if (PyBytes_Check(item.ptr())) {
      data = PyBytes_AsString(item.ptr());
      size = PyBytes_Size(item.ptr());
    } else if (PyUnicode_Check(item.ptr())) {
      data = PyUnicode_AsUTF8AndSize(item.ptr(), &size);
    } else {
      PyErr_Format(PyExc_ValueError,
                   "element %zu is a %s; the values must be all strings, or "
                   "all numbers in an array of a numeric dtype",
                   elements->first.size(), nb::inst_name(item).c_str());
    }
    if (data == nullptr) throw nb::python_error();
    elements->first.emplace_back(data, size);
  }
  return {OrRaise(TensorView::Of(elements->first, dims)), elements};
}

// Without data, it has new memory.
nb::object NewArray(const TensorView& like, const std::byte* data, int flags) {
  PyArray_Descr* const descriptor = DescriptorOf(like.dtype());
  Py_INCREF(reinterpret_cast<PyObject*>(descriptor));
  return Checked(CallApi(PyArray_NewFromDescr, &PyArray_Type, descriptor,
                         like.rank(), like.shape().dims().data(),
                         data != nullptr ? like.byte_strides().data() : nullptr,
                         const_cast<std::byte*>(data), flags, nullptr));
}

// Another core has often just read a long string from its file. memcpy's string
// instruction is slow on bytes in that core's cache, so this fetches ahead.
nb::object BytesOfElement(std::string_view text) {
  constexpr size_t kLine = 64;
  constexpr size_t kAhead = 2 << 10;
  const bool is_long = text.size() > 4 * kAhead;
  nb::object bytes = Checked(PyBytes_FromStringAndSize(
      is_long ? nullptr : text.data(), std::ssize(text)));
  if (!is_long) return bytes;
  char* out = PyBytes_AsString(bytes.ptr());
  for (; text.size() > kAhead; text.remove_prefix(kLine), out += kLine) {
    __builtin_prefetch(&text[kAhead]);
    __builtin_prefetch(out + kAhead, /*rw=*/1);
    std::memcpy(out, text.data(), kLine);
  }
  text.copy(out, text.size());
  return bytes;
}

nb::object StringArray(const Tensor& tensor) {
  const Tensor packed =
      tensor.view().is_contiguous() && tensor.view().is_aligned()
          ? tensor
          : OrRaise(Tensor::CopyOf(tensor));
  nb::object array = NewArray(packed, nullptr, 0);
  auto** out = static_cast<PyObject**>(PyArray_DATA(AsArray(array)));
  // Neighbours that view the same bytes, as a column of tags does, share one
  // object.
  nb::object bytes;
  std::string_view last;
  for (const std::string_view text : OrRaise(packed.As<std::string_view>())) {
    if (!bytes.is_valid() || text.data() != last.data() ||
        text.size() != last.size()) {
      bytes = BytesOfElement(text);
      last = text;
    }
    Py_XDECREF(std::exchange(*out++, bytes.inc_ref().ptr()));
  }
  return array;
}

}  // namespace

BorrowedBytes::BorrowedBytes(nb::handle object, bool outlives_call)
    : is_immutable(PyBytes_Check(object.ptr())) {
  if (is_immutable) {
    shared = {{PyBytes_AsString(object.ptr()),
               static_cast<size_t>(PyBytes_Size(object.ptr()))},
              outlives_call ? Keep(nb::borrow(object)) : nullptr};
    return;
  }
  // While the view lives, the object cannot be resized.
  const nb::object view =
      Call(Import("tensorwire._arguments", "message_view"), object);
  Py_buffer buffer;
  if (PyObject_GetBuffer(view.ptr(), &buffer, PyBUF_FULL_RO) < 0)
    throw nb::python_error();
  shared = {
      {static_cast<const char*>(buffer.buf), static_cast<size_t>(buffer.len)},
      Keep(view)};
  PyBuffer_Release(&buffer);
  const nb::object base = view.attr("obj");
  is_immutable = PyBytes_CheckExact(base.ptr());
}

DType DTypeOfObject(nb::handle dtype) {
  const nb::str name(Call(Import("tensorwire._dtypes", "name_of"), dtype));
  return OrRaise(ParseDType(name.c_str()), PyExc_ValueError);
}

std::optional<TensorView> ViewOfPlainArray(nb::handle object) {
  ImportNumpy();
  if (!PyArray_CheckExact(object.ptr())) return std::nullopt;
  PyArrayObject* const array = AsArray(object);
  const bool is_number = PyArray_ISNUMBER(array);
  if (!is_number || PyArray_ISBYTESWAPPED(array)) return std::nullopt;
  return ViewOfNumbers<const std::byte>(array, DTypeOfArray(array));
}

std::optional<Tensor> TensorOfArray(nb::handle object) {
  ImportNumpy();
  if (!PyArray_CheckExact(object.ptr())) return std::nullopt;
  PyArrayObject* const array = AsArray(object);
  const DType dtype = DTypeOfArray(array);
  const std::span<const int64_t> dims(PyArray_DIMS(array), PyArray_NDIM(array));
  if (dtype == DType::kString)
    return StringTensor(object, std::vector(dims.begin(), dims.end()));
  if (PyArray_ISBYTESWAPPED(array))
    return TensorOfArray(
        Call(object.attr("astype"),
             Call(object.attr("dtype").attr("newbyteorder"), "=")));
  return Tensor(ViewOfNumbers<const std::byte>(array, dtype),
                Keep(nb::borrow(object)));
}

MutableTensorView WritableViewOf(nb::handle out) {
  ImportNumpy();
  // A masked array would go on hiding what is written.
  if (!PyArray_CheckExact(out.ptr()) &&
      (!PyArray_Check(out.ptr()) || nb::hasattr(out, "mask"))) {
    throw nb::type_error(("out must be a NumPy array, not " +
                          std::string(nb::inst_name(out).c_str()))
                             .c_str());
  }
  PyArrayObject* const array = AsArray(out);
  const DType dtype = DTypeOfArray(array);
  if (dtype == DType::kString)
    throw nb::value_error("out must be an array of numbers");
  if (!PyArray_ISWRITEABLE(array)) throw nb::value_error("out is read-only");
  if (PyArray_ISBYTESWAPPED(array))
    throw nb::value_error("out must be in this machine's byte order");
  return ViewOfNumbers<std::byte>(array, dtype);
}

Tensor TensorOfDlpack(nb::handle capsule) {
  using Foreign = nb::ndarray<nb::ro, nb::device::cpu>;
  Foreign foreign;
  if (!nb::try_cast(capsule, foreign, /*convert=*/false))
    throw nb::value_error("the array is not in the CPU's memory");
  const nb::dlpack::dtype type = foreign.dtype();
  const auto info =
      std::ranges::find_if(AllDTypes(), [&](const DTypeInfo& one) {
        return one.dlpack_code == type.code && 8 * one.size == type.bits &&
               type.lanes == 1;
      });
  if (info == AllDTypes().end())
    throw nb::value_error("no tensor has the array's dtype");
  std::vector<int64_t> strides(foreign.stride_ptr(),
                               foreign.stride_ptr() + foreign.ndim());
  for (int64_t& stride : strides) stride *= info->size;
  const nb::capsule owner(new Foreign(foreign), [](void* kept) noexcept {
    delete static_cast<Foreign*>(kept);
  });
  return {
      StridedView(static_cast<const std::byte*>(foreign.data()), info->dtype,
                  std::span(foreign.shape_ptr(), foreign.ndim()), strides),
      Keep(owner)};
}

nb::object ArrayOf(const Tensor& tensor, Memory memory) {
  ImportNumpy();
  const TensorView& view = tensor;
  if (view.dtype() == DType::kString) return StringArray(tensor);
  if (memory == Memory::kCopy || view.num_elements() == 0) {
    nb::object array = NewArray(view, nullptr, 0);
    const std::span out(static_cast<std::byte*>(PyArray_DATA(AsArray(array))),
                        view.size_bytes());
    if (view.is_contiguous() && view.size_bytes() < kLongCopy) {
      std::copy_n(view.data(), out.size(), out.data());
    } else {
      OrRaise(WithoutGil([&] {
        return Copy(view, *MutableTensorView::FromBytes(out, view.dtype(),
                                                        view.shape()));
      }));
    }
    return array;
  }
  nb::object array = NewArray(
      view, view.data(), memory == Memory::kTake ? NPY_ARRAY_WRITEABLE : 0);
  using Owner = std::shared_ptr<const void>;
  nb::capsule base(new Owner(tensor.owner()), [](void* kept) noexcept {
    delete static_cast<Owner*>(kept);
  });
  if (PyArray_SetBaseObject(AsArray(array), base.release().ptr()) < 0)
    throw nb::python_error();
  return array;
}

}  // namespace tensorwire::python
