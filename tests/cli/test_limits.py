"""Input that would cost too much, and memory that runs out."""

import resource
import struct
import unittest
import zipfile

from test_harness import DATA, INSTRUMENTED, CommandTest


@unittest.skipIf(INSTRUMENTED, "instrumented builds need far more address space")
class Limits(CommandTest):
    def refuse(self, command, says):
        """In 1 GB of address space, and a second of CPU, past which the kernel kills it."""

        def restrict():
            resource.setrlimit(resource.RLIMIT_AS, (1_024_000_000,) * 2)
            resource.setrlimit(resource.RLIMIT_CPU, (1, 1))

        self.call(command, 2, says, preexec_fn=restrict)

    def test_a_tiny_message_that_declares_100_gb(self):
        self.write(
            "a.pbtxt", "dtype: DT_FLOAT tensor_shape { dim { size: 25000000000 } } float_val: 1"
        )
        self.refuse("convert a.pbtxt out.pb", "--max-fill-bytes")
        self.write("b.pbtxt", "dtype: DT_FLOAT tensor_shape { dim { size: 1000 } } float_val: 1")
        self.refuse("inspect b.pbtxt --max-fill-bytes 1KiB", "limit of 1024")

    def test_small_files_that_multiply(self):
        filled = "dtype: DT_UINT8 tensor_shape { dim { size: 2000 } }"
        inputs = (f"inputs {{ key: '{i}' value {{ {filled} }} }}" for i in range(9))
        self.write("many.pbtxt", " ".join(inputs))
        self.refuse("convert many.pbtxt a.twa --type PredictRequest --max-fill-bytes 5000", "limit")
        shape = "tensor_shape { dim { size: 100000 } }"
        self.write("wide.pbtxt", f"dtype: DT_STRING {shape} string_val: ['{'x' * 60000}', '']")
        self.refuse("convert wide.pbtxt out.npy", "padding")

    def test_records_that_multiply(self):
        zeros = "dtype: DT_UINT8 tensor_shape { dim { size: 9000 } }"
        words = f"dtype: DT_STRING tensor_shape {{ dim {{ size: 90 }} }} string_val: '{'x' * 100}'"
        for text, flags in (
            (zeros, "--encoding smallest"),
            (words, "--encoding smallest"),
            (f"inputs {{ key: 'x' value {{ {zeros} }} }}", "--type PredictRequest"),
        ):
            self.write("a.pbtxt", text)
            self.write("many.tfrecord", self.call(f"convert a.pbtxt - --to tfrecord {flags}") * 99)
            self.refuse(
                f"convert many.tfrecord out.twa --max-fill-bytes 12KB {flags}",
                ["record 1:", "limit of 12000"],
            )
        inputs = (f"inputs {{ key: '{i}' value {{ {words} }} }}" for i in range(9))
        self.write("many.pbtxt", " ".join(inputs))
        self.refuse("convert many.pbtxt a.twa --type PredictRequest --max-fill-bytes 12KB", "limit")

    def test_a_decompression_bomb(self):
        with (
            zipfile.ZipFile(
                self.folder / "bomb.npz", "w", zipfile.ZIP_DEFLATED, compresslevel=4
            ) as bomb,
            bomb.open("x.npy", "w") as entry,
        ):
            for _ in range(320):
                entry.write(bytes(1 << 20))
        self.refuse("convert bomb.npz out.pb", "limit")

    def test_deep_nesting(self):
        self.write("a.json", "[" * 10**6)
        self.write("a.pbtxt", "variant_val { tensors { " * 10**5)
        self.write("a.pb", b"\x7b" * 10**6)
        for name in ("a.json", "a.pbtxt", "a.pb"):
            self.refuse(f"inspect {name}", "--max-depth")

    def test_an_index_that_claims_billions_of_entries(self):
        header = (b"HRRYFILE\x01".ljust(16, b"\0") + struct.pack("<IQ", 4096, 64)).ljust(64, b"\0")
        self.write(
            "a.hrry", header + struct.pack("<QQQQIII", 5 * 10**9, 64, 8, 0, 0, 0, 0) + b"HRRY"
        )
        self.refuse("inspect a.hrry", "fewer entries than it claims")
        self.write("a.safetensors", struct.pack("<Q", 10**11) + b"{")
        self.refuse("inspect a.safetensors", "truncated")

    def within(self, mib):
        return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_DATA, (mib << 20,) * 2)}

    def test_running_out_of_memory_is_an_error(self):
        self.write("a.pbtxt", "dtype: DT_UINT8 tensor_shape { dim { size: 8000000 } } int_val: 7")
        self.call("convert a.pbtxt a.npy")
        for mib in (6, 12, 20, 28):
            for output in ("o.json", "o.pbtxt"):
                self.call(f"convert a.npy {output}", 2, "out of memory", **self.within(mib))

    def test_records_go_to_a_container_one_at_a_time(self):
        self.write("a.pbtxt", "dtype: DT_UINT8 tensor_shape { dim { size: 1000000 } }")
        self.write("many.gz", self.call("convert a.pbtxt - --to gz") * 80)
        for name in ("a.twa", "a.safetensors"):
            self.call(f"convert many.gz {name}", **self.within(40))
            self.call(f"verify {name}", says="80 entries")

    def test_a_request_is_written_and_checked_in_place(self):
        self.write(
            "a.pbtxt", "dtype: DT_FLOAT tensor_shape { dim { size: 4000000 } dim { size: 3 } }"
        )
        self.call("convert a.pbtxt x.npy")
        for flags in ("", "--warmup"):
            self.call(
                f"request data/models/with_default x=x.npy --model-name m -o out.pb {flags}",
                **self.within(16),
            )
            self.call("check data/models/with_default out.pb", **self.within(16))

    def test_pack_keeps_few_files_open(self):
        for i in range(300):
            self.write(f"{i}.json", f"[{i}]")
        self.call(["pack", "a.twa", *(f"{i}={i}.json" for i in range(300))], **self.within(16))
        self.call(
            ["pack", "b.twa", *(f"{i}=-" for i in range(300))],
            input=(self.folder / "a.twa").read_bytes(),
        )
        self.call("diff a.twa b.twa")

    def test_safetensors_takes_no_header_that_it_could_not_read(self):
        with zipfile.ZipFile(self.folder / "a.npz", "w") as names:
            for i in range(270):  # JSON spells a control character in six bytes.
                names.write(DATA / "npy/c_order.npy", f"{i}" + "\x01" * 65000)
        self.call("convert a.npz a.safetensors", 2, "at most 100000000")
