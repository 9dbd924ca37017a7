"""The rows of the benchmark."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum, auto


class Group(StrEnum):
    """Each is one table of docs/performance.md."""

    JOBS = auto()  # On all cores, with everyone's defaults. The others have one core.
    PYTHON = auto()
    CPP = auto()
    UNEQUAL = auto()  # The two sides do not do the same work.
    NEIGHBOURS = auto()


@dataclass(frozen=True)
class Row:
    """A row of a table.

    Attributes:
        work: What is timed, for the reader.
        makers: Each is a function in ways/ with its arguments, or "cpp" and those of worker.cc.
    """

    group: Group
    name: str
    work: str
    makers: tuple[str, ...]


def rows_of(group: Group, *specs: tuple[str, ...]) -> list[Row]:
    return [Row(group, name, work, tuple(makers)) for name, work, *makers in specs]


def both_ways(name: str, work: str, words: str) -> list[tuple[str, ...]]:
    return [(f"{way}/{name}", work, f"cpp {way} {words}") for way in ("encode", "decode")]


def gather(name: str, change: str, words: str) -> tuple[str, ...]:
    dtype, dims, _ = words.split()
    work = f"{dtype}[{dims.replace(',', ', ')}] {change}"
    return f"gather/{name}", work, f"arrays.copy {words}", f"tensors.copy {words}"


def cast(name: str, dtype: str, to: str) -> tuple[str, ...]:
    return f"cast/{name}", f"2²² {dtype} to {to}", f"arrays.cast {dtype} {to} {2**22}"


IMAGE = "1,224,224,3"
LARGE = "floats 16,1024,1024"
MANY = 2**20
WEIGHTS = "64 1024,1024"

JOBS = rows_of(
    Group.JOBS,
    ("job/read-table", "Read 8 shards of 25,000 rows of 40 scalars", "examples.read scalars 25000"),
    (
        "job/read-shuffled",
        "The same, through a shuffle buffer of 10,000",
        "examples.read scalars 25000 shuffled",
    ),
    (
        "job/read-gzip",
        "Read 8 GZIP shards of 10,000 rows of 3 lists of about 128 token ids",
        "examples.read tokens 10000 gzip",
    ),
    (
        "job/read-inferred",
        "The same, but we infer the features and the peer is given them",
        "examples.read tokens 10000 gzip inferred",
    ),
    (
        "job/read-images",
        "Read 8 shards of 500 strings of 100 kB, to bytes objects",
        "examples.read images 500",
    ),
    (
        "job/write-gzip",
        "Write one of those GZIP shards; the peer is given finished records",
        "examples.write_gzip tokens 10000",
    ),
    ("job/jsonl-read", "Read 200,000 JSON Lines of 40 scalars", "json_lines.read scalars 200000"),
    ("job/jsonl-write", "Write them", "json_lines.write scalars 200000"),
    (
        "job/checkpoint-load",
        "Load a checkpoint of 64 float32[1024, 1024] into new arrays",
        f"weights.checkpoint_read {WEIGHTS} arrays",
    ),
    ("job/safetensors-load", "The same from safetensors", f"weights.safetensors_read {WEIGHTS}"),
    ("job/events", "Read the logs of 10 runs of 100,000 scalars", "events.read 10 100000 rust"),
)

PYTHON = rows_of(
    Group.PYTHON,
    ("python/encode-small", "float32[1, 16] to bytes", "tensors.encode 1,16"),
    ("python/decode-small", "Those bytes to an array", "tensors.decode 1,16"),
    ("python/encode-image", "float32[1, 224, 224, 3] to bytes", f"tensors.encode {IMAGE}"),
    ("python/decode-image", "Those bytes to an array", f"tensors.decode {IMAGE}"),
    ("python/float-val", "That image from `float_val`", f"tensors.from_float_val {IMAGE}"),
    ("records/read-1k", "100,000 records of 1000 bytes", "examples.records 100000 1000"),
    ("records/read-1m", "200 records of 1 MiB", f"examples.records 200 {2**20}"),
    ("example/scalars", "Parse 50,000 Examples of 40 scalars", "examples.parse scalars 50000"),
    ("example/tokens", "The same, of 3 lists of token ids", "examples.parse tokens 50000"),
    ("example/embedding", "The same, of 768 floats and a label", "examples.parse embedding 50000"),
    ("checkpoint/write", "64 float32[1024, 1024], unsynced", f"weights.checkpoint_write {WEIGHTS}"),
    ("archive/write", "32 float32[4096, 1024], unsynced", "weights.archive_write 32 4096,1024"),
    ("archive/open", "Read one of 10,000 float32[32, 32]", "weights.archive_open 10000 32,32"),
    ("json/read", "float32[16, 224, 224, 3] from JSON", "json_text.read float32 16,224,224,3"),
    ("json/write", "The same to JSON", "json_text.write float32 16,224,224,3"),
    ("rest/write", "A REST reply of float32[1, 224, 224, 3]", f"json_text.reply {IMAGE}"),
    gather("transpose-4096", "transposed", "float32 4096,4096 axes=1,0"),
    gather("transpose-1536", "transposed", "float32 1536,1536 axes=1,0"),
    gather("transpose-1000", "transposed", "float32 1000,1000 axes=1,0"),
    gather("nchw-nhwc", "to channels last", "float32 32,3,224,224 axes=0,2,3,1"),
    gather("hwc-chw", "to channels first", "uint8 1080,1920,3 axes=2,0,1"),
    gather("bgr-rgb", "with channels reversed", "uint8 1080,1920,3 flip=2"),
    gather("pixels-transposed", "transposed", "uint8 1080,1920,3 axes=1,0,2"),
    gather("pixels-mirrored", "mirrored", "uint8 1080,1920,3 flip=1"),
    gather("pixels-wide", "mirrored", "float32 720,1280,3 flip=1"),
    gather("heads", "with axes 1 and 2 swapped", "float16 8,1024,16,64 axes=0,2,1,3"),
    gather("patches", "to patches, channels last", "float32 8,3,12,32,12,32 axes=0,2,4,3,5,1"),
    cast("float16", "float32", "float16"),
    cast("float16-back", "float16", "float32"),
    cast("bfloat16", "float32", "bfloat16"),
    cast("bfloat16-back", "bfloat16", "float32"),
    cast("float8", "float32", "float8_e4m3fn"),
    cast("narrow-int", "int64", "int32"),
    ("cast/to-uint8", "2²² float32 to uint8, saturating", f"arrays.saturate {2**22}"),
    (
        "cast/image",
        "uint8[1080, 1920, 3] to normalized float32 planes",
        "arrays.normalize 1080,1920,3 axes=2,0,1",
    ),
    ("scan/summary", "Min, max and NaN count of 2²² float32", f"arrays.summary float32 {2**22}"),
    ("scan/close", "Compare 2²² float32 within a tolerance", f"arrays.close float32 {2**22}"),
)

CPP = rows_of(
    Group.CPP,
    *both_ways("small", "float32[1, 16]", "floats 1,16 reused"),
    *both_ways("image", "float32[1, 224, 224, 3]", f"floats {IMAGE} reused"),
    *both_ways("large", "float32[16, 1024, 1024]", f"{LARGE} reused"),
    *both_ways("large-fresh", "The same, into new memory", f"{LARGE} fresh"),
    *both_ways("token-ids", "2²⁰ `int64_val` below 50,000", f"tokens {MANY} reused"),
    *both_ways("mixed-varints", "2²⁰ `int64_val` of any length", f"mixed {MANY} reused"),
    *both_ways("half-val", "2²⁰ `half_val`", f"halves {MANY} reused"),
    ("encode/strings", "2²⁰ strings of 4 to 43 bytes", f"cpp encode strings {MANY} reused"),
    ("decode/strings-owned", "The same, copied", f"cpp decode strings {MANY} owned"),
    ("serving/request", "Encode a request of the image and two small inputs", "cpp request"),
    ("oip/request", "The same in the Open Inference Protocol", "cpp oip-request"),
    ("onnx/decode-image", "Decode the image from ONNX's `raw_data`", "cpp onnx-decode"),
    ("rest/read", "Read a REST body of the image; the peer builds only a DOM", "cpp rest-read"),
    ("example/write", "Encode 50,000 Examples of 40 scalars", "cpp examples-write"),
    (
        "batch/merge",
        "Join 32 requests of the image and 64 ragged tokens",
        "cpp merge",
        "tensors.concatenate",
    ),
)

UNEQUAL = rows_of(
    Group.UNEQUAL,
    (
        "encode/segments",
        "We borrow the image's bytes; the peer copies them",
        f"cpp encode floats {IMAGE} borrowed",
    ),
    (
        "decode/alias",
        "We give a view of the image's message; the peer copies",
        f"cpp decode floats {IMAGE} borrowed",
    ),
    (
        "decode/strings",
        "We give views of 2²⁰ strings; the peer copies",
        f"cpp decode strings {MANY} views",
    ),
    (
        "checkpoint/read",
        "We give checked views of a mapped checkpoint; the peer copies",
        f"weights.checkpoint_read {WEIGHTS} views",
    ),
    (
        "events/read",
        "200,000 scalars; the peer loops in Python, unlike that of `job/events`",
        "events.read 1 200000 python",
    ),
    ("cli/inspect", "Show a model's signatures; the peer imports TensorFlow", "processes.inspect"),
    ("python/import", "Import each package; ours puts off NumPy", "processes.importing"),
)
