#include <memory>
#include <utility>

#include "core/base/errors.h"
#include "core/tensor/layout.h"
#include "proto/example/feature_rules.h"
#include "proto/example/gatherer.h"
#include "tensorwire/example.h"

namespace tensorwire {
namespace internal {
namespace {

template <typename RecordAt>
absl::StatusOr<Table> ParseEach(int64_t count, const ExampleOptions& options,
                                std::shared_ptr<const void> owner,
                                RecordAt record_at) {
  if (options.spec) TW_RETURN_IF_ERROR(CheckExampleSpec(*options.spec));
  return CatchOutOfMemory([&]() -> absl::StatusOr<Table> {
    ColumnGatherer gatherer({options.spec ? &*options.spec : nullptr,
                             options.aliasing != Aliasing::kNever, count,
                             options.limits});
    for (int64_t number = 0; number < count; ++number) {
      if (number + 1 < count) PrefetchRecord(record_at(number + 1));
      if (const absl::Status status = gatherer.Add(record_at(number));
          !status.ok()) {
        return Annotate(status, Cat("record ", number));
      }
    }
    return gatherer.TakeTable(std::move(owner));
  });
}

}  // namespace
}  // namespace internal

absl::StatusOr<Table> ParseExamples(std::span<const std::string_view> records,
                                    const ExampleOptions& options) {
  return internal::ParseEach(std::ssize(records), options, nullptr,
                             [&](int64_t number) { return records[number]; });
}

absl::StatusOr<Table> ParseExamples(const Tensor& records,
                                    const ExampleOptions& options) {
  if (records.dtype() != DType::kString)
    return internal::Invalid("records are strings, not ", records.spec());
  return internal::ParseEach(records.view().num_elements(), options,
                             records.owner(), [&](int64_t number) {
                               return internal::Load<std::string_view>(
                                   internal::AddressAt(records, number));
                             });
}

}  // namespace tensorwire
