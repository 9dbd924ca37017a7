// Values and REST replies as JSON in memory.

#include "tensorwire/json.h"

#include <string>
#include <string_view>
#include <variant>

#include "python/values.h"
#include "tensorwire/rest.h"

namespace tensorwire::python {
namespace {

nb::bytes JsonOfObject(nb::handle object, const nb::dict& limits) {
  const Value value = ValueOf(object);
  const ToJsonOptions options = {LimitsOf(limits)};
  return BytesObject(OrRaise(WithoutGil([&] {
    return std::visit([&](const auto& one) { return ToJson(one, options); },
                      value);
  })));
}

nb::object ObjectOfJson(nb::handle data, nb::handle dtype,
                        const nb::dict& limits) {
  BorrowedBytes json(data);
  // The reader may look at a byte twice, and another thread could change it.
  if (!json.is_immutable)
    json.shared = SharedBytes::FromString(std::string(json.shared.bytes));
  const FromJsonOptions options = {.dtype = OptionalDType(dtype),
                                   .limits = LimitsOf(limits)};
  return ObjectOf(
      OrRaise(WithoutGil([&] { return FromJson(json.shared.bytes, options); })),
      Memory::kTake);
}

nb::bytes RestReplyOfDict(const nb::dict& outputs, bool by_rows,
                          const nb::dict& keywords) {
  PredictResponse response;
  for (const nb::handle item : outputs.items())
    response.outputs.emplace(NameOf(item[0]), DenseOf(item[1]));
  const RestForm form = by_rows ? RestForm::kRows : RestForm::kColumns;
  const Limits limits = LimitsOf(keywords);
  return BytesObject(
      OrRaise(WithoutGil([&] { return ToRestJson(response, form, limits); })));
}

}  // namespace

void DefineJson(nb::module_& native) {
  using nb::arg;
  native.def("to_json", JsonOfObject, arg().none(), arg());
  native.def("from_json", ObjectOfJson, arg().none(), arg().none(), arg());
  native.def("to_rest_reply", RestReplyOfDict);
}

}  // namespace tensorwire::python
