if(NOT TARGET tensorwire::testing OR NOT TARGET tensorwire::cli)
  message(FATAL_ERROR "The tests need TENSORWIRE_PARTS to include cli and testing")
endif()

# It stands for the class that a user generates from ONNX's schema.
add_custom_command(OUTPUT onnx_tensor.pb.cc onnx_tensor.pb.h
  COMMAND protobuf::protoc --cpp_out=. -I${CMAKE_CURRENT_SOURCE_DIR} onnx_tensor.proto
  DEPENDS onnx_tensor.proto protobuf::protoc
  VERBATIM)
add_library(onnx_stand_in STATIC ${CMAKE_CURRENT_BINARY_DIR}/onnx_tensor.pb.cc)
target_compile_features(onnx_stand_in PUBLIC cxx_std_20)
set_target_properties(onnx_stand_in PROPERTIES CXX_EXTENSIONS OFF)
target_compile_options(onnx_stand_in PRIVATE -O0 -w)
target_include_directories(onnx_stand_in SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(onnx_stand_in PUBLIC protobuf::libprotobuf)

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

tensorwire_sources(core_tests core)
list(FILTER core_tests EXCLUDE REGEX "/allocation_test.cc$")  # It replaces operator new.
tensorwire_add_test(core_test ${core_tests})
tensorwire_add_test(allocation_test core/codec/allocation_test.cc)
tensorwire_sources(proto_tests proto testing)
tensorwire_add_test(proto_test ${proto_tests})
tensorwire_sources(io_tests io fuzz)
list(FILTER io_tests EXCLUDE REGEX "/fuzz/main.cc$")
tensorwire_add_test(io_test ${io_tests})
target_link_libraries(io_test PRIVATE ZLIB::ZLIB)
tensorwire_sources(thread_tests threads)
tensorwire_add_test(thread_test ${thread_tests})
foreach(name IN ITEMS core_test io_test)
  target_link_libraries(${name} PRIVATE onnx_stand_in)
endforeach()

find_package(Python3 REQUIRED COMPONENTS Interpreter)
add_test(NAME cli_test
  COMMAND Python3::Interpreter -B -m unittest discover -s ${CMAKE_CURRENT_SOURCE_DIR}/cli)

file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/docs/*.md)
set(examples_script ${CMAKE_CURRENT_SOURCE_DIR}/docs/examples.py)
add_custom_command(OUTPUT docs_test.cc readme_docs_test.cc
  COMMAND Python3::Interpreter -B ${examples_script} cpp docs_test.cc readme_docs_test.cc
  DEPENDS ${examples_script} docs/manual.py ${PROJECT_SOURCE_DIR}/README.md ${pages}
  VERBATIM)
tensorwire_add_test(docs_test ${CMAKE_CURRENT_BINARY_DIR}/docs_test.cc docs/new_format_test.cc)
add_executable(readme_docs_test ${CMAKE_CURRENT_BINARY_DIR}/readme_docs_test.cc)
tensorwire_configure(readme_docs_test)
target_link_libraries(readme_docs_test PRIVATE tensorwire::proto)
add_dependencies(readme_docs_test docs_test)
add_test(NAME readme_docs_test
  COMMAND Python3::Interpreter -B ${examples_script} readme $<TARGET_FILE:readme_docs_test>)
foreach(name IN ITEMS docs_test readme_docs_test)
  target_compile_options(${name} PRIVATE -Wno-unused-variable -Wno-unused-but-set-variable)
endforeach()
add_test(NAME docs_console_test
  COMMAND Python3::Interpreter -B ${examples_script} console)

set_tests_properties(cli_test docs_console_test PROPERTIES ENVIRONMENT
  "TENSORWIRE=$<TARGET_FILE:tensorwire_cli>;TENSORWIRE_CXX_FLAGS=${CMAKE_CXX_FLAGS}")
