tensorwire_sources(sources)
add_executable(tensorwire_cli ${sources})
add_executable(tensorwire::cli ALIAS tensorwire_cli)
tensorwire_configure(tensorwire_cli)

# CLI11 is large, and parses once: it builds apart, and for size.
set_source_files_properties(command_line.cc PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS "$<$<CONFIG:Release>:-Os>")

target_include_directories(tensorwire_cli PRIVATE ${PROJECT_SOURCE_DIR}/tools)
target_link_libraries(tensorwire_cli PRIVATE
  tensorwire::io absl::str_format CLI11::CLI11 nlohmann_json::nlohmann_json)
set_target_properties(tensorwire_cli PROPERTIES
  OUTPUT_NAME tensorwire
  EXPORT_NAME cli
  INSTALL_RPATH "$ORIGIN/../${CMAKE_INSTALL_LIBDIR}")
