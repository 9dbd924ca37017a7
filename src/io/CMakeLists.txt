tensorwire_add_library(io
  archive/index.cc
  archive/reader.cc
  archive/writer.cc
  document/entries.cc
  document/format.cc
  document/message_type.cc
  document/named_files.cc
  document/read.cc
  document/reports/chunk_census.cc
  document/reports/compare.cc
  document/reports/summary.cc
  document/reports/summary_text.cc
  document/reports/verify.cc
  document/requests/check.cc
  document/requests/inputs.cc
  document/requests/write.cc
  document/source.cc
  document/unsupported_files.cc
  document/write.cc
  file/binary_fields.cc
  file/input_file.cc
  file/output_file.cc
  file/output_path.cc
  file/payload_writer.cc
  file/scratch_file.cc
  file/spool.cc
  formats/examples/columns.cc
  formats/examples/json_lines_read.cc
  formats/examples/json_lines_write.cc
  formats/examples/outline.cc
  formats/hurray/descriptor.cc
  formats/hurray/key_values.cc
  formats/hurray/read.cc
  formats/hurray/write.cc
  formats/message.cc
  formats/message_read.cc
  formats/messages/examples.cc
  formats/messages/models.cc
  formats/messages/predict.cc
  formats/messages/specs.cc
  formats/messages/table.cc
  formats/messages/tensor.cc
  formats/npy.cc
  formats/npz/read.cc
  formats/npz/write.cc
  formats/npz/zip_members.cc
  formats/safetensors.cc
  formats/saved_model.cc
  formats/sparse.cc
  formats/table.cc
  formats/tfrecord.cc
  formats/twa.cc
  formats/values.cc
  json/cursor.cc
  json/element_reader.cc
  json/feature_reader.cc
  json/json.cc
  json/list_reader.cc
  json/number_text.cc
  json/values_read.cc
  json/values_write.cc
  json/values_writer.cc
  records/compression.cc
  records/example_reader.cc
  records/feed.cc
  records/tfrecord.cc
  records/warmup.cc)

target_link_libraries(tensorwire_io
  PUBLIC tensorwire::proto
  PRIVATE absl::flat_hash_map absl::str_format absl::flat_hash_set nlohmann_json::nlohmann_json
    PkgConfig::tensorwire_isal PkgConfig::tensorwire_zip simdjson::simdjson ZLIB::ZLIB)

# Header-only, so nothing that links the library needs it.
target_include_directories(tensorwire_io SYSTEM PRIVATE
  $<TARGET_PROPERTY:dragonbox::dragonbox,INTERFACE_INCLUDE_DIRECTORIES>)
