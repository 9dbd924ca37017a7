# The compiler and the libraries of the wheel. Source it after setup.sh.
#
# The wheel runs on glibc 2.17, so it is built with conda-forge's GCC and the
# sysroot of that release. Debian's binaries need a newer glibc, and conda-forge's
# C++ libraries a newer libstdc++, so most libraries are compiled from Debian's
# sources. Those are also the versions that the C++ tests run on.
# shellcheck shell=bash disable=SC2154

wheel_tools=$cache/wheel
wheel_libraries=$cache/wheel-libraries
wheel_compiler=$wheel_tools/bin/$(uname -m)-conda-linux-gnu

# Usage: configure_library FOLDER CMAKE_OPTION...
configure_library() {
  cmake -S "$1" -B "$1.build" -G Ninja -Wno-dev -Wno-deprecated --no-warn-unused-cli \
    -DCMAKE_BUILD_TYPE=Release -DCMAKE_{C,CXX}_FLAGS_RELEASE="-O2 -DNDEBUG" \
    -DCMAKE_{C,CXX}_FLAGS="-w -pthread -ffunction-sections -fdata-sections" \
    -DCMAKE_C_COMPILER="$wheel_compiler-gcc" -DCMAKE_CXX_COMPILER="$wheel_compiler-g++" \
    -DCMAKE_POSITION_INDEPENDENT_CODE=ON -DBUILD_SHARED_LIBS=OFF -DCMAKE_PREFIX_PATH="$wheel_tools" \
    -DCMAKE_INSTALL_PREFIX="$wheel_libraries/usr" -DCMAKE_INSTALL_LIBDIR=lib "${@:2}"
}

# Works in the current folder, which is empty.
build_wheel_libraries() {
  local name apt=("$PWD/apt" -o Dir::Etc::sourcelist=/dev/null -o Dir::Etc::sourceparts="$PWD/apt")
  mkdir apt
  # shellcheck disable=SC2016
  apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)' \
    'Origin: Debian' 'Created-By: Packages' | sort -u >apt/sources.list
  private_apt "${apt[@]}" update
  for name in highway simdjson snappy libzip protobuf; do
    private_apt "${apt[@]}" source --download-only $name
    dpkg-source -q --no-check -x "$name"_*.dsc $name # apt has checked it.
  done

  # Debian adds a second static library of the same name.
  sed -i '/snappy-static PROPERTIES OUTPUT_NAME/d' snappy/CMakeLists.txt
  configure_library snappy -DSNAPPY_BUILD_{TESTS,BENCHMARKS}=OFF -DSNAPPY_ENABLE_RTTI=ON
  configure_library highway -DHWY_ENABLE_{CONTRIB,EXAMPLES,TESTS}=OFF -DBUILD_TESTING=OFF
  configure_library simdjson
  configure_library libzip -DENABLE_{GNUTLS,MBEDTLS,OPENSSL,LZMA}=OFF \
    -DBUILD_{TOOLS,REGRESS,EXAMPLES,DOC}=OFF
  configure_library protobuf -Dprotobuf_{BUILD_TESTS,BUILD_PROTOC_BINARIES,WITH_ZLIB}=OFF
  for name in highway simdjson snappy libzip; do
    cmake --build $name.build --target install
  done
  # Without a package file, so that CMake's own module finds it, and the system's protoc.
  cmake --build protobuf.build --target libprotobuf
  for name in libprotobuf protobuf-headers protobuf-protos; do
    cmake --install protobuf.build --component $name
  done
  # Copies, because the compiler must not see the rest of /usr/include.
  dpkg -L libutfcpp-dev libdragonbox-dev nlohmann-json3-dev libcli11-dev | sed -n 's|^/usr|usr|p' |
    grep -v share/doc | tar -c -C / --no-recursion -T - | tar -x -C "$wheel_libraries"
}

need_wheel_toolchain() {
  need_packages dpkg-dev
  need_environment "$wheel_tools" python=3.12 gxx_linux-64=12 sysroot_linux-64=2.17 \
    libabseil-static=20220623 isa-l zlib bzip2 pip python-build nanobind scikit-build-core numpy \
    auditwheel patchelf
  local recipe work=$wheel_libraries/work
  recipe=$(declare -f configure_library build_wheel_libraries && protoc --version)
  [[ $(cat "$wheel_libraries/.recipe" 2>/dev/null) != "$recipe" ]] || return 0
  echo "Compiling the wheel's libraries into $wheel_libraries; it takes a few minutes." >&2
  rm -rf "$wheel_libraries"
  mkdir -p "$work"
  (
    cd "$work" || exit
    trap '(($? == 0)) || tail -n 40 log >&2' EXIT
    build_wheel_libraries >log
  )
  rm -rf "$work"
  echo "$recipe" >"$wheel_libraries/.recipe"
}
