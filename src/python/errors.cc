#include "python/errors.h"

#include <string>

#include "absl/strings/str_join.h"
#include "tensorwire/remedy.h"
#include "tensorwire/status.h"

namespace tensorwire::python {
namespace {

std::string KeywordAdvice(const Remedy& remedy) {
  const std::string choices =
      Printable(absl::StrJoin(remedy.choices, "' or '"));
  using enum Remedy::Kind;
  switch (remedy.kind) {
    case kRaiseLimit:
      return "to allow it, pass a larger " + choices + "=";
    case kLenient:
      return "lenient=True reads it anyway";
    case kChooseTags:
      return "choose with tags=";
    case kSetType:
      return "try tensorwire.load with type='" + choices + "'";
    case kSetInputFormat:
    case kSetOutputFormat:
      return "try format='" + choices + "'";
    case kSetDType:
      return "say which it is with dtype='" + choices + "'";
    case kSkipDamaged:
      return "skip_damaged=True skips the damaged records";
    default:
      return "";
  }
}

PyObject* ExceptionFor(const absl::Status& error, PyObject* if_missing) {
  const std::vector<Remedy> remedies = RemediesOf(error);
  using enum absl::StatusCode;
  switch (error.code()) {
    case kInvalidArgument:
    case kDataLoss:
    case kOutOfRange:
    case kUnimplemented:
      return PyExc_ValueError;
    case kNotFound:
      return remedies.empty() ? if_missing : PyExc_KeyError;
    case kAborted:  // An array changed during the call.
      return PyExc_RuntimeError;
    case kPermissionDenied:
      return PyExc_PermissionError;
    case kResourceExhausted:  // A full disk has the same code.
      return !remedies.empty() ||
                     error.message().find("out of memory") != std::string::npos
                 ? PyExc_MemoryError
                 : PyExc_OSError;
    default:
      return PyExc_OSError;
  }
}

}  // namespace

std::string Explain(const absl::Status& error) {
  std::string text(error.message());
  for (const Remedy& remedy : RemediesOf(error)) {
    if (const std::string advice = KeywordAdvice(remedy); !advice.empty())
      text += "; " + advice;
  }
  return text;
}

void Raise(const absl::Status& error, PyObject* if_missing) {
  if (PyErr_Occurred() != nullptr) throw nb::python_error();
  const std::string text = Explain(error);
  const nb::object words = nb::steal(
      PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "backslashreplace"));
  if (words.is_valid())
    PyErr_SetObject(ExceptionFor(error, if_missing), words.ptr());
  throw nb::python_error();
}

void RaiseFromWriting(const absl::Status& error) {
  for (const Remedy& remedy : RemediesOf(error)) {
    if (remedy.kind != Remedy::Kind::kSetDType || remedy.choices.empty())
      continue;
    Raise(absl::InvalidArgumentError(std::string(error.message()) +
                                     "; to accept that, pass an array of " +
                                     remedy.choices[0]));
  }
  Raise(error, PyExc_FileNotFoundError);
}

absl::Status SignalWatch::Check() {
  // Taking the GIL can mean waiting for another thread, so not too often.
  const auto now = std::chrono::steady_clock::now();
  if (now < next_check_) return absl::OkStatus();
  next_check_ = now + std::chrono::milliseconds(100);
  const GilHeld held;
  return PyErr_CheckSignals() == 0 ? absl::OkStatus()
                                   : absl::CancelledError("interrupted");
}

void SignalWatch::operator()(int64_t bytes) {
  if (++calls_ % 1024 != 0 && bytes - bytes_ < 1 << 20) return;
  bytes_ = bytes;
  if (!Check().ok()) throw Interrupted();
}

Limits LimitsOf(const nb::dict& keywords) {
  Limits limits;
  for (const auto [keyword, value] : keywords) {
    const std::string name = nb::str(keyword).c_str();
    int64_t depth = limits.max_depth;
    int64_t* const limit =
        name == "max_fill_bytes"       ? &limits.max_fill_bytes
        : name == "max_index_bytes"    ? &limits.max_index_bytes
        : name == "max_message_bytes"  ? &limits.max_message_bytes
        : name == "max_expanded_bytes" ? &limits.max_expanded_bytes
        : name == "max_depth"          ? &depth
                                       : nullptr;
    if (limit == nullptr)
      throw nb::type_error(("unexpected keyword '" + name + "'").c_str());
    if (!nb::try_cast(value, *limit) || *limit < 0 || depth > 1000)
      throw nb::value_error(
          (name + " is out of range, or is not an integer").c_str());
    limits.max_depth = static_cast<int>(depth);
  }
  return limits;
}

}  // namespace tensorwire::python
