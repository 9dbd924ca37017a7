set(generated_dir "${PROJECT_BINARY_DIR}/generated")
file(MAKE_DIRECTORY "${generated_dir}")
set(generated "")
foreach(name IN ITEMS archive description saved_model serving signature stream
    tensor type_spec)
  set(schema "${PROJECT_SOURCE_DIR}/proto/tensorwire/v1/${name}.proto")
  set(stem "${generated_dir}/tensorwire/v1/${name}.pb")
  add_custom_command(
    OUTPUT "${stem}.cc" "${stem}.h"
    COMMAND protobuf::protoc "--cpp_out=${generated_dir}"
      "-I${PROJECT_SOURCE_DIR}/proto"
      "-I$<JOIN:$<TARGET_PROPERTY:protobuf::libprotobuf,INTERFACE_INCLUDE_DIRECTORIES>,;-I>"
      "${schema}"
    DEPENDS "${schema}" protobuf::protoc
    COMMAND_EXPAND_LISTS VERBATIM)
  list(APPEND generated "${stem}.cc")
  # Only TensorProto carries bulk data; the rest is built for size.
  set(options -w)
  if(NOT name STREQUAL "tensor")
    list(APPEND options "$<$<CONFIG:Release>:-Os>")
  endif()
  set_source_files_properties("${stem}.cc" PROPERTIES
    SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS "${options}")
endforeach()

tensorwire_add_library(proto
  ${generated}
  binding.cc
  components.cc
  composite.cc
  composite_dense.cc
  composite_forms.cc
  input_recovery.cc
  json_scan.cc
  message.cc
  message_text.cc
  model.cc
  proto.cc
  scattered.cc
  serving.cc
  signature.cc
  signature_diff.cc
  structure.cc
  type_spec.cc
  type_state.cc)

target_include_directories(tensorwire_proto SYSTEM
  PUBLIC $<BUILD_INTERFACE:${generated_dir}>)
target_link_libraries(tensorwire_proto
  PUBLIC tensorwire::core protobuf::libprotobuf)
