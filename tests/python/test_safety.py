"""Threads, forks, exits, and memory or files that change during a call."""

import contextlib
import ctypes
import os
import signal
import subprocess
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import tensorwire as tw

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@contextlib.contextmanager
def repeated_in_a_thread(work):
    done = threading.Event()

    def repeat():
        while not done.is_set():
            work()

    with ThreadPoolExecutor(1) as pool:
        repeating = pool.submit(repeat)
        try:
            yield
        finally:
            done.set()
        repeating.result()


def holds_in_a_child(condition):
    if child := os.fork():
        return os.waitpid(child, 0)[1] == 0
    try:
        signal.alarm(20)
        os._exit(0 if condition() else 1)
    finally:
        os._exit(2)


def test_threads_that_share_an_iterator_get_each_row_once():
    tw.write_examples("a.tfrecord", {"id": np.arange(5000)})
    reader = tw.read_examples("a.tfrecord", batch_size=100)
    with ThreadPoolExecutor(4) as pool:
        for _ in range(10):
            shares = pool.map(list, [iter(reader)] * 4)
            ids = [batch["id"] for share in shares for batch in share]
            assert sorted(np.concatenate(ids)) == [*range(5000)]


@pytest.mark.parametrize("name", ["a.npz", "a.index", "a.twa"])
def test_threads_share_a_mapping(name):
    tw.save(name, {str(number): np.full(20_000, number) for number in range(8)})
    entries = tw.load(name)
    with ThreadPoolExecutor(4) as pool:
        sums = pool.map(lambda key: entries[key].sum(), [*"01234567"] * 10)
        assert [*sums] == [20_000 * number for number in range(8)] * 10


def test_an_iterator_refuses_a_call_from_inside_its_own():
    tw.write_examples("a.tfrecord", {"id": [1, 2]})
    os.truncate("a.tfrecord", os.path.getsize("a.tfrecord") - 1)
    batches = iter(tw.read_examples("a.tfrecord", {"id": tw.Feature("int64")}, skip_damaged=True))
    with warnings.catch_warnings(), pytest.raises(RuntimeError, match="already inside"):
        warnings.simplefilter("always")
        warnings.showwarning = lambda *_: next(batches)
        next(batches)


DAEMONS = """
import pathlib, threading, time
import numpy as np, tensorwire as tw

class Slow(dict):
    def __getitem__(self, name):
        time.sleep(0.001)
        return [1]

class SlowToDie:  # Keeps the interpreter exiting while the threads ask for the GIL.
    def __del__(self, sleep=time.sleep):
        sleep(0.3)

array = np.ones(1 << 16, "f4")
tw.save("w.index", {"w": array})
tw.write_examples("a.tfrecord", {"id": np.arange(1000)})
weights = tw.load("w.index")
calls = [
    lambda: weights["w"],
    lambda: tw.decode(tw.encode(array)),
    lambda: tw.encode(array.astype(">f4")),
    lambda: tw.decode(tw.encode(tw.Ragged.from_list([["a"] * 1000]))),
    lambda: list(tw.read_examples(pathlib.Path("a.tfrecord"))),
    lambda: tw.save("b.npz", Slow(a=1)),
    lambda: tw.write_examples("b.tfrecord", (time.sleep(0.001) or {"a": [1]} for _ in range(99))),
]
started = threading.Barrier(len(calls) + 1, timeout=60)

def repeat(call):
    call()
    started.wait()  # A thread that loops would starve the others of the GIL.
    while True:
        call()

for call in calls:
    threading.Thread(target=repeat, args=[call], daemon=True).start()
started.wait()
time.sleep(0.1)
import sys, types
sys.modules["last"] = types.ModuleType("last")
sys.modules["last"].keeper = SlowToDie()
"""


def test_daemon_threads_inside_calls_do_not_spoil_the_exit():
    run = subprocess.run([sys.executable, "-c", DAEMONS], capture_output=True, timeout=120)
    assert (run.returncode, run.stderr) == (0, b"")


@pytest.mark.parametrize("name", ["a.npz", "a.index"])
def test_a_child_reads_a_mapping_that_a_thread_was_reading(name):
    tw.save(name, {"w": np.ones(1 << 16)})
    weights = tw.load(name)
    with repeated_in_a_thread(lambda: weights["w"]):
        assert all(holds_in_a_child(lambda: weights["w"].sum() == 1 << 16) for _ in range(5))


def test_a_child_must_start_its_own_iterator():
    tw.write_examples("a.tfrecord", {"id": np.arange(30_000)})
    reader = tw.read_examples("a.tfrecord", batch_size=1000, threads=8)
    batches = iter(reader)
    next(batches)

    def is_refused_and_starts_again():
        with pytest.raises(RuntimeError, match="fork"):
            next(batches)
        return len([*reader]) == 30

    assert holds_in_a_child(is_refused_and_starts_again)
    assert np.concatenate([batch["id"] for batch in batches]).tolist() == [*range(1000, 30_000)]


def saved_as(name):
    return lambda array: tw.save(name, {"a": array}), lambda _: tw.load(name)["a"]


WRITERS = {
    "fields": (lambda array: tw.encode(array, encoding="fields"), tw.decode),
    "smallest": (lambda array: tw.encode(array, encoding="smallest"), tw.decode),
    "examples": (lambda a: tw.encode_examples({"a": a}), lambda r: tw.parse_examples(r)["a"]),
    **{name: saved_as(name) for name in ("a.index", "a.twa", "a.npz", "a.hrry")},
}


@pytest.mark.parametrize("writer", WRITERS)
def test_an_array_that_changes_gives_a_readable_result_or_an_error(writer):
    write, read = WRITERS[writer]
    array = np.zeros((200, 500), "i8")
    with repeated_in_a_thread(lambda: np.invert(array, out=array)):
        for _ in range(10):
            try:
                written = write(array)
            except (RuntimeError, ValueError):
                continue
            assert read(written).shape == array.shape


def test_a_buffer_that_changes_is_decoded_or_refused():
    data = np.frombuffer(tw.encode(np.full(10_000, -1), encoding="fields"), "u1").copy()
    varints = data[100:-100]
    with repeated_in_a_thread(lambda: np.bitwise_xor(varints, 0x80, out=varints)):
        for _ in range(20):
            with contextlib.suppress(ValueError):
                assert tw.decode(data).shape == (10_000,)


@pytest.mark.parametrize("name", ["a.npy", "a.npz", "a.safetensors", "a.twa", "a.pb"])
@pytest.mark.parametrize("new_size", [1, 1 << 18])
def test_a_rewritten_file_gives_its_old_values_or_an_error(name, new_size):
    old = np.full(1 << 18, 2.5, "f4")
    for path, array in ((name, old), ("new" + name, np.arange(new_size, dtype="f4"))):
        tw.save(path, array if name.endswith(("npy", "pb")) else {"a": array})
    entries = tw.load(name)
    earlier = entries["a"]
    with open("new" + name, "rb") as source, open(name, "wb") as target:
        target.write(source.read())
    assert np.array_equal(earlier, old)
    with contextlib.suppress(OSError):
        assert np.array_equal(entries["a"], old)


@pytest.mark.parametrize("name", ["a.npz", "a.twa", "a.jsonl", "a.tfrecord"])
def test_writing_to_a_loaded_array_changes_no_later_one(name):
    tw.save(name, {"a": np.arange(100), "b": np.arange(100)})
    entries = tw.load(name)
    entries["a"][:] = 0
    assert entries["a"].tolist() == [*range(100)]


def test_a_null_dlpack_pointer_is_refused():
    class Hollow:
        def __dlpack__(self):
            capsule = np.ones(3).__dlpack__()
            get_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
            address = get_pointer(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor")
            ctypes.c_void_p.from_address(address).value = None  # DLTensor.data
            return capsule

    with pytest.raises(ValueError, match="no memory"):
        tw.encode(Hollow())


def test_decode_reads_the_string_in_an_array_and_not_its_address():
    data = tw.encode([1, 2])
    spread = np.frombuffer(data, "u1").repeat(2)[::2]
    for holder in (np.array(data, object), np.array(data), memoryview(data), spread):
        assert tw.decode(holder).tolist() == [1, 2]
    pointers = (ctypes.py_object * 1)(data)
    for stranger in (
        np.array([data], object),
        np.array(1, object),
        pointers,
        np.ones(2),
        "a",
        None,
    ):
        with pytest.raises(TypeError, match="data must be bytes"):
            tw.decode(stranger)
