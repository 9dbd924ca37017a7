#ifndef TENSORWIRE_DLPACK_H_
#define TENSORWIRE_DLPACK_H_

// DLPack import and export. Header-only, over your own
// <dlpack/dlpack.h> (0.6 or later): include that first if it has another name.
// The functions are thread-safe.

#include <algorithm>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#ifndef DLPACK_DLPACK_H_
#include <dlpack/dlpack.h>
#endif

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "tensorwire/dtype.h"
#include "tensorwire/status.h"
#include "tensorwire/tensor.h"
#include "tensorwire/view.h"

namespace tensorwire {

// Borrows the memory of `tensor`, which the CPU must be able to read.
inline absl::StatusOr<MutableTensorView> ViewOfDLPack(const DLTensor& tensor) {
  const DLDeviceType device = tensor.device.device_type;
  if (device != kDLCPU && device != kDLCUDAHost && device != kDLROCMHost &&
      device != kDLCUDAManaged) {
    return absl::InvalidArgumentError("the DLPack tensor is not on the CPU");
  }
  const auto info =
      std::ranges::find_if(AllDTypes(), [&](const DTypeInfo& row) {
        return row.dlpack_code == tensor.dtype.code &&
               row.size * 8 == tensor.dtype.bits && tensor.dtype.lanes == 1;
      });
  if (info == AllDTypes().end()) {
    return absl::InvalidArgumentError(absl::StrCat(
        "no dtype has DLPack code ", int{tensor.dtype.code}, ", ",
        int{tensor.dtype.bits}, " bits and ", tensor.dtype.lanes, " lanes"));
  }
  if (tensor.ndim < 0) return absl::InvalidArgumentError("ndim is negative");
  TW_ASSIGN_OR_RETURN(const Shape shape,
                      Shape::Make(std::span(tensor.shape, tensor.ndim)));
  std::vector<int64_t> strides(tensor.ndim);
  int64_t dense = 1;
  int64_t before = 0;  // Bytes below element [0, ..., 0].
  int64_t size = shape.num_elements() > 0 ? info->size : 0;
  for (int axis = tensor.ndim - 1; axis >= 0 && size > 0; --axis) {
    if (shape.dim(axis) == 1) continue;
    const int64_t step =
        tensor.strides != nullptr ? tensor.strides[axis] : dense;
    int64_t reach = 0;
    if (__builtin_mul_overflow(step, info->size, &strides[axis]) ||
        __builtin_mul_overflow(strides[axis],
                               (shape.dim(axis) - 1) * (step < 0 ? -1 : 1),
                               &reach) ||
        __builtin_add_overflow(size, reach, &size)) {
      return absl::InvalidArgumentError("the DLPack strides overflow int64");
    }
    before += step < 0 ? reach : 0;
    dense *= shape.dim(axis);
  }
  if (size > 0 && tensor.data == nullptr) {
    return absl::InvalidArgumentError("the DLPack tensor has no data");
  }
  auto* const data = static_cast<std::byte*>(tensor.data);
  return MutableTensorView::FromBytes(
      std::span(size > 0 ? data + tensor.byte_offset - before : data, size),
      info->dtype, shape.dims(), strides, before);
}

// `Managed` is DLManagedTensor or DLManagedTensorVersioned. On success the
// tensor owns `managed`, and calls its deleter when the last copy dies. On
// failure the caller still owns it.
template <typename Managed>
absl::StatusOr<Tensor> FromDLPack(Managed* managed) {
  if constexpr (requires { managed->version; }) {
    if (managed->version.major != 1) {
      return absl::InvalidArgumentError(absl::StrCat(
          "DLPack major version ", managed->version.major, "; expected 1"));
    }
  }
  TW_ASSIGN_OR_RETURN(const TensorView view, ViewOfDLPack(managed->dl_tensor));
  return Tensor(view, std::shared_ptr<Managed>(managed, [](Managed* self) {
                  if (self->deleter != nullptr) self->deleter(self);
                }));
}

struct DLPackOptions {
  // Row-major data at a looser alignment is copied, because TensorFlow aborts
  // on it. At most 64.
  int alignment = 64;
  // If set, you promise that the consumer never writes to the memory, so it is
  // shared. Otherwise a DLManagedTensor, which cannot say that it is read-only,
  // gets a copy.
  bool consumer_only_reads = false;
};

namespace internal {

inline bool IsShareable(const TensorView& view, int alignment) {
  const auto address = reinterpret_cast<uintptr_t>(view.data());
  return view.is_aligned() &&
         (alignment <= 1 || !view.is_contiguous() ||
          address % alignment == 0) &&
         std::ranges::all_of(view.byte_strides(), [&](int64_t stride) {
           return stride % view.element_size() == 0;
         });
}

inline absl::Status CheckDLPackHas(DType dtype) {
  if (GetDTypeInfo(dtype).dlpack_code >= 0) return absl::OkStatus();
  return absl::InvalidArgumentError("DLPack has no " + ToString(dtype));
}

template <typename Managed>
Managed* ExportDLPack(Tensor tensor, [[maybe_unused]] bool read_only) {
  const DTypeInfo& info = GetDTypeInfo(tensor.dtype());
  struct Export {
    Managed managed = {};
    Tensor tensor;
    std::vector<int64_t> dims;
    std::vector<int64_t> strides;
  };
  auto state = std::make_unique<Export>();
  state->dims.assign(tensor.shape().dims().begin(),
                     tensor.shape().dims().end());
  for (const int64_t stride : tensor.view().byte_strides()) {
    state->strides.push_back(stride / info.size);
  }
  DLTensor& out = state->managed.dl_tensor;
  out.data = const_cast<std::byte*>(tensor.view().data());
  out.device = {kDLCPU, 0};
  out.ndim = tensor.shape().rank();
  out.dtype = {static_cast<uint8_t>(info.dlpack_code),
               static_cast<uint8_t>(info.size * 8), 1};
  out.shape = state->dims.data();
  out.strides = state->strides.data();
#ifdef DLPACK_FLAG_BITMASK_READ_ONLY
  if constexpr (requires { state->managed.version; }) {
    state->managed.version = {DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION};
    state->managed.flags = read_only ? DLPACK_FLAG_BITMASK_READ_ONLY : 0;
  }
#endif
  state->tensor = std::move(tensor);
  state->managed.manager_ctx = state.get();
  state->managed.deleter = [](Managed* self) {
    delete static_cast<Export*>(self->manager_ctx);
  };
  return &state.release()->managed;
}

}  // namespace internal

// The result keeps its memory alive until its deleter is called. A
// DLManagedTensorVersioned shares the memory of `tensor`, and is flagged
// read-only. A layout that DLPack cannot describe is copied.
template <typename Managed = DLManagedTensor>
absl::StatusOr<Managed*> ToDLPack(Tensor tensor,
                                  const DLPackOptions& options = {}) {
  TW_RETURN_IF_ERROR(internal::CheckDLPackHas(tensor.dtype()));
  constexpr bool kHasFlags = requires(Managed managed) { managed.flags; };
  const bool shared = (kHasFlags || options.consumer_only_reads) &&
                      internal::IsShareable(tensor, options.alignment);
  if (!shared) {
    TW_ASSIGN_OR_RETURN(tensor, Tensor::CopyOf(tensor));
  }
  return internal::ExportDLPack<Managed>(std::move(tensor), shared);
}

// Transfers ownership of the memory without a copy. The consumer may write to
// it.
template <typename Managed = DLManagedTensor>
absl::StatusOr<Managed*> ToDLPack(Buffer buffer) {
  TW_RETURN_IF_ERROR(internal::CheckDLPackHas(buffer.view().dtype()));
  TW_ASSIGN_OR_RETURN(Tensor tensor, std::move(buffer).Freeze());
  return internal::ExportDLPack<Managed>(std::move(tensor),
                                         /*read_only=*/false);
}

}  // namespace tensorwire

#endif  // TENSORWIRE_DLPACK_H_
