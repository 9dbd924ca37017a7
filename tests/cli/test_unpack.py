"""What a folder holds after unpack was killed, or ran twice at once."""

import os
import subprocess
from concurrent.futures import ThreadPoolExecutor

from test_harness import TENSORWIRE, CommandTest

COUNT = 200


class Unpack(CommandTest):
    def setUp(self):
        super().setUp()
        self.out = self.folder / "out"
        for value in (1, 2):
            self.write("value.json", str(value))
            entries = " ".join(f"e{i}=value.json" for i in range(COUNT))
            self.call(f"pack {value}.twa {entries}")

    def contents(self):
        return {(self.out / f"e{i}.npy").read_bytes() for i in range(COUNT)}

    def kill_when(self, condition):
        with subprocess.Popen([TENSORWIRE, "unpack", "2.twa", "out"], cwd=self.folder) as process:
            while process.poll() is None and not condition():
                pass
            process.kill()

    def kill_when_replaced(self, name):
        before = (self.out / name).lstat().st_ino
        self.kill_when(lambda: (self.out / name).lstat().st_ino != before)

    def test_a_new_folder_appears_whole(self):
        self.kill_when(self.out.exists)
        self.assertEqual(len(self.contents()), 1)

    def test_a_kill_at_the_first_change_leaves_one_archives_files(self):
        self.call("unpack 1.twa out")
        self.kill_when_replaced("e0.npy")
        self.assertEqual(len(self.contents()), 1)

    def test_a_kill_at_the_first_new_value_leaves_only_new_ones(self):
        self.call("unpack 1.twa out")
        (old,) = self.contents()
        first = self.out / "e0.npy"
        inode = first.lstat().st_ino
        self.kill_when(lambda: first.lstat().st_ino != inode and not first.is_symlink())
        self.assertNotIn(old, self.contents())

    def test_the_next_unpack_cleans_up_after_a_kill(self):
        self.call("unpack 1.twa out")
        self.kill_when_replaced("e0.npy")
        self.call("unpack data/containers/stored.npz out")
        self.assertEqual(len(self.contents()), 1)
        self.assertEqual([p for p in self.out.iterdir() if p.is_symlink() or p.is_dir()], [])

    def test_two_at_once_leave_one_archives_files(self):
        def unpack(value):
            return subprocess.call([TENSORWIRE, "unpack", f"{value}.twa", "out"], cwd=self.folder)

        with ThreadPoolExecutor() as pool:
            for _ in range(3):  # The first time the folder is new.
                self.assertEqual(list(pool.map(unpack, (1, 2))), [0, 0])
                self.assertEqual((len(self.contents()), len(os.listdir(self.out))), (1, COUNT))

    def test_files_that_are_not_replaced_stay_and_are_named(self):
        self.call("unpack data/containers/stored.npz out")
        self.call("unpack 1.twa out/", says="not from this archive")
        self.assertTrue((self.out / "half.npy").is_file())
