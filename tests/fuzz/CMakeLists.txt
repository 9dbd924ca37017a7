add_executable(tensorwire_fuzz checks.cc example_targets.cc main.cc onnx_targets.cc
  oip_targets.cc rest_targets.cc targets.cc training_targets.cc)
tensorwire_configure(tensorwire_fuzz)
target_include_directories(tensorwire_fuzz PRIVATE
  ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/tests)
target_compile_definitions(tensorwire_fuzz PRIVATE
  TENSORWIRE_TESTS_DIR="${PROJECT_SOURCE_DIR}/tests")
target_link_libraries(tensorwire_fuzz PRIVATE tensorwire::io onnx_stand_in)
target_link_options(tensorwire_fuzz PRIVATE -fsanitize=fuzzer)
