#ifndef TENSORWIRE_TESTING_GENERATORS_H_
#define TENSORWIRE_TESTING_GENERATORS_H_

// Test inputs. The results own their memory. Invalid arguments throw
// std::invalid_argument, which fails the running test with the cause.

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <random>
#include <vector>

#include "absl/status/statusor.h"
#include "tensorwire/composite.h"
#include "tensorwire/serving.h"
#include "tensorwire/tensor.h"

namespace tensorwire {

namespace internal {
Tensor CastOrThrow(const absl::StatusOr<Tensor>& values,
                   std::optional<DType> dtype);
}  // namespace internal

namespace testing {

// Literal<int32_t>({2, 2}, {1, 2, 3, 4}), or Literal({2}, {"a", "b"}). With a
// `dtype` the values are cast: Literal<float>({1}, {0.5}, DType::kFloat16).
template <typename T>
Tensor Literal(Dims dims, std::initializer_list<T> values,
               std::optional<DType> dtype = {}) {
  return internal::CastOrThrow(Tensor::CopyOf(values, dims), dtype);
}

struct GeneratorOptions {
  int max_rank = 4;     // Where the rank is open.
  int64_t max_dim = 5;  // Where a dim is open. It may also be 0.
  // Mixes in NaN, infinities, subnormals, extreme integers, and strings that
  // are not UTF-8. Without it, numbers are small and strings are words.
  bool extreme_values = true;
};

// The same seed gives the same values on every platform and in every release.
// Not thread-safe.
class Generator {
 public:
  explicit Generator(uint64_t seed, const GeneratorOptions& options = {})
      : random_(seed), options_(options) {}

  // From `low` to `high`, both included.
  int64_t NextInteger(int64_t low, int64_t high);
  // Any dtype but variant and resource.
  DType NextDType();

  // Row-major. A dtype of kInvalid, as in the default spec, means any.
  Tensor NextTensor(const TensorSpec& spec = {});

  // The same values in an awkward layout: axes permuted and reversed, gaps
  // between elements and rows, and any alignment.
  Tensor Rearrange(const TensorView& values);

  // A sparse, ragged, IndexedSlices or nested value.
  Composite NextComposite();
  Value NextValue(const ValueSpec& spec);

  // A value for every input, ready for BindInputs. All batch dimensions get the
  // same size.
  NamedValues NextInputs(const Signature& signature);

  // string[count]: records that parse with `spec`. A feature that may be absent
  // sometimes is. With feature lists, they are SequenceExamples.
  Tensor NextExamples(const ExampleSpec& spec, int64_t count);

 private:
  std::vector<int64_t> NextDims(const PartialShape& shape, int min_rank);
  Tensor NextStrings(DType dtype, Dims dims);
  Tensor NextSplits(int64_t rows, int64_t uniform_length, DType dtype,
                    int64_t& total);
  std::vector<Tensor> NextComponents(const TypeSpec& spec);
  std::optional<Value> NextFeature(const FeatureSpec& spec, bool is_list);

  std::mt19937_64 random_;
  GeneratorOptions options_;
  std::optional<int64_t> batch_size_;  // Set during NextInputs.
};

}  // namespace testing
}  // namespace tensorwire

#endif  // TENSORWIRE_TESTING_GENERATORS_H_
