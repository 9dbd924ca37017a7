# A service that generates its own classes from TensorFlow's .proto files, and
# does not link TensorFlow. test_own_classes.py runs it.

set(theirs "${tensorflow_package}/include")
set(here "${CMAKE_CURRENT_BINARY_DIR}")

# TensorFlow does not install Serving's schemas. Ours stands in for them, moved
# to Serving's package and onto TensorFlow's own messages.
set(our_serving "${PROJECT_SOURCE_DIR}/proto/tensorwire/v1/serving.proto")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${our_serving}")
file(READ "${our_serving}" serving)
string(REPLACE "package tensorwire.v1" "package tensorflow.serving" serving "${serving}")
string(REPLACE "tensorwire/v1/example" "tensorflow/core/example/example" serving "${serving}")
string(REPLACE "tensorwire/v1/tensor" "tensorflow/core/framework/tensor" serving "${serving}")
file(CONFIGURE OUTPUT serving.proto CONTENT "${serving}" @ONLY)
configure_file(envelope.proto . COPYONLY)

# envelope.proto, and all that it imports.
set(schemas "")
set(pending envelope.proto)
while(pending)
  list(POP_FRONT pending schema)
  if(schema IN_LIST schemas OR schema MATCHES "^google/")
    continue()
  endif()
  list(APPEND schemas ${schema})
  set(path "${here}/${schema}")
  if(NOT EXISTS "${path}")
    set(path "${theirs}/${schema}")
  endif()
  file(STRINGS "${path}" imports REGEX "^import ")
  string(REGEX MATCHALL "[A-Za-z0-9_/]+\\.proto" imports "${imports}")
  list(APPEND pending ${imports})
endwhile()

list(TRANSFORM schemas REPLACE "(.*)\\.proto" "${here}/\\1.pb.cc" OUTPUT_VARIABLE generated)
add_custom_command(OUTPUT ${generated}
  COMMAND protobuf::protoc "--cpp_out=${here}" "-I${here}"
    "-I$<JOIN:$<TARGET_PROPERTY:protobuf::libprotobuf,INTERFACE_INCLUDE_DIRECTORIES>,;-I>"
    "-I${theirs}" ${schemas}
  DEPENDS "${here}/envelope.proto" "${here}/serving.proto" protobuf::protoc
  COMMAND_EXPAND_LISTS VERBATIM)
set_source_files_properties(${generated} PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS -w)

add_executable(own_classes_test own_classes_test.cc ${generated})
tensorwire_configure(own_classes_test)
target_compile_options(own_classes_test PRIVATE -O0)
target_include_directories(own_classes_test SYSTEM PRIVATE "${here}")
target_link_libraries(own_classes_test PRIVATE tensorwire::testing GTest::gtest_main)
