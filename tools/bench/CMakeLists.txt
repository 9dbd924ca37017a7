set(peers "${CMAKE_CURRENT_BINARY_DIR}/peers.pb")
add_custom_command(
  OUTPUT "${peers}.cc" "${peers}.h"
  COMMAND protobuf::protoc "--cpp_out=${CMAKE_CURRENT_BINARY_DIR}"
    "-I${CMAKE_CURRENT_SOURCE_DIR}" "-I${tensorflow_package}/include"
    peers.proto
  DEPENDS peers.proto
  VERBATIM)
set_source_files_properties("${peers}.cc" PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS -w)

add_executable(bench_worker codec.cc dialects.cc examples.cc services.cc
  worker.cc "${peers}.cc")
tensorwire_configure(bench_worker)
target_include_directories(bench_worker PRIVATE ${PROJECT_SOURCE_DIR}/tools)
target_include_directories(bench_worker SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(bench_worker PRIVATE tensorwire::io tensorwire_tensorflow)
