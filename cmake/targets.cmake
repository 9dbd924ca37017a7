# Settings that the project's own targets share.

# The kernels use vectors of at most 32 bytes, so a processor with AVX-512 runs
# the AVX2 code. Highway's x86 targets are bits, and lower is better.
set(TENSORWIRE_HIGHWAY_TARGETS "HWY_DISABLED_TARGETS=(HWY_AVX2-1)")
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
  # They need vectors of a known size, so a processor with SVE runs the NEON code.
  set(TENSORWIRE_HIGHWAY_TARGETS
    "HWY_DISABLED_TARGETS=(HWY_SVE+HWY_SVE2+HWY_SVE_256+HWY_SVE2_128)")
  # GCC would fuse a multiplication with an addition, and so round unlike x86.
  add_compile_options(-ffp-contract=off)
endif()

# Sets `variable` to every source file below this folder, or below the named ones in it.
function(tensorwire_sources variable)
  set(patterns "*.cc")
  if(ARGN)
    list(TRANSFORM ARGN APPEND "/*.cc" OUTPUT_VARIABLE patterns)
  endif()
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${patterns})
  set(${variable} ${sources} PARENT_SCOPE)
endfunction()

# GCC stops inlining in a unit as large as a library, which slows a loop over numbers or records
# by up to a quarter. So a release compiles the files of such loops alone.
function(tensorwire_compile_alone)
  if(CMAKE_BUILD_TYPE STREQUAL "Release")
    set_source_files_properties(${ARGN} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  endif()
endfunction()

function(tensorwire_configure target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  set_target_properties(${target} PROPERTIES CXX_EXTENSIONS OFF)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wshadow
    # GCC 12 reports these inside the standard library, for correct code.
    $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict -Wno-maybe-uninitialized>
    $<$<BOOL:${TENSORWIRE_WARNINGS_AS_ERRORS}>:-Werror>)
endfunction()

# Makes tensorwire::<part> from the given sources.
function(tensorwire_add_library part)
  set(target tensorwire_${part})
  add_library(${target} ${ARGN})
  add_library(tensorwire::${part} ALIAS ${target})
  tensorwire_configure(${target})
  target_include_directories(${target}
    PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
           $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
    PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_compile_options(${target} PRIVATE
    $<$<CXX_COMPILER_ID:GNU>:-fno-semantic-interposition>
    "$<$<BOOL:${TENSORWIRE_BUILD_FUZZERS}>:-O1;-fsanitize=fuzzer-no-link>")
  set_target_properties(${target} PROPERTIES
    EXPORT_NAME ${part}
    DEFINE_SYMBOL ""
    POSITION_INDEPENDENT_CODE ON
    VISIBILITY_INLINES_HIDDEN ON
    VERSION ${PROJECT_VERSION}
    SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
    INSTALL_RPATH "$ORIGIN")
endfunction()
