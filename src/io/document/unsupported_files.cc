// Recognizes files that we do not read, so that the error can say what they
// are.

#include "core/wire/wire_format.h"
#include "io/document/format.h"

namespace tensorwire::internal {
namespace {

// Whether `message` has fields, and `accept` takes each of them.
template <typename Accept>
bool AllFields(std::string_view message, Accept accept) {
  WireReader reader(message, /*max_depth=*/0);
  for (WireField field; reader.Next(field);) {
    if (field.type() != WireType::kBytes || !accept(field)) return false;
  }
  return !message.empty() && reader.status().ok();
}

// A map from names to lists of bytes (1), floats (2) or integers (3).
bool IsFeatureMap(std::string_view message) {
  return AllFields(message, [](const WireField& entry) {
    bool has_list = false;
    const auto is_list = [&](const WireField& list) {
      has_list = true;
      return list.number() <= 3;
    };
    const auto is_key_or_feature = [&](const WireField& part) {
      return part.number() == 1 ||
             (part.number() == 2 && AllFields(part.bytes, is_list));
    };
    return entry.number() == 1 && AllFields(entry.bytes, is_key_or_feature) &&
           has_list;
  });
}

}  // namespace

std::string_view DescribeUnsupported(std::string_view bytes) {
  if (bytes.starts_with("\x89HDF\r\n\x1A\n")) {
    return "HDF5, which tensorwire does not read; export a Keras model as a "
           "SavedModel";
  }
  if (bytes.size() >= 8 && bytes.substr(4, 4) == "TFL3") {
    return "a TensorFlow Lite model, which tensorwire does not read";
  }
  if (AllFields(bytes, [](const WireField& field) {
        return field.number() == 1 && IsFeatureMap(field.bytes);
      })) {
    return "a tf.train.Example, which tensorwire does not read";
  }
  return {};
}

}  // namespace tensorwire::internal
