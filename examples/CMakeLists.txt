function(tensorwire_add_example name)
  add_executable(${name} ${ARGN})
  tensorwire_configure(${name})
  target_compile_options(${name} PRIVATE -O0)
endfunction()

tensorwire_add_example(user_test user_test.cc)
target_link_libraries(user_test PRIVATE tensorwire::testing GTest::gtest_main)
add_test(NAME user_test COMMAND user_test --gtest_brief=1)

# gRPC is no dependency of the library, and must be built on the same protobuf.
# Asking pkg-config about the one in TensorFlow's environment takes minutes.
if(NOT TENSORWIRE_TENSORFLOW_PREFIX)
  pkg_check_modules(grpc QUIET IMPORTED_TARGET grpc++)
  pkg_check_modules(microhttpd QUIET IMPORTED_TARGET libmicrohttpd)
endif()
if(TARGET PkgConfig::grpc)
  # They need a server, so tests/interop builds and runs them.
  foreach(name IN ITEMS image_and_text recurrent_stream)
    tensorwire_add_example(${name} EXCLUDE_FROM_ALL grpc_client/${name}.cc)
    target_link_libraries(${name} PRIVATE tensorwire::io PkgConfig::grpc)
  endforeach()
  # A sanitizer would need gRPC itself to be built with it.
  if(NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
    tensorwire_add_test(grpc_test ${PROJECT_SOURCE_DIR}/tests/grpc/grpc_test.cc)
    target_link_libraries(grpc_test PRIVATE PkgConfig::grpc)
    target_link_libraries(docs_test PRIVATE PkgConfig::grpc)
    target_compile_definitions(docs_test PRIVATE TENSORWIRE_DOCS_WITH_GRPC)
  endif()
  if(TARGET PkgConfig::microhttpd)
    add_executable(gateway EXCLUDE_FROM_ALL gateway/gateway.cc gateway/http_server.cc)
    tensorwire_configure(gateway)
    target_link_libraries(gateway PRIVATE
      tensorwire::io CLI11::CLI11 PkgConfig::grpc PkgConfig::microhttpd)
  endif()
endif()
