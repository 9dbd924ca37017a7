set(kernels
  copy/backward_copy.cc
  copy/interleave.cc
  copy/shuffle.cc
  copy/streaming_stores.cc
  copy/transpose.cc
  numeric/native_loops.cc
  numeric/scan_loops.cc
  numeric/small_float_loops.cc
  wire/varint_decode.cc
  wire/varint_encode.cc)

tensorwire_sources(sources)
tensorwire_add_library(core ${sources})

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
