set(generated_dir "${PROJECT_BINARY_DIR}/generated")
file(MAKE_DIRECTORY "${generated_dir}")
set(generated "")
foreach(name IN ITEMS archive description example saved_model serving signature
    stream tensor training type_spec)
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

tensorwire_add_library(proto
  ${generated}
  batch/batch_axis.cc
  batch/batcher.cc
  batch/fill_inputs.cc
  batch/merge.cc
  composite/components.cc
  composite/composite.cc
  composite/dense_form.cc
  composite/example_encode.cc
  composite/example_parse.cc
  composite/serialized_forms.cc
  message/conversions.cc
  message/json_scan.cc
  message/message.cc
  message/message_text.cc
  message/reflection.cc
  model/graph.cc
  model/input_recovery.cc
  model/model.cc
  model/parse_spec.cc
  model/signature.cc
  model/signature_diff.cc
  model/versions.cc
  serving/binding.cc
  serving/examples/checks.cc
  serving/examples/requests.cc
  serving/examples/results.cc
  serving/fields.cc
  serving/model_metadata.cc
  serving/model_spec.cc
  serving/predict.cc
  serving/predict_text.cc
  serving/prediction_log.cc
  serving/serving_rules.cc
  spec/structured_value.cc
  spec/type_spec.cc
  spec/type_state.cc)

target_include_directories(tensorwire_proto SYSTEM
  PUBLIC $<BUILD_INTERFACE:${generated_dir}>)
target_link_libraries(tensorwire_proto
  PUBLIC tensorwire::core protobuf::libprotobuf
  PRIVATE absl::flat_hash_map)
