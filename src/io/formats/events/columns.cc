#include <set>

#include "core/base/errors.h"
#include "core/tensor/layout.h"
#include "core/tensor/tensor_builder.h"
#include "io/document/entries.h"
#include "io/formats/events/events.h"
#include "io/formats/events/scanner.h"
#include "io/records/reading.h"

namespace tensorwire::internal {
namespace {

// The values of one tag. They stack if they differ at most in their first dim.
class TagSeries {
 public:
  explicit TagSeries(const SummaryScanner::Tag& tag)
      : first_shape_(tag.shape), values_(tag.dtype) {
    splits_.Append(int64_t{0});
  }

  void AddStep(int64_t step) { steps_.Append(step); }

  void AddValue(const SummaryScanner::Tag& tag, int64_t step,
                std::string_view elements) {
    const int rank = tag.shape.rank();
    if (tag.dtype != values_.info().dtype || rank != first_shape_.rank() ||
        (rank > 1 && !std::ranges::equal(tag.shape.dims().subspan(1),
                                         first_shape_.dims().subspan(1)))) {
      fault_.Update(Invalid("it is ", TensorSpec{tag.dtype, tag.shape},
                            " at step ", step, ", but was ",
                            TensorSpec{values_.info().dtype, first_shape_},
                            " before"));
      return;
    }
    if (rank > 0) {
      ragged_ |= tag.shape.dim(0) != first_shape_.dim(0);
      if (__builtin_add_overflow(rows_, tag.shape.dim(0), &rows_))
        fault_.Update(Invalid("it has too many rows"));
      splits_.Append(rows_);
    }
    if (values_.info().kind != DTypeKind::kBytes)
      return values_.elements().Append(elements);
    for (size_t at = 0; at < elements.size(); at += sizeof(std::string_view))
      values_.AppendCopy(Load<std::string_view>(&elements[at]));
  }

  // These two use the series up, in this order.
  absl::StatusOr<Value> TakeValues() {
    TW_RETURN_IF_ERROR(fault_);
    DimVector dims = ToVector(first_shape_.dims());
    if (!ragged_) {
      dims.insert(dims.begin(), steps_.count());
      return std::move(values_).Finish(dims);
    }
    dims[0] = rows_;
    TW_ASSIGN_OR_RETURN(Tensor values, std::move(values_).Finish(dims));
    TW_ASSIGN_OR_RETURN(Tensor splits,
                        std::move(splits_).Finish({steps_.count() + 1}));
    return Composite::Ragged(std::move(values), {std::move(splits)});
  }
  absl::StatusOr<Value> TakeSteps() {
    const int64_t count = steps_.count();
    return std::move(steps_).Finish({count});
  }

 private:
  Shape first_shape_;
  TensorBuilder values_;
  TensorBuilder steps_{DType::kInt64};
  TensorBuilder splits_{DType::kInt64};
  int64_t rows_ = 0;
  bool ragged_ = false;
  absl::Status fault_;
};

Entry SeriesEntry(const std::string& name, const absl::StatusOr<Value>& value) {
  return value.ok() ? Entry::Of(name, *value)
                    : RefusedEntry(name, value.status());
}

}  // namespace

absl::StatusOr<Values> ReadEventColumns(RecordReader& records,
                                        const std::optional<std::string>& name,
                                        const DecodeOptions& options) {
  SummaryScanner scanner(options);
  std::vector<std::unique_ptr<TagSeries>> series;
  const auto add = [&](size_t id, int64_t step, std::string_view elements) {
    const SummaryScanner::Tag& tag = scanner.tags()[id];
    if (id >= series.size()) series.resize(id + 1);
    if (series[id] == nullptr) series[id] = std::make_unique<TagSeries>(tag);
    series[id]->AddStep(step);
    if (!name || *name == tag.name) series[id]->AddValue(tag, step, elements);
  };
  TW_RETURN_IF_ERROR(ForEachRecord(records, [&](std::string_view event) {
    return scanner.Scan(event, add);
  }));

  std::set<std::string> names;
  for (const SummaryScanner::Tag& tag : scanner.tags()) names.insert(tag.name);
  Values columns = {.named = true};
  for (size_t id = 0; id < scanner.tags().size(); ++id) {
    const SummaryScanner::Tag& tag = scanner.tags()[id];
    std::string steps_name = tag.name + "/step";
    while (!names.insert(steps_name).second) steps_name += '_';
    const bool is_asked = name.value_or(tag.name) == tag.name;
    columns.entries.push_back(SeriesEntry(
        tag.name, !tag.fault.ok() ? tag.fault
                  : is_asked
                      ? series[id]->TakeValues()
                      : absl::FailedPreconditionError("it was not asked for")));
    columns.entries.push_back(SeriesEntry(
        steps_name, tag.fault.ok() ? series[id]->TakeSteps() : tag.fault));
  }
  std::ranges::sort(columns.entries, {}, &Entry::name);
  return columns;
}

}  // namespace tensorwire::internal
