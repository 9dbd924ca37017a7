tensorwire_add_library(io
  archive_index.cc
  archive_reader.cc
  archive_writer.cc
  bytes.cc
  compression.cc
  document.cc
  foreign.cc
  format_hurray_read.cc
  format_hurray_write.cc
  format_message.cc
  format_npy.cc
  format_npz.cc
  format_records.cc
  format_safetensors.cc
  format_sparse.cc
  format_table.cc
  format_twa.cc
  format_values_read.cc
  format_values_write.cc
  hurray_descriptor.cc
  input_file.cc
  json.cc
  output_file.cc
  scratch_file.cc
  tfrecord.cc
  warmup.cc)

target_link_libraries(tensorwire_io
  PUBLIC tensorwire::proto
  PRIVATE absl::flat_hash_map absl::flat_hash_set nlohmann_json::nlohmann_json
    PkgConfig::tensorwire_isal PkgConfig::tensorwire_zip ZLIB::ZLIB)
