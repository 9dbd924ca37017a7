cmake_minimum_required(VERSION 3.21)

file(STRINGS include/tensorwire/version.h version_lines REGEX "VERSION_[A-Z]+ [0-9]")
string(REGEX MATCHALL "[0-9]+" version_numbers "${version_lines}")
list(JOIN version_numbers "." version_text)
project(tensorwire
  VERSION ${version_text}
  DESCRIPTION "TensorFlow's tensor messages, without TensorFlow"
  LANGUAGES CXX)

include(GNUInstallDirs)
include(cmake/dependencies.cmake)
include(cmake/targets.cmake)

# Built alone, a part with a missing dependency is an error. Inside another
# project it is left out, and only what that project links gets built.
if(PROJECT_IS_TOP_LEVEL)
  set(TENSORWIRE_DEFAULT_PARTS core proto io testing cli)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
else()
  tensorwire_available_parts(TENSORWIRE_DEFAULT_PARTS)
  set(TENSORWIRE_SUBDIRECTORY_OPTIONS EXCLUDE_FROM_ALL)
  # The library catches failed allocations, whatever the project around it uses.
  # Its public headers need neither of these.
  add_compile_options(-fexceptions -frtti)
endif()
set(TENSORWIRE_PARTS "${TENSORWIRE_DEFAULT_PARTS}" CACHE STRING
  "What to build, of: core proto io testing cli")
option(TENSORWIRE_BUILD_TESTS "Build the tests and the examples" OFF)
option(TENSORWIRE_BUILD_FUZZERS "Build the libFuzzer program (needs Clang)" OFF)
option(TENSORWIRE_WARNINGS_AS_ERRORS "Fail on compiler warnings" OFF)
set(TENSORWIRE_TENSORFLOW_PREFIX "" CACHE PATH
  "An environment with TensorFlow, for the tests and benchmarks that link it")

tensorwire_add_required_parts(TENSORWIRE_PARTS)
foreach(part IN LISTS TENSORWIRE_PARTS)
  tensorwire_find_dependencies(${part} REQUIRED)
  if(part STREQUAL "cli")
    add_subdirectory(tools/cli ${TENSORWIRE_SUBDIRECTORY_OPTIONS})
  else()
    add_subdirectory(src/${part} ${TENSORWIRE_SUBDIRECTORY_OPTIONS})
  endif()
endforeach()

if(TENSORWIRE_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(examples)
endif()
if(TENSORWIRE_BUILD_FUZZERS)
  add_subdirectory(tests/fuzz)
endif()
if(TENSORWIRE_TENSORFLOW_PREFIX)
  include(cmake/tensorflow.cmake)
  add_subdirectory(tests/interop)
  add_subdirectory(tools/bench)
endif()
if(SKBUILD AND PROJECT_IS_TOP_LEVEL)
  add_subdirectory(src/python)
elseif(PROJECT_IS_TOP_LEVEL)
  include(cmake/install.cmake)
endif()
