# Installs what the scripts need. Source it; it sets `root`.
# shellcheck shell=bash

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
cache=${TENSORWIRE_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/tensorwire}
tensorflow_prefix=$cache/tensorflow

library_packages=(libabsl-dev libhwy-dev libprotobuf-dev libisal-dev zlib1g-dev libzip-dev
  libsnappy-dev libutfcpp-dev libsimdjson-dev libdragonbox-dev nlohmann-json3-dev libcli11-dev)
build_packages=(g++ cmake ninja-build pkg-config protobuf-compiler "${library_packages[@]}")

# Runs a command, and shows its output only if it fails.
quietly() {
  local output
  output=$("$@" 2>&1 </dev/null) || { echo "$output" >&2 && return 1; }
}

# Scripts may run side by side, but an installer may not.
# Usage: in_turn LOCK COMMAND...
in_turn() {
  mkdir -p "$cache"
  (
    ! command -v flock >/dev/null || flock 9
    "${@:2}"
  ) 9>"$cache/$1.lock"
}

# Usage: need_packages PACKAGE...   (those of the build are always included)
need_packages() {
  local wanted=("${build_packages[@]}" "$@") missing=() package sudo=()
  if ! command -v apt-get >/dev/null; then
    echo "This is not Debian. If the build fails, install the equivalents of: ${wanted[*]}" >&2
    return
  fi
  for package in "${wanted[@]}"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || sudo=(sudo)
  echo "Installing with ${sudo[*]:+sudo }apt-get: ${missing[*]}" >&2
  in_turn apt "${sudo[@]}" apt-get update -qq >&2 </dev/null
  in_turn apt "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq -y --no-install-recommends "${missing[@]}" >&2 </dev/null
}

# apt-get with its state in FOLDER. It needs no root, and leaves the system alone.
# Usage: private_apt FOLDER ARGUMENT...
private_apt() {
  mkdir -p "$1"/{lists,archives}/partial
  touch "$1/status"
  apt-get -qq -y -o Dir::State="$1" -o Dir::State::status="$1/status" -o Dir::Cache="$1" \
    -o APT::Sandbox::User="$(id -un)" "${@:2}" >&2 </dev/null
}

# Usage: need_environment PREFIX PACKAGE...
need_environment() {
  [[ $(cat "$1/.packages" 2>/dev/null) == "${*:2}" ]] || in_turn micromamba install_environment "$@"
}

install_environment() {
  local prefix=$1 verb=create
  shift
  # Another script may have installed it meanwhile.
  [[ $(cat "$prefix/.packages" 2>/dev/null) != "$*" ]] || return 0
  if ! command -v micromamba >/dev/null; then
    echo "This needs micromamba, to install from conda-forge: $*" >&2
    return 1
  fi
  echo "Installing from conda-forge into $prefix: $*" >&2
  [[ ! -d $prefix/conda-meta ]] || verb=install
  micromamba "$verb" -q -y -p "$prefix" -c conda-forge "$@" >&2
  echo "$*" >"$prefix/.packages"
}

need_tensorflow() {
  need_environment "$tensorflow_prefix" python=3.12 tensorflow-cpu=2.19.1 \
    'libtensorflow_cc=2.19.1=cpu*' numpy safetensors grpcio pytest dlpack gtest gmock \
    pip nanobind scikit-build-core
}

# These libraries pin another protobuf than TensorFlow does.
need_tables() {
  need_environment "$cache/tables" python=3.12 pyarrow polars pandas python-duckdb dask-core \
    distributed pytest
}

# The benchmark's other peers. PyTorch and TensorFlow each pin their own protobuf.
need_array_peers() {
  need_environment "$cache/peers" python=3.12 pytorch-cpu 'py-opencv=*=headless*' orjson numpy ml_dtypes
}

# One job for each core: the unity builds are large.
export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(getconf _NPROCESSORS_ONLN)}

# Builds on the protobuf, abseil and libstdc++ that TensorFlow itself uses.
# Usage: build_beside_tensorflow FOLDER TARGET CMAKE_OPTION...
build_beside_tensorflow() {
  local folder=$root/$1 target=$2
  need_packages python3 rapidjson-dev
  need_tensorflow
  cmake -S "$root" -B "$folder" -G Ninja --log-level=WARNING \
    -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=0 \
    -DCMAKE_PREFIX_PATH="$tensorflow_prefix" -DTENSORWIRE_BUILD_TESTS=ON \
    -DTENSORWIRE_TENSORFLOW_PREFIX="$tensorflow_prefix" \
    -DCMAKE_EXE_LINKER_FLAGS="-L$tensorflow_prefix/lib -Wl,-rpath,$tensorflow_prefix/lib" \
    -DCMAKE_EXPORT_COMPILE_COMMANDS=ON "${@:3}" >&2
  cmake --build "$folder" --target "$target" >&2
}

grpc_packages=(libgrpc++-dev libmicrohttpd-dev)

# On Debian's protobuf, in build/.
# Usage: build_grpc_examples TARGET...
build_grpc_examples() {
  need_packages libgtest-dev libgmock-dev libdlpack-dev python3 "${grpc_packages[@]}"
  (cd "$root" && cmake --preset test --log-level=WARNING && cmake --build --preset test --target "$@") >&2
}

# ONNX and Triton's client, which pin another protobuf than TensorFlow does.
need_dialects() {
  need_packages libonnx-testdata
  need_environment "$cache/dialects" python=3.12 onnx tritonclient grpcio python-rapidjson pytest
  export TENSORWIRE_DIALECTS_PYTHON=$cache/dialects/bin/python
}

# PyTorch and TensorFlow in one environment.
need_neighbours() {
  need_environment "$cache/neighbours" python=3.12 tensorflow-cpu=2.19.1 pytorch-cpu grpcio
  export TENSORWIRE_NEIGHBOURS_PYTHON=$cache/neighbours/bin/python
}
