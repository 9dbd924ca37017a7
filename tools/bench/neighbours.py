"""Other sizes, dtypes and layouts, which show whether a row's speed holds beyond its own shape."""

from __future__ import annotations

from rows import Group, Row

COPIES = [
    "float32 4099,4093 axes=1,0",
    "uint8 8192,8192 axes=1,0",
    "float16 4096,8192 axes=1,0",
    "float64 2048,4096 axes=1,0",
    "complex128 2048,2048 axes=1,0",
    "float32 1001,999 axes=1,0",
    "float32 1024,1024 axes=1,0",
    "float32 512,512 axes=1,0",
    "float32 1536,1024 axes=1,0",
    "uint8 2000,2000 axes=1,0",
    *(f"float32 32,{channels},223,225 axes=0,2,3,1" for channels in (2, 4, 5)),
    "float16 32,3,224,224 axes=0,2,3,1",
    *(f"uint8 1081,1919,{channels} axes=2,0,1" for channels in (2, 3, 4, 5)),
    "uint16 1080,1920,3 axes=2,0,1",
    "uint8 1080,1920,2 flip=2",
    "uint8 1080,1920,4 flip=2",
    "float32 1080,1920,3 flip=2",
    "float64 540,960,3 flip=2",
    "uint8 1080,1920,4 flip=1",
    "uint16 1080,1920,3 flip=1",
    "float32 720,1280,4 flip=1",
    "float16 8,1023,12,80 axes=0,2,1,3",
    "float32 8,1024,16,64 axes=0,2,1,3",
    "float16 4,1024,16,64 axes=0,2,1,3",
    "uint8 2160,3840,3 axes=1,0,2",
    "uint8 481,641,3 axes=1,0,2",
    "uint8 1080,1920,4 axes=1,0,2",
    "float32 720,1280,3 axes=1,0,2",
    "float32 16,16,16,16,16 axes=4,3,2,1,0",
    "float32 20,21,22,23,24 axes=4,3,2,1,0",
    "float32 16,3,14,16,14,16 axes=0,2,4,3,5,1",
    "uint8 16,14,16,14,16,3 axes=0,1,3,2,4,5",
    "float32 500000,1 repeat=8",
]

SCATTERS = [
    "float32 4096,4096 axes=1,0",
    "float32 32,3,224,224 axes=0,2,3,1",
    "uint8 1080,1920,3 axes=2,0,1",
    "float16 8,1024,16,64 axes=0,2,1,3",
]

CASTS = [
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
]

TABLES = ["scalars 2000", "gaps 20000", "text 20000", "tokens 10000", "embedding 3000"]

SHARDS = [
    "scalars 1000 gzip",
    "scalars 1000 small",
    "tokens 2000",
    "tokens 2000 shuffled",
    "embedding 2000",
    "embedding 500 gzip",
    "images 20 gzip",
    "images 100 shuffled",
]

KINDS = {
    "Copies from a view": [f"arrays.copy {words}" for words in COPIES],
    "Copies into a view": [f"arrays.scatter {words}" for words in SCATTERS],
    "Casts": [f"arrays.cast {pair} {count}" for count in (100_003, 2**22 + 5) for pair in CASTS],
    "Casts that also change the layout or the scale": [
        "arrays.cast float32 float16 2048,2000 axes=1,0",
        "arrays.cast float32 bfloat16 16,3,224,224 axes=0,2,3,1",
        "arrays.normalize 1080,1920,3 axes=0,1,2",
        "arrays.normalize 224,224,3 axes=2,0,1",
    ],
    "Summaries": [
        *(f"arrays.summary {dtype} {2**22}" for dtype in ("uint8", "int64", "float16", "float64")),
        "arrays.summary float32 2048,2000 axes=1,0",
    ],
    "Comparisons": [
        *(f"arrays.close {dtype} {2**22}" for dtype in ("float16", "float64")),
        "arrays.close float32 2048,2000 axes=1,0",
    ],
    "JSON": [
        f"json_text.{way} {dtype} 1000,768"
        for dtype in ("float16", "float32", "float64", "int32", "int64", "uint8")
        for way in ("read", "write")
    ],
    "JSON Lines": [
        "json_lines.read shuffled 20000",
        *(f"json_lines.{way} {words}" for words in TABLES for way in ("read", "write")),
    ],
    "Reading shards": [f"examples.read {words}" for words in SHARDS],
    "Reading records": [f"examples.records {words}" for words in ("100000 30", "2000 30000")],
    "Writing GZIP shards": [
        f"examples.write_gzip {words}" for words in ("scalars 5000", "embedding 1000", "images 30")
    ],
    "Logs": [f"events.read {words} rust" for words in ("100 1000", "1 50000")],
    "Strings copied into a `Buffer`, in C++": [f"cpp decode strings {2**20} reused"],
    "Typed fields, in C++": [
        f"cpp {way} {kind} {2**20 + 1} reused"
        for kind in ("tokens32", "pixels", "signed")
        for way in ("encode", "decode")
    ],
}

NEIGHBOURS = [
    Row(Group.NEIGHBOURS, maker, kind, (maker,))
    for kind, makers in KINDS.items()
    for maker in makers
]
