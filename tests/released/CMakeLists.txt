# The documented programs of the release that is unpacked in RELEASE, as a user's project.
cmake_minimum_required(VERSION 3.21)
project(released CXX)

find_package(tensorwire 0.2 REQUIRED COMPONENTS io testing)
find_package(Python3 REQUIRED COMPONENTS Interpreter)
pkg_check_modules(grpc REQUIRED IMPORTED_TARGET grpc++)
set(CMAKE_UNITY_BUILD ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
enable_testing()

execute_process(COMMAND_ERROR_IS_FATAL ANY
  COMMAND ${Python3_EXECUTABLE} -B ${RELEASE}/tests/docs/examples.py cpp docs.cc readme.cc
  WORKING_DIRECTORY ${PROJECT_BINARY_DIR})
add_executable(examples ${PROJECT_BINARY_DIR}/docs.cc ${RELEASE}/examples/user_test.cc)
target_include_directories(examples PRIVATE ${RELEASE}/tests)
target_compile_definitions(examples PRIVATE TENSORWIRE_TESTS_DIR="${RELEASE}/tests")
target_link_libraries(examples PRIVATE tensorwire::io tensorwire::testing GTest::gmock_main)
add_test(NAME examples COMMAND examples --gtest_brief=1)

add_executable(readme ${PROJECT_BINARY_DIR}/readme.cc)
target_link_libraries(readme PRIVATE tensorwire::core)
add_test(NAME readme COMMAND readme)

foreach(name IN ITEMS image_and_text recurrent_stream)
  add_executable(${name} ${RELEASE}/examples/grpc_client/${name}.cc)
  target_link_libraries(${name} PRIVATE tensorwire::io PkgConfig::grpc)
endforeach()
