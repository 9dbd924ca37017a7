find_package(Python REQUIRED COMPONENTS Interpreter Development.Module NumPy
  ${SKBUILD_SABI_COMPONENT})
find_package(nanobind CONFIG REQUIRED)

tensorwire_sources(sources)
nanobind_add_module(tensorwire_python STABLE_ABI NOMINSIZE NB_SUPPRESS_WARNINGS ${sources})
tensorwire_configure(tensorwire_python)
target_include_directories(tensorwire_python PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(tensorwire_python PRIVATE tensorwire::io Python::NumPy)
set_target_properties(tensorwire_python PROPERTIES OUTPUT_NAME _native)
if(NOT APPLE)
  # It shares a process with other builds of protobuf, abseil and libstdc++.
  file(CONFIGURE OUTPUT exports.map CONTENT "{ global: PyInit__native; local: *; };\n")
  target_link_options(tensorwire_python PRIVATE
    LINKER:--version-script,${CMAKE_CURRENT_BINARY_DIR}/exports.map)
endif()

# Not as a script: auditwheel's launcher for one fails after `pip install --user` or `--target`.
install(TARGETS tensorwire_python tensorwire_cli DESTINATION tensorwire COMPONENT python)
