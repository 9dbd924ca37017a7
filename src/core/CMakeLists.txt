set(kernels
  kernels/interleave.cc
  kernels/shuffle.cc
  kernels/stream.cc
  kernels/transpose.cc
  kernels/varint_decode.cc
  kernels/varint_encode.cc)

tensorwire_add_library(core
  ${kernels}
  assembler.cc
  chunk.cc
  compare.cc
  concatenate.cc
  copy.cc
  coverage.cc
  decode.cc
  dtype.cc
  encode.cc
  encoder.cc
  field_values.cc
  kernels/elements.cc
  kernels/tiling.cc
  layout.cc
  memory.cc
  message_plan.cc
  overlap.cc
  scalar.cc
  scan.cc
  scan_mapping.cc
  shape.cc
  small_float.cc
  spec.cc
  splitter.cc
  strided_copy.cc
  summary.cc
  tensor.cc
  text.cc
  unicode.cc
  view.cc
  wire_format.cc
  wire_scan.cc)

# Highway compiles each kernel file once for every instruction set.
set_source_files_properties(${kernels} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_compile_definitions(tensorwire_core PRIVATE ${TENSORWIRE_HIGHWAY_TARGETS})

target_link_libraries(tensorwire_core
  PUBLIC absl::hash absl::inlined_vector absl::status absl::statusor absl::strings
  PRIVATE absl::str_format hwy::hwy)
