"""Files and buffers: they are NumPy's, in both directions."""

import errno
import gzip
import io
import os
import pickle
import stat
import threading
import warnings

import numpy as np
import pytest
from helpers import (
    DTYPES,
    LAYOUTS,
    assert_same,
    compare,
    compare_errors,
    counting,
    run_python,
    sample,
)

import cgpuarray as cg

TABLE = sample((3, 4))


@pytest.mark.parametrize("dtype", [*DTYPES, cg.bfloat16])
def test_every_dtype_survives(tmp_path, dtype):
    a = sample((3, 4), dtype)
    cg.save(tmp_path / "one", cg.array(a))
    assert_same(cg.load(tmp_path / "one.npy"), a)
    for write in (cg.savez, cg.savez_compressed):
        write(str(tmp_path / "many"), cg.array(a), empty=cg.array(a[:0]))
        with cg.load(tmp_path / "many.npz") as archive:
            assert sorted(archive) == sorted(archive.files) == ["arr_0", "empty"]
            assert_same([archive.f.arr_0, dict(archive)["empty"]], [a, a[:0]])
    cg.array(a).tofile(tmp_path / "raw")
    assert_same(cg.fromfile(tmp_path / "raw", dtype, 5, offset=a.itemsize), a.ravel()[1:6])
    assert_same(cg.frombuffer(a.tobytes(), dtype), a.ravel())


@pytest.mark.parametrize("layout", LAYOUTS)
def test_numpy_reads_what_is_saved_and_the_reverse(layout):
    a, stream = LAYOUTS[layout](np, TABLE), io.BytesIO()
    cg.save(stream, LAYOUTS[layout](cg, TABLE))
    np.save(stream, a.astype(">f4"))
    cg.save(stream, cg.array(TABLE)[1, 1])
    stream.seek(0)
    np.testing.assert_array_equal(np.load(stream), a, strict=True)
    assert_same(cg.load(stream), a)
    assert_same(cg.load(stream), TABLE[1, 1])


def test_fortran_order_survives(tmp_path):
    cg.save(tmp_path / "a.npy", cg.array(TABLE).T)
    assert cg.load(tmp_path / "a.npy").flags.fnc


def test_pickles_are_refused_unless_asked_for(tmp_path):
    cg.save(tmp_path / "dict.npy", {"rate": 0.5})
    cg.savez(tmp_path / "dict.npz", settings={"rate": 0.5})
    cg.array(TABLE).dump(tmp_path / "array.pickle")
    for name in ("dict.npy", "array.pickle"):
        with pytest.raises(ValueError, match="pickle"):
            cg.load(tmp_path / name)
    with cg.load(tmp_path / "dict.npz") as archive, pytest.raises(ValueError, match="pickle"):
        archive["settings"]
    assert cg.load(tmp_path / "dict.npy", allow_pickle=True).item() == {"rate": 0.5}
    assert_same(cg.load(tmp_path / "array.pickle", allow_pickle=True), TABLE)
    assert_same(pickle.loads(cg.array(TABLE).dumps()), TABLE)


def test_what_no_device_holds_stays_with_numpy(tmp_path):
    cg.savez(tmp_path / "run.npz", title="heat", values=cg.arange(3))
    with cg.load(tmp_path / "run.npz") as archive:
        assert type(archive["title"]) is np.ndarray
        assert archive["title"] == "heat"
        assert_same(archive["values"], np.arange(3))
    records = cg.genfromtxt(["x y", "1 2", "3 4"], names=True)
    assert records["y"].tolist() == [2, 4]


def test_mapped_loads(tmp_path):
    path = tmp_path / "a.npy"
    np.save(path, TABLE)
    for mode in ("r", "c"):
        x = cg.load(path, mode)
        assert_same(x, TABLE)
        assert x.flags.writeable == (mode == "c")
    for mode in ("r+", "w+"):
        with pytest.raises(NotImplementedError, match="mmap_mode"):
            cg.load(path, mode)
    assert_same(cg.load(path), TABLE)


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("a.npy", lambda path: cg.save(path, [None], allow_pickle=False)),
        ("a.npy", lambda path: cg.save(path, [threading.Lock()])),
        ("a.npz", lambda path: cg.savez(path, cg.ones(3), [threading.Lock()])),
        ("a.npz", lambda path: cg.savez_compressed(path, cg.ones(3), [threading.Lock()])),
        ("a.txt", lambda path: cg.savetxt(path, cg.ones((2, 2, 2)))),
        ("a.txt", lambda path: cg.savetxt(path, cg.array([1, np.nan]), "%d")),
        ("a.txt", lambda path: cg.ones(2).tofile(path, " ", "%d %d")),
    ],
)
def test_a_failed_write_leaves_the_old_file(tmp_path, name, write):
    (tmp_path / name).write_bytes(b"old")
    with pytest.raises((ValueError, TypeError)):
        write(tmp_path / name)
    assert os.listdir(tmp_path) == [name]
    assert (tmp_path / name).read_bytes() == b"old"


def test_running_out_of_room_leaves_the_old_file(tmp_path):
    np.save(tmp_path / "a.npy", TABLE)
    done = run_python(f"""
        import resource, numpy as np, cgpuarray as cg
        x = cg.asarray(np.ones(100_000))
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))
        try:
            cg.save({str(tmp_path / "a")!r}, x)
        except OSError:
            print("refused")
    """)
    assert done.stdout.strip() == "refused"
    assert os.listdir(tmp_path) == ["a.npy"]
    assert_same(cg.load(tmp_path / "a.npy"), TABLE)


def test_saving_keeps_links_and_permissions(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link.npy"
    real.write_bytes(b"old")
    real.chmod(0o640)
    link.symlink_to(real)
    cg.save(link, cg.array(TABLE))
    assert link.is_symlink()
    assert stat.S_IMODE(real.stat().st_mode) == 0o640
    assert_same(cg.load(real), TABLE)


def test_a_pipe_is_written_in_place(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    reader = os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    cg.savetxt(tmp_path / "pipe", cg.arange(2), "%d")
    assert os.read(reader, 100) == b"0\n1\n"
    os.close(reader)


def test_errors_name_the_file(tmp_path):
    with pytest.raises(FileNotFoundError) as caught:
        cg.save(tmp_path / "nowhere" / "a", cg.ones(1))
    assert caught.value.errno == errno.ENOENT
    assert caught.value.filename == str(tmp_path / "nowhere" / "a.npy")
    with pytest.raises(IsADirectoryError):
        cg.savetxt(tmp_path, cg.ones(1))


@pytest.mark.parametrize("length", [0, 4, 40, 140])
def test_a_truncated_file_gives_numpys_error(length):
    stream = io.BytesIO()
    np.save(stream, TABLE)
    compare_errors(lambda xp: xp.load(io.BytesIO(stream.getvalue()[:length])))


@pytest.mark.parametrize("dtype", ["int16", "float32", "complex128"])
def test_text_is_numpys(tmp_path, dtype):
    a = sample((3, 2), dtype)
    for xp in (np, cg):
        xp.savetxt(tmp_path / f"{xp.__name__}.gz", xp.array(a), delimiter=";", header="x;y")
        xp.array(a).tofile(tmp_path / f"{xp.__name__}.txt", ",")
    assert gzip.decompress((tmp_path / "cgpuarray.gz").read_bytes()) == gzip.decompress(
        (tmp_path / "numpy.gz").read_bytes()
    )
    assert (tmp_path / "cgpuarray.txt").read_text() == (tmp_path / "numpy.txt").read_text()


def test_bfloat16_survives_text(tmp_path):
    a, path = sample(6, cg.bfloat16), tmp_path / "a.txt"
    cg.savetxt(path, cg.array(a))
    assert_same(cg.loadtxt(path, cg.bfloat16), a)
    assert_same(cg.genfromtxt(path, "bfloat16"), a)
    cg.array(a).tofile(path, " ")
    assert_same(cg.fromfile(path, cg.bfloat16, sep=" "), a)


SAVED = {
    "plain": b"1.5,2\n3,4\n",
    "semicolons and decimal commas": b"1,5;2\n3;4\n",
    "tabs": b"1.5\t2\n3\t4\n",
    "spaces": b" 1.5 , 2 \n3 ,4",
    "byte-order mark": b"\xef\xbb\xbf1.5,2\n3,4\n",
    "utf-16": "1.5,2\n3,4\n".encode("utf-16"),
    "crlf": b"1.5,2\r\n3,4\r\n",
    "cr": b"1.5,2\r3,4\r",
    "blank rows": b"\n1.5,2\n\n3,4\n,\n",
    "title": b"Run 7\nx,y\n1.5,2\n3,4\n",
    "quotes": b'"1.5","2"\n"3","4"\n',
    "gaps": b"1.5,\nNA,4 # late\n",
    "ragged": b"1.5,2\n3\n",
    "empty": b"",
}
OPTIONS = [
    {},
    {"delimiter": ","},
    {"delimiter": ";", "usecols": 1, "ndmin": 2},
    {"delimiter": ",", "encoding": "utf-8-sig", "unpack": True, "dtype": "float32"},
    {"delimiter": ",", "encoding": "utf-16", "max_rows": 1},
    {"delimiter": ",", "skiprows": 2, "quotechar": '"'},
    {"delimiter": ",", "skip_header": 2, "filling_values": -1},
    {"delimiter": ";", "converters": {0: lambda field: float(field.replace(",", "."))}},
]


def _outcome(read, path, options):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            return read(path, **options), [w.category for w in caught]
        except (ValueError, IndexError) as error:
            return None, [type(error), str(error)]
        except TypeError:
            return None, [TypeError]


@pytest.mark.parametrize("reader", ["loadtxt", "genfromtxt"])
@pytest.mark.parametrize("form", SAVED)
def test_readers_give_numpys_result_or_error(tmp_path, reader, form):
    path = tmp_path / "table.csv"
    path.write_bytes(SAVED[form])
    for options in OPTIONS:
        want, complaints = _outcome(getattr(np, reader), path, options)
        got, ours = _outcome(getattr(cg, reader), path, options)
        assert ours == complaints
        if want is not None and want.dtype.kind not in "iuf":
            np.testing.assert_equal(got.tolist(), want.tolist())
        elif want is not None:
            assert_same(got, want)


def test_masked_arrays_are_refused():
    with pytest.raises(NotImplementedError, match="usemask"):
        cg.genfromtxt(["1"], usemask=True)


@pytest.mark.parametrize(
    "read",
    [
        lambda xp: xp.fromstring("1, 2,3", int, 2, ","),
        lambda xp: xp.frombuffer(b"\x00\x01\x02\x03", ">u2", offset=2).astype("uint16"),
        lambda xp: xp.fromiter(range(10**12), "float32", 3),
        lambda xp: xp.fromiter(zip("12", "34", strict=True), (int, 2)),
        lambda xp: (xp.fromiter([], (int, 2)), xp.fromiter({}, bool)),
        lambda xp: xp.loadtxt(["1 2 3"], usecols=xp.array([2, 0])),
    ],
)
def test_other_sources(read):
    compare(read)


@pytest.mark.parametrize(
    "misuse",
    [
        lambda xp: xp.fromiter(range(2), int, 3),
        lambda xp: xp.fromiter([[1, 2]], (int, 3)),
        lambda xp: xp.fromiter(3, int),
        lambda xp: xp.frombuffer(b"abc"),
        lambda xp: xp.loadtxt("no such file"),
    ],
)
def test_errors(misuse):
    compare_errors(misuse)


def test_fromiter_leaves_device_items_there():
    x = cg.arange(4)
    with counting() as moved:
        doubled = cg.fromiter((2 * item for item in x), float)
    assert moved["bytes_downloaded"] == 0
    assert_same(doubled, np.arange(4) * 2.0)


def test_a_file_that_nothing_else_reaches_is_replaced_in_one_step(tmp_path):
    path = tmp_path / "a.npy"
    np.save(path, [0])
    old = path.stat().st_ino
    cg.save(path, TABLE)
    assert path.stat().st_ino != old


@pytest.mark.parametrize("old_length", [1, 1000])
def test_saving_is_seen_through_a_hard_link(tmp_path, old_length):
    path, link = tmp_path / "a.txt", tmp_path / "link.txt"
    path.write_text("x" * old_length)
    os.link(path, link)
    with pytest.raises(ValueError, match="fmt"):
        cg.savetxt(path, cg.array([1, 2]), "%d %d")
    assert link.read_text() == "x" * old_length
    cg.savetxt(path, cg.array([1, 2]), "%d")
    assert link.read_text() == "1\n2\n"


def test_saving_is_seen_through_the_handle_of_any_process(tmp_path):
    path = tmp_path / "a.npy"
    with path.open("w+b") as handle:
        cg.save(path, TABLE)
        assert_same(cg.load(handle), TABLE)
        run_python(f"import cgpuarray as cg; cg.save({str(path)!r}, [7])")
        assert_same(cg.load(io.BytesIO(os.pread(handle.fileno(), 1000, 0))), np.array([7]))


def test_saving_keeps_the_owner_and_extended_attributes(tmp_path):
    changes = [lambda path: os.setxattr(path, "user.origin", b"survey")]
    if os.geteuid() == 0:
        changes.append(lambda path: os.chown(path, 65534, 65534))

    def marks(path):
        return path.stat().st_uid, path.stat().st_gid, os.listxattr(path)

    for index, change in enumerate(changes):
        path = tmp_path / f"{index}.npy"
        np.save(path, [0])
        change(path)
        before = marks(path)
        cg.save(path, TABLE)
        assert marks(path) == before
        assert_same(cg.load(path), TABLE)


@pytest.mark.skipif(os.geteuid() != 0, reason="needs the file of a second user")
def test_another_users_writeable_file_is_saved_in_a_sticky_folder():
    run_python("""
        import os, tempfile, numpy as np, cgpuarray as cg

        x = cg.asarray([1])
        with tempfile.TemporaryDirectory() as folder:
            path = os.path.join(folder, "a.npy")
            cg.save(path, x - 1)
            os.chmod(folder, 0o1777), os.chmod(path, 0o666), os.seteuid(65534)
            cg.save(path, x)
            os.seteuid(0)
            assert np.load(path).tolist() == [1] and os.listdir(folder) == ["a.npy"]
    """)
