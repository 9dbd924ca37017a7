# tensorwire_tensorflow: real TensorFlow's C++ library, from an environment. The
# whole build must use that environment's protobuf and abseil.

file(GLOB tensorflow_package
  "${TENSORWIRE_TENSORFLOW_PREFIX}/lib/python3.??/site-packages/tensorflow")
find_library(TENSORWIRE_TENSORFLOW_LIBRARY tensorflow_framework
  HINTS "${TENSORWIRE_TENSORFLOW_PREFIX}/lib" REQUIRED)

add_library(tensorwire_tensorflow INTERFACE)
target_include_directories(tensorwire_tensorflow SYSTEM INTERFACE
  "${TENSORWIRE_TENSORFLOW_PREFIX}/include" "${tensorflow_package}/include")
target_link_libraries(tensorwire_tensorflow INTERFACE
  "${TENSORWIRE_TENSORFLOW_LIBRARY}" protobuf::libprotobuf
  # Or the system's libzip would load an OpenSSL too old for TensorFlow.
  -Wl,--push-state,--no-as-needed,-lcrypto,--pop-state)
