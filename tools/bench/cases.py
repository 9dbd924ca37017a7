"""The rows of the benchmark. `words` are the arguments of the C++ worker."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum, auto


class Peers(Enum):
    OWN = auto()  # Those of peers.py, or else the one in the C++ worker.
    ARRAYS = auto()  # Those of array_peers.py.
    NONE = auto()


@dataclass(frozen=True)
class Case:
    name: str
    words: str
    times_peer: float | None = None
    times_memcpy: float | None = None
    peers: Peers = Peers.OWN


IMAGE = "floats 1,224,224,3"
LARGE = "floats 16,1024,1024"
MANY = 2**20
FLAT = f"{2**22} 0"


def both_ways(name: str, words: str, peer: float | None, memcpy: float | None = None) -> list[Case]:
    return [Case(f"{way}/{name}", f"{way} {words}", peer, memcpy) for way in ("encode", "decode")]


def on_arrays(
    name: str, words: str, peer: float | None = None, memcpy: float | None = None
) -> Case:
    job, rest = words.split(" ", 1)
    folder = "" if job in ("copy", "gather", "scatter") else "{scratch} "
    return Case(name, f"{job} {folder}{rest}", peer, memcpy, Peers.ARRAYS)


ROWS = [
    *both_ways("small", "floats 1,16 reused", 3),
    Case("encode/image", f"encode {IMAGE} reused", 1.8, 0.9),
    Case("decode/image", f"decode {IMAGE} reused", 2, 0.9),
    *both_ways("large", f"{LARGE} reused", 1.8, 0.9),
    *both_ways("large-fresh", f"{LARGE} fresh", 3),
    Case("encode/segments", f"encode {IMAGE} borrowed", 100),
    Case("decode/alias", f"decode {IMAGE} borrowed", 100),
    *both_ways("token-ids", f"tokens {MANY} reused", 4),
    *both_ways("mixed-varints", f"mixed {MANY} reused", 3),
    *both_ways("half-val", f"halves {MANY} reused", 5),
    *both_ways("strings", f"strings {MANY} reused", 8),
    Case("gather/transpose-4096", "copy float32 4096,4096 1,0 none", 3, 0.4),
    Case("gather/transpose-1000", "copy float32 1000,1000 1,0 none", 2, 0.4),
    Case("gather/nchw-nhwc", "copy float32 32,3,224,224 0,2,3,1 none", 1.3, 0.6),
    Case("gather/hwc-chw", "copy uint8 1080,1920,3 2,0,1 none", 5, 0.5),
    Case("gather/bgr-rgb", "copy uint8 1080,1920,3 0,1,2 2", 3, 0.5),
    Case("gather/heads", "copy float16 8,1024,16,64 0,2,1,3 none", 1.5, 0.6),
    Case("serving/request", "request", 1.8, 0.85),
    Case("records/read-1k", "records {scratch}/in.tfrecord 100000 1000", 3),
    Case("records/read-1m", f"records {{scratch}}/in.tfrecord 200 {2**20}", 3),
    Case("archive/open", "archive-open {scratch}/in.twa 10000", 4),
    Case("archive/write", "archive-write {scratch}/out.twa", 0.9),
    Case("cli/inspect", "memcpy 12000", 100),
    on_arrays("cast/float16", f"cast float32 float16 {FLAT}", 1.1, 0.8),
    on_arrays("cast/float16-back", f"cast float16 float32 {FLAT}", 1.1, 0.8),
    on_arrays("cast/bfloat16", f"cast float32 bfloat16 {FLAT}", 1.1, 0.8),
    on_arrays("cast/bfloat16-back", f"cast bfloat16 float32 {FLAT}", 1.1, 0.8),
    on_arrays("cast/float8", f"cast float32 float8_e4m3fn {FLAT}", 2),
    on_arrays("cast/narrow-int", f"cast int64 int32 {FLAT}", 1, 0.8),
    on_arrays("cast/image", "cast uint8 float32 1080,1920,3 2,0,1 normalized", 2, 0.6),
    on_arrays("scan/summary", f"summary float32 {FLAT}", 2, 1),
    on_arrays("scan/close", f"close float32 {FLAT}", 4, 0.6),
    on_arrays("gather/pixels-transposed", "copy uint8 1080,1920,3 1,0,2 none", 1.2, 0.35),
    on_arrays("gather/pixels-mirrored", "copy uint8 1080,1920,3 0,1,2 1", 1.1, 0.6),
    on_arrays("gather/patches", "copy float32 8,3,12,32,12,32 0,2,4,3,5,1 none", 2, 0.5),
    on_arrays("json/read", "json-read float32 16,224,224,3 0,1,2,3", 4),
    on_arrays("json/write", "json-write float32 16,224,224,3 0,1,2,3", 1.2),
    Case("example/scalars", "examples {scratch}/in.pb scalars", 5),
    Case("example/tokens", "examples {scratch}/in.pb tokens", 5),
    Case("example/embedding", "examples {scratch}/in.pb embedding", 1.5),
    Case("example/write", "examples-write {scratch}/in.pb", 5),
    Case("checkpoint/read", "checkpoint-read {scratch}/ckpt", 3),
    Case("checkpoint/write", "checkpoint-write {scratch}/ckpt", 1),
    Case("events/read", "events {scratch}/events", 100),
    Case("rest/read", "rest-read", 2),
    on_arrays("rest/write", "rest-write float32 1,224,224,3 0,1,2,3", 1.2),
    Case("batch/merge", "merge", 1, 0.85),
    Case("python/encode-small", "memcpy 64 encode 1,16", 15),
    Case("python/decode-small", "memcpy 64 decode 1,16", 10),
    Case("python/encode-image", "memcpy 602112 encode 1,224,224,3", 3),
    Case("python/decode-image", "memcpy 602112 decode 1,224,224,3", 3),
    Case("python/float-val", "memcpy 602112 float-val 1,224,224,3", 50),
    Case("python/import", "memcpy 64 import", 20),
]

# Odd sizes, other widths and channel counts, odd addresses, and the scatter direction.
NEIGHBOURS = [
    on_arrays(words, words)
    for words in (
        "gather float32 4096,4096 1,0 none",
        "scatter float32 4096,4096 1,0 none",
        "copy float32 4099,4093 1,0 none",
        "copy uint8 8192,8192 1,0 none",
        "copy float16 4096,8192 1,0 none",
        "copy float64 2048,4096 1,0 none",
        "copy complex128 2048,2048 1,0 none",
        "gather float32 1001,999 1,0 none",
        "copy float32 1024,1024 1,0 none",
        "copy uint8 2000,2000 1,0 none",
        "gather float32 32,3,224,224 0,2,3,1 none",
        "scatter float32 32,3,224,224 0,2,3,1 none",
        "copy float32 32,2,223,225 0,2,3,1 none",
        "copy float32 32,4,224,224 0,2,3,1 none",
        "copy float32 32,5,224,224 0,2,3,1 none",
        "copy float16 32,3,224,224 0,2,3,1 none",
        "gather uint8 1081,1919,3 2,0,1 none",
        "scatter uint8 1080,1920,3 2,0,1 none",
        "copy uint8 1080,1920,2 2,0,1 none",
        "copy uint8 1080,1920,4 2,0,1 none",
        "copy uint8 1080,1920,5 2,0,1 none",
        "copy uint16 1080,1920,3 2,0,1 none",
        "scatter uint8 1080,1920,3 0,1,2 2",
        "copy uint8 1080,1920,2 0,1,2 2",
        "copy uint8 1080,1920,4 0,1,2 2",
        "copy float32 1080,1920,3 0,1,2 2",
        "copy float64 540,960,3 0,1,2 2",
        "copy uint8 1080,1920,4 0,1,2 1",
        "copy float32 720,1280,3 0,1,2 1",
        "gather float16 8,1024,16,64 0,2,1,3 none",
        "scatter float16 8,1024,16,64 0,2,1,3 none",
        "copy float16 8,1023,12,80 0,2,1,3 none",
        "copy float32 8,1024,16,64 0,2,1,3 none",
        "copy float16 4,1024,16,64 0,2,1,3 none",
        "gather float32 2,1024,4,1000 0,2,1,3 none",
        "copy uint8 2160,3840,3 1,0,2 none",
        "copy uint8 481,641,3 1,0,2 none",
        "copy float32 720,1280,3 1,0,2 none",
        "copy float32 512,512 1,0 none",
        "copy float32 1536,1024 1,0 none",
        "copy float32 16,16,16,16,16 4,3,2,1,0 none",
        "copy float32 20,21,22,23,24 4,3,2,1,0 none",
        "copy float32 16,3,14,16,14,16 0,2,4,3,5,1 none",
        "copy uint8 16,14,16,14,16,3 0,1,3,2,4,5 none",
        *(
            f"cast {pair} {count} 0"
            for count in (100_003, 2**22 + 5)
            for pair in (
                "float32 float16",
                "uint8 float32",
                "float32 uint8",
                "float64 float32",
                "float32 float64",
                "int32 int64",
                "int64 float32",
                "float32 int64",
                "int16 float16",
                "float64 bfloat16",
                "float8_e5m2 float32",
            )
        ),
        "cast float32 float16 2048,2000 1,0",
        "cast float32 bfloat16 16,3,224,224 0,2,3,1",
        "cast uint8 float32 1080,1920,3 0,1,2 normalized",
        "cast uint8 float32 224,224,3 2,0,1 normalized",
        *(f"summary {dtype} {FLAT}" for dtype in ("uint8", "int64", "float16", "float64")),
        "summary float32 2048,2000 1,0",
        *(f"close {dtype} {FLAT}" for dtype in ("float16", "float64")),
        "close float32 2048,2000 1,0",
        *(
            f"json-{way} {dtype} 1000,768 0,1"
            for dtype in ("float32", "float64", "int64")
            for way in ("read", "write")
        ),
    )
] + [
    Case(words, words, peers=Peers.NONE)
    for words in (
        *(
            f"{way} uint16 1000,1049 {axes} none fields"
            for way in ("gather", "scatter")
            for axes in ("0,1", "1,0")
        ),
        *(
            f"{way} {kind} {MANY + 1} reused"
            for kind in ("tokens32", "pixels", "signed")
            for way in ("encode", "decode")
        ),
        f"decode strings {MANY} owned",
    )
]

# Pairs whose second has ten times the elements. Both are beyond the caches, but for the index.
SCALING = [
    Case(words.format(size), words.format(size), peers=Peers.NONE)
    for words, sizes in (
        ("encode floats {} reused", (2**24, 10 * 2**24)),
        ("decode floats {} reused", (2**24, 10 * 2**24)),
        ("encode tokens {} reused", (2**23, 10 * 2**23)),
        ("decode tokens {} reused", (2**23, 10 * 2**23)),
        ("encode strings {} reused", (2**21, 10 * 2**21)),
        ("decode strings {} reused", (2**21, 10 * 2**21)),
        ("copy float32 {} 1,0 none", ("4096,4096", "12953,12952")),
        ("copy float32 {},3,224,224 0,2,3,1 none", (96, 960)),
        ("copy uint8 {},1920,3 2,0,1 none", (10800, 108000)),
        ("copy uint8 {},1920,3 0,1,2 2", (10800, 108000)),
        ("copy float16 {},1024,16,64 0,2,1,3 none", (32, 320)),
        ("archive-open {{scratch}}/in.twa {}", (10_000, 100_000)),
    )
    for size in sizes
]
