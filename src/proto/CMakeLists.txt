set(generated_dir "${PROJECT_BINARY_DIR}/generated")
file(MAKE_DIRECTORY "${generated_dir}")
set(generated "")
file(GLOB schemas CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/proto/tensorwire/v1/*.proto")
foreach(schema IN LISTS schemas)
  cmake_path(GET schema STEM name)
  set(stem "${generated_dir}/tensorwire/v1/${name}.pb")
  add_custom_command(
    OUTPUT "${stem}.cc" "${stem}.h"
    COMMAND protobuf::protoc "--cpp_out=${generated_dir}"
      "-I${PROJECT_SOURCE_DIR}/proto"
      "-I$<JOIN:$<TARGET_PROPERTY:protobuf::libprotobuf,INTERFACE_INCLUDE_DIRECTORIES>,;-I>"
      "${schema}"
    DEPENDS "${schema}" protobuf::protoc
    COMMAND_EXPAND_LISTS VERBATIM)
  # The generated code is compiled through a file that guards its registration.
  string(REPLACE "_" "_5f" mangled ${name})
  configure_file(message/schema.cc.in "${stem}_once.cc" @ONLY)
  list(APPEND generated "${stem}_once.cc" "${stem}.h")
  # Only TensorProto carries bulk data; the rest is built for size.
  set(options -w)
  if(NOT name STREQUAL "tensor")
    list(APPEND options "$<$<CONFIG:Release>:-Os>")
  endif()
  set_source_files_properties("${stem}_once.cc" PROPERTIES
    SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS "${options}")
endforeach()

tensorwire_sources(sources)
tensorwire_add_library(proto ${generated} ${sources})
tensorwire_compile_alone(example/row_encoder.cc)

target_include_directories(tensorwire_proto SYSTEM
  PUBLIC $<BUILD_INTERFACE:${generated_dir}>)
target_link_libraries(tensorwire_proto
  PUBLIC tensorwire::core protobuf::libprotobuf
  PRIVATE absl::flat_hash_map absl::flat_hash_set absl::hash)
