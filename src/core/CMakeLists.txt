set(kernels
  copy/interleave.cc
  copy/shuffle.cc
  copy/streaming_stores.cc
  copy/transpose.cc
  numeric/native_loops.cc
  numeric/scan_loops.cc
  numeric/small_float_loops.cc
  wire/varint_decode.cc
  wire/varint_encode.cc)

tensorwire_add_library(core
  ${kernels}
  base/errors.cc
  base/memory.cc
  base/string_building.cc
  base/unicode.cc
  codec/converting.cc
  codec/decode.cc
  codec/encode.cc
  codec/encoder.cc
  codec/field_values.cc
  codec/message_plan.cc
  codec/tensor_scan.cc
  copy/concatenate.cc
  copy/copy.cc
  copy/elements.cc
  copy/paired_runs.cc
  copy/strided_copy.cc
  copy/tiling.cc
  example/census.cc
  example/feature_rules.cc
  example/gatherer.cc
  example/owned_example.cc
  example/payload.cc
  example/row_encoder.cc
  example/scanner.cc
  numeric/cast.cc
  numeric/compare.cc
  numeric/converter.cc
  numeric/scalar.cc
  numeric/small_float.cc
  numeric/summary.cc
  stream/assembler.cc
  stream/chunk.cc
  stream/coverage.cc
  stream/scan.cc
  stream/scan_mapping.cc
  stream/splitter.cc
  tensor/dtype.cc
  tensor/fill_budget.cc
  tensor/layout.cc
  tensor/overlap.cc
  tensor/shape.cc
  tensor/spec.cc
  tensor/tensor.cc
  tensor/tensor_builder.cc
  tensor/view.cc
  wire/scattered_message.cc
  wire/wire_format.cc)

# Highway compiles each kernel file once for every instruction set.
set_source_files_properties(${kernels} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# The loops must round alike on every instruction set, so nothing is fused, and
# the compiler must vectorize them in any optimized build.
set(loop_options -ffp-contract=off -fno-trapping-math $<$<CONFIG:RelWithDebInfo>:-O3>)
set_source_files_properties(
  numeric/native_loops.cc numeric/scan_loops.cc PROPERTIES COMPILE_OPTIONS "${loop_options}")
target_compile_definitions(tensorwire_core PRIVATE ${TENSORWIRE_HIGHWAY_TARGETS})

target_link_libraries(tensorwire_core
  PUBLIC absl::hash absl::inlined_vector absl::status absl::statusor absl::strings
  PRIVATE absl::cord absl::flat_hash_map absl::str_format hwy::hwy)

# Header-only, so nothing that links the library needs it.
find_path(TENSORWIRE_UTFCPP_DIR utf8.h PATH_SUFFIXES utf8cpp REQUIRED)
target_include_directories(tensorwire_core SYSTEM PRIVATE ${TENSORWIRE_UTFCPP_DIR})
