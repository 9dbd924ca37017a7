if(NOT TARGET tensorwire::testing OR NOT TARGET tensorwire::cli)
  message(FATAL_ERROR "The tests need TENSORWIRE_PARTS to include cli and testing")
endif()

function(tensorwire_add_test name)
  add_executable(${name} ${ARGN})
  tensorwire_configure(${name})
  target_include_directories(${name} PRIVATE
    ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/tests)
  target_compile_definitions(${name} PRIVATE
    TENSORWIRE_TESTS_DIR="${PROJECT_SOURCE_DIR}/tests" ${TENSORWIRE_HIGHWAY_TARGETS})
  # Tests take far longer to optimize than to run. The libraries stay optimized.
  target_compile_options(${name} PRIVATE -O0)
  target_link_libraries(${name} PRIVATE
    tensorwire::io tensorwire::testing GTest::gmock_main hwy::hwy)
  add_test(NAME ${name} COMMAND ${name} --gtest_brief=1)
endfunction()

tensorwire_add_test(core_test
  core/base/errors_test.cc
  core/codec/wire_test.cc
  core/copy/kernels_test.cc
  core/numeric/cast_test.cc
  core/numeric/loops_test.cc
  core/numeric/numbers_test.cc
  core/stream/chunk_test.cc
  core/stream/scan_test.cc
  core/tensor/dlpack_test.cc
  core/tensor/ease_test.cc
  core/tensor/lifetime_test.cc
  core/tensor/types_test.cc
  core/wire/packed_varints_test.cc)
tensorwire_add_test(proto_test
  proto/batch/batch_test.cc
  proto/composite/composite_test.cc
  proto/composite/example_test.cc
  proto/message/message_test.cc
  proto/model/signature_test.cc
  proto/serving/binding_test.cc
  proto/serving/predict_test.cc
  proto/spec/type_spec_test.cc
  testing/matchers_test.cc)
tensorwire_add_test(io_test
  fuzz/checks.cc
  fuzz/example_targets.cc
  fuzz/regression_test.cc
  fuzz/rest_targets.cc
  fuzz/targets.cc
  fuzz/training_targets.cc
  io/archive/archive_test.cc
  io/document/document_test.cc
  io/formats/checkpoint_test.cc
  io/formats/examples_test.cc
  io/formats/hurray_test.cc
  io/formats/npy_test.cc
  io/formats/safetensors_test.cc
  io/json/number_text_test.cc
  io/json/values_test.cc
  io/records/appender_test.cc
  io/records/tfrecord_test.cc
  io/rest/rest_test.cc)
tensorwire_add_test(allocation_test core/codec/allocation_test.cc)
tensorwire_add_test(thread_test thread_test.cc)

find_package(Python3 REQUIRED COMPONENTS Interpreter)
add_test(NAME cli_test
  COMMAND Python3::Interpreter -B -m unittest discover -s ${CMAKE_CURRENT_SOURCE_DIR}/cli)

file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/docs/*.md)
set(examples_script ${CMAKE_CURRENT_SOURCE_DIR}/docs/examples.py)
add_custom_command(OUTPUT docs_test.cc readme_docs_test.cc
  COMMAND Python3::Interpreter -B ${examples_script} cpp docs_test.cc readme_docs_test.cc
  DEPENDS ${examples_script} ${PROJECT_SOURCE_DIR}/README.md ${pages}
  VERBATIM)
tensorwire_add_test(docs_test ${CMAKE_CURRENT_BINARY_DIR}/docs_test.cc)
add_executable(readme_docs_test ${CMAKE_CURRENT_BINARY_DIR}/readme_docs_test.cc)
tensorwire_configure(readme_docs_test)
target_link_libraries(readme_docs_test PRIVATE tensorwire::core)
add_dependencies(readme_docs_test docs_test)
add_test(NAME readme_docs_test COMMAND readme_docs_test)
foreach(name IN ITEMS docs_test readme_docs_test)
  target_compile_options(${name} PRIVATE -Wno-unused-variable -Wno-unused-but-set-variable)
endforeach()
add_test(NAME docs_console_test
  COMMAND Python3::Interpreter -B ${examples_script} console)

set_tests_properties(cli_test docs_console_test PROPERTIES ENVIRONMENT
  "TENSORWIRE=$<TARGET_FILE:tensorwire_cli>;TENSORWIRE_CXX_FLAGS=${CMAKE_CXX_FLAGS}")
