tensorwire_sources(sources)
tensorwire_add_library(io ${sources})
tensorwire_compile_alone(dataset/plain_column.cc formats/events/run.cc formats/events/scanner.cc
  json/list_reader.cc json/number_text.cc records/tfrecord.cc)

target_link_libraries(tensorwire_io
  PUBLIC tensorwire::proto
  PRIVATE absl::flat_hash_map absl::flat_hash_set absl::str_format nlohmann_json::nlohmann_json
    PkgConfig::tensorwire_isal PkgConfig::tensorwire_zip simdjson::simdjson ZLIB::ZLIB
    Snappy::snappy)

# Header-only, so nothing that links the library needs it.
target_include_directories(tensorwire_io SYSTEM PRIVATE
  $<TARGET_PROPERTY:dragonbox::dragonbox,INTERFACE_INCLUDE_DIRECTORIES>)
