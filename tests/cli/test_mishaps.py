"""Pipes, links, signals, full disks and other processes."""

import json
import os
import resource
import shutil
import signal
import subprocess
import unittest
from concurrent.futures import ThreadPoolExecutor

from test_harness import DATA, TENSORWIRE, CommandTest


class Mishaps(CommandTest):
    LARGE = "dtype: DT_UINT8 tensor_shape { dim { size: 40000000 } } int_val: 7"

    def test_a_closed_pipe_ends_quietly(self):
        for command in ("inspect data/tensors/int8.pb", "convert data/tensors/int8.pb - --to pb"):
            reader, writer = os.pipe()
            os.close(reader)
            run = subprocess.run(
                [TENSORWIRE, *command.split()],
                cwd=self.folder,
                stdout=writer,
                stderr=subprocess.PIPE,
                check=False,
            )
            self.assertEqual((run.returncode, run.stderr), (-signal.SIGPIPE, b""))
            os.close(writer)

    def test_full_disk_keeps_the_old_file(self):
        self.write("large.pbtxt", self.LARGE)
        self.call("convert large.pbtxt /dev/full --to npy", 2, "No space left")
        for name in ("old.twa", "old.npz"):
            self.write(name, "old")
            self.call(
                f"convert large.pbtxt {name}",
                2,
                "too large",
                preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20)),
            )
            self.assertEqual((self.folder / name).read_text(), "old")

    def test_a_long_pipe_is_spooled_and_a_large_join_uses_the_disk(self):
        self.write("large.pbtxt", self.LARGE)
        chunks = self.call(
            "split - - --max-bytes 4MiB", input=self.call("convert large.pbtxt - --to npy")
        )
        self.call("join - large.npz", input=chunks)
        self.call("diff large.npz large.pbtxt")

    def test_interrupt_leaves_no_file(self):
        with subprocess.Popen(
            [TENSORWIRE, "convert", "-", "out.tfrecord"],
            cwd=self.folder,
            stdin=subprocess.PIPE,
            stderr=subprocess.PIPE,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as process:
            # More than a pipe holds, so the output is being written when this returns.
            process.stdin.write((DATA / "records/plain.tfrecord").read_bytes() * 20000)
            process.stdin.flush()
            process.send_signal(signal.SIGINT)
            self.assertEqual(process.wait(), -signal.SIGINT)
            self.assertIn(b"interrupted", process.stderr.read())
        self.assertEqual(self.files(), ["data"])

    def test_an_input_that_changes_meanwhile_leaves_no_output(self):
        self.write("large.pbtxt", self.LARGE)
        os.mkfifo(self.folder / "pipe")
        for change in (lambda file: file.truncate(0), lambda file: file.write(b"\x93")):
            self.call("convert large.pbtxt a.npy")

            def change_while_the_command_waits(change=change):
                with open(self.folder / "pipe", "wb") as pipe:
                    with open(self.folder / "a.npy", "r+b") as file:
                        change(file)
                    pipe.write((DATA / "tensors/int8.pb").read_bytes())

            with ThreadPoolExecutor() as pool:
                pool.submit(change_while_the_command_waits)
                self.assertFalse(self.call("diff a.npy pipe", 2))

    def test_a_checkpoint_without_its_data_is_not_listed_from_its_index(self):
        self.write("large.pbtxt", self.LARGE)
        self.call("pack large.index a=large.pbtxt b=large.pbtxt")
        os.truncate(self.folder / "large.data-00000-of-00001", 70_000_000)
        self.call("inspect large", 2, "truncated")
        (self.folder / "large.data-00000-of-00001").unlink()
        self.call("inspect large", 2, "large.data-00000-of-00001")

    def test_folders_as_files(self):
        self.call("convert data/tensors out.pb", 2, "folder")
        self.call("verify data/tensors", 2, "is a folder")
        self.call("convert data/tensors/int8.pb data --to pb", 2, "is a folder")
        self.call("convert data/tensors/int8.pb nowhere/out.pb", 2, "No such file")

    def test_output_equal_to_input(self):
        shutil.copy(DATA / "tensors/int64.pb", self.folder / "same.pb")
        (self.folder / "same.pb").chmod(0o600)
        self.call("convert same.pb same.pb --encoding fields")
        self.assertEqual(self.values("same.pb"), [[0, 1, 2], [3, 4, 5]])
        self.assertEqual((self.folder / "same.pb").stat().st_mode & 0o777, 0o600)

    def test_names_that_are_not_utf8(self):
        self.call([b"convert", b"data/tensors/int8.pb", b"caf\xe9.pb"])
        self.call([b"inspect", b"caf\xe9.pb"], says="caf\\xe9.pb")
        json.loads(self.call([b"inspect", b"caf\xe9.pb", b"--json"]))
        self.call([b"pack", b"a.twa", b"caf\xe9=caf\xe9.pb"], 2, "not UTF-8")

    def test_appends_at_the_same_time_are_all_kept(self):
        command = [
            TENSORWIRE,
            "request",
            "data/models/with_default",
            "x=data/tensors/float32.pb",
            "--model-name",
            "m",
            "--warmup",
            "--append",
            "-o",
            "warmup",
        ]
        with ThreadPoolExecutor(4) as pool:
            list(
                pool.map(lambda _: subprocess.run(command, cwd=self.folder, check=True), range(24))
            )
        self.call("verify warmup", says="24 records")

    def test_a_descriptor_is_appended_to(self):
        self.write("log", "kept\n")
        (self.folder / "link").symlink_to("/dev/stdout")
        paths = ("/dev/stdout", "/dev/fd/1", "/proc/self/fd/1", "link")
        with open(self.folder / "log", "ab") as log:
            for path in paths:
                self.call(f"convert - {path} --to values", input=b"7", stdout=log)
        self.assertEqual((self.folder / "log").read_text(), "kept\n" + "7\n" * len(paths))

    def test_a_stream_that_is_appended_to_itself_ends(self):
        records = (DATA / "records/plain.tfrecord").read_bytes() * 5000
        self.write("r.tfrecord", records)
        with open(self.folder / "r.tfrecord", "ab") as out:
            self.call(
                "convert r.tfrecord - --to tfrecord",
                stdout=out,
                preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 24,) * 2),
            )
        self.assertEqual((self.folder / "r.tfrecord").read_bytes(), records * 2)

    def test_a_dangling_link_is_followed(self):
        (self.folder / "link.pb").symlink_to("target.pb")
        self.call("convert data/tensors/int8.pb link.pb")
        self.assertTrue((self.folder / "link.pb").is_symlink())
        self.call("diff target.pb data/tensors/int8.pb")

    @unittest.skipIf(os.geteuid() != 0, "only root can give a file away")
    def test_a_replaced_file_keeps_its_owner(self):
        for command in (
            "convert data/tensors/int8.pb half.npy",
            "unpack data/containers/stored.npz .",
        ):
            self.write("half.npy", "")
            os.chown(self.folder / "half.npy", 12, 34)
            self.call(command)
            status = (self.folder / "half.npy").stat()
            self.assertEqual((status.st_uid, status.st_gid, status.st_size > 0), (12, 34, True))

    def test_a_failed_unpack_leaves_nothing(self):
        self.write("large.pbtxt", self.LARGE)
        self.call("pack a.twa small=data/tensors/int8.pb large=large.pbtxt")
        self.call(
            "unpack a.twa new/out",
            2,
            "too large",
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20,) * 2),
        )
        (self.folder / "large.npy").mkdir()
        self.call("unpack a.twa .", 2, "large.npy")

    def test_an_output_that_does_not_block_is_waited_for(self):
        self.write("large.pbtxt", self.LARGE)
        reader, writer = os.pipe()
        os.set_blocking(writer, False)
        command = [TENSORWIRE, "convert", "large.pbtxt", "-", "--to", "npy"]
        with (
            subprocess.Popen(command, cwd=self.folder, stdout=writer) as process,
            open(reader, "rb") as pipe,
        ):
            os.close(writer)
            self.assertEqual((len(pipe.read()), process.wait()), (40_000_128, 0))

    def test_a_bad_tmpdir_is_named(self):
        self.call(
            "convert data/tensors/int8.pb a.npz",
            2,
            "TMPDIR, 'nowhere'",
            env={**os.environ, "TMPDIR": "nowhere"},
        )
