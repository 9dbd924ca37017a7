# cmake --install, find_package, pkg-config and CPack.

include(CMakePackageConfigHelpers)

set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/tensorwire")
# One export for each part, so that a consumer needs only its own dependencies.
foreach(part IN LISTS TENSORWIRE_PARTS)
  install(TARGETS tensorwire_${part} EXPORT tensorwire-${part})
  install(EXPORT tensorwire-${part} NAMESPACE tensorwire:: DESTINATION ${package_dir})
endforeach()
install(DIRECTORY include/tensorwire TYPE INCLUDE)
if("proto" IN_LIST TENSORWIRE_PARTS)
  # Two schemas have only the fields that their readers need.
  install(DIRECTORY proto/tensorwire "${PROJECT_BINARY_DIR}/generated/tensorwire"
    TYPE INCLUDE FILES_MATCHING PATTERN "*.proto" PATTERN "*.pb.h"
    PATTERN "saved_model.*" EXCLUDE PATTERN "training.*" EXCLUDE)
endif()
install(FILES README.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)

configure_package_config_file(cmake/tensorwire-config.cmake.in
  tensorwire-config.cmake INSTALL_DESTINATION ${package_dir})
write_basic_package_version_file(tensorwire-config-version.cmake
  COMPATIBILITY AnyNewerVersion)
install(FILES
  cmake/dependencies.cmake
  "${PROJECT_BINARY_DIR}/tensorwire-config.cmake"
  "${PROJECT_BINARY_DIR}/tensorwire-config-version.cmake"
  DESTINATION ${package_dir})

# A static library needs its private dependencies on the link line too.
function(tensorwire_install_pc name part public private)
  if(NOT part IN_LIST TENSORWIRE_PARTS)
    return()
  endif()
  if(NOT BUILD_SHARED_LIBS)
    string(APPEND public " ${private}")
    set(private "")
  endif()
  file(RELATIVE_PATH prefix_from_pc
    "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig" "${CMAKE_INSTALL_PREFIX}")
  configure_file(cmake/tensorwire.pc.in ${name}.pc @ONLY)
  install(FILES "${PROJECT_BINARY_DIR}/${name}.pc"
    DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
endfunction()
tensorwire_install_pc(tensorwire-core core
  "absl_hash absl_inlined_vector absl_statusor absl_strings" "absl_flat_hash_map absl_str_format libhwy")
tensorwire_install_pc(tensorwire-proto proto "tensorwire-core protobuf" "")
tensorwire_install_pc(tensorwire io "tensorwire-proto" "libisal libzip simdjson snappy zlib")
tensorwire_install_pc(tensorwire-testing testing "tensorwire-proto gmock" "")

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_CONTACT "The tensorwire maintainers")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libabsl-dev, libhwy-dev, libprotobuf-dev, \
libisal-dev, libsnappy-dev, libzip-dev, libsimdjson-dev, zlib1g-dev, nlohmann-json3-dev, pkg-config")
set(CPACK_SOURCE_GENERATOR "")
include(CPack)
