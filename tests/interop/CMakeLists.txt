tensorwire_add_test(tensorflow_link_test tensorflow_link_test.cc)
target_link_libraries(tensorflow_link_test PRIVATE tensorwire_tensorflow)

add_executable(interop_driver driver.cc)
tensorwire_configure(interop_driver)
target_compile_options(interop_driver PRIVATE -O0)
target_link_libraries(interop_driver PRIVATE tensorwire::io tensorwire::testing)

add_subdirectory(own_classes)
