"""The rows of the benchmark. `words` are the arguments of the C++ worker."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Case:
    name: str
    words: str
    times_peer: float | None = None
    times_memcpy: float | None = None


IMAGE = "floats 1,224,224,3"
LARGE = "floats 16,1024,1024"
MANY = 2**20


def both_ways(name: str, words: str, peer: float | None, memcpy: float | None = None) -> list[Case]:
    return [Case(f"{way}/{name}", f"{way} {words}", peer, memcpy) for way in ("encode", "decode")]


ROWS = [
    *both_ways("small", "floats 1,16 reused", 3),
    *both_ways("image", f"{IMAGE} reused", 2, 0.9),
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
    Case("serving/request", "request", 2, 0.85),
    Case("records/read-1k", "records {scratch}/in.tfrecord 100000 1000", 3),
    Case("records/read-1m", f"records {{scratch}}/in.tfrecord 200 {2**20}", 3),
    Case("archive/open", "archive-open {scratch}/in.twa 10000", 4),
    Case("archive/write", "archive-write {scratch}/out.twa", 1),
    Case("cli/inspect", "memcpy 12000", 100),
]

# Odd sizes, other widths and channel counts, odd addresses, and the scatter direction.
NEIGHBOURS = [
    Case(words, words)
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
        "copy uint8 1080,1920,3 0,1,2 1",
        "gather float16 8,1024,16,64 0,2,1,3 none",
        "scatter float16 8,1024,16,64 0,2,1,3 none",
        "copy float16 8,1023,12,80 0,2,1,3 none",
        "copy float32 8,1024,16,64 0,2,1,3 none",
        "copy float16 4,1024,16,64 0,2,1,3 none",
        "gather float32 2,1024,4,1000 0,2,1,3 none",
        "copy uint8 2160,3840,3 1,0,2 none",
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
    Case(words.format(size), words.format(size))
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
