set(peer_request "${CMAKE_CURRENT_BINARY_DIR}/peer_request.pb")
add_custom_command(
  OUTPUT "${peer_request}.cc" "${peer_request}.h"
  COMMAND protobuf::protoc "--cpp_out=${CMAKE_CURRENT_BINARY_DIR}"
    "-I${CMAKE_CURRENT_SOURCE_DIR}" "-I${tensorflow_package}/include"
    peer_request.proto
  DEPENDS peer_request.proto
  VERBATIM)
set_source_files_properties("${peer_request}.cc" PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS -w)

add_executable(bench_worker codec.cc datasets.cc files.cc gather.cc numeric.cc
  services.cc worker.cc "${peer_request}.cc")
tensorwire_configure(bench_worker)
target_include_directories(bench_worker PRIVATE ${PROJECT_SOURCE_DIR}/tools)
target_include_directories(bench_worker SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(bench_worker PRIVATE tensorwire::io tensorwire_tensorflow)
