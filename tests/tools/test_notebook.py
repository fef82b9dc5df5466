"""What a notebook shows: arrays as HTML, the magics, and the tour from top to bottom."""

import base64
import json
import os
import re
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from helpers import DTYPES, counting, sample

import cgpuarray as cg

TOUR = Path(__file__).parents[2] / "examples" / "tour.ipynb"


def image_in(html):
    return base64.b64decode(re.search(r'base64,([^"]+)"', html)[1])


def pixels_in(html):
    png = image_in(html)
    width, height = struct.unpack(">II", png[16:24])
    rows = np.frombuffer(zlib.decompress(png[png.index(b"IDAT") + 4 : -16]), np.uint8)
    return rows.reshape(height, -1)[:, 1:].reshape(height, width, 3)


@pytest.mark.parametrize("shape", [(1 << 40,), (1 << 20, 1 << 20), (1 << 12, 1, 1 << 12, 1 << 16)])
def test_a_huge_array_shows_its_facts_from_a_bounded_download(shape):
    x = cg.broadcast_to(cg.asarray(np.float32(3)), shape)
    with counting() as moved:
        html = x._repr_html_()
    assert 0 < moved["bytes_downloaded"] < 70_000
    for fact in (str(shape), "float32", str(x.device), "4.4 TB", "3 to 3", "::"):
        assert fact in html


@pytest.mark.parametrize("dtype", [*DTYPES, "bfloat16"])
def test_every_dtype_has_a_picture(dtype):
    x = cg.asarray(
        sample((3, 5)).astype(getattr(cg, dtype)) if dtype[0] != "u" else sample((3, 5), dtype)
    )
    assert pixels_in(x._repr_html_()).shape == (3, 5, 3)
    assert image_in(x[0]._repr_html_()).count(b"L") == 4


def test_colours_follow_the_values_even_at_the_extremes():
    host = np.array([[-1.7e308, 0, 1.7e308], [np.nan, np.inf, 0]])
    html = cg.asarray(host)._repr_html_()
    (blue, white, red), (nan, infinite, _) = pixels_in(html).tolist()
    assert blue[2] > blue[0] and red[0] > red[2] and min(white) > 240
    assert nan == infinite == [128] * 3
    assert "2 not finite" in html
    assert b"nan" not in image_in(cg.asarray(host[1])._repr_html_())
    assert "4 not finite" in cg.asarray(np.full((2, 2), np.nan))._repr_html_()


def test_arrays_with_nothing_to_draw_have_no_picture():
    assert cg.asarray(1.0)._repr_html_() is None
    for shape in [(0,), (3, 0), (1, 1)]:
        assert "<img" not in cg.asarray(np.ones(shape))._repr_html_()


def test_text_is_escaped():
    x = cg.asarray(sample(3)).view(type=type("<i>", (cg.ndarray,), {}))
    with np.printoptions(formatter={"all": lambda _: "<script>"}):
        html = x._repr_html_()
    assert "&lt;script&gt;" in html and "&lt;i&gt;" in html
    assert "<script>" not in html and "<i>" not in html


@pytest.fixture
def execute(tmp_path, monkeypatch):
    """Runs a notebook in a kernel of this interpreter, and gives each code cell's outputs."""
    pytest.importorskip("ipykernel", reason="needs ipykernel, of the test extra")
    nbclient = pytest.importorskip("nbclient", reason="needs nbclient, of the test extra")
    from jupyter_client.kernelspec import KernelSpecManager
    from jupyter_client.manager import AsyncKernelManager

    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    monkeypatch.setenv("PYTHONPATH", str(Path(cg.__file__).parent.parent), prepend=os.pathsep)

    def run(notebook, **options):
        # With no folders to search, "python3" is this interpreter.
        manager = AsyncKernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
        client = nbclient.NotebookClient(notebook, manager, timeout=300, **options)
        client.execute(cleanup_kc=True, cwd=tmp_path)
        return [cell.outputs for cell in notebook.cells if cell.cell_type == "code"]

    return run


def test_the_tour_is_stored_without_outputs():
    cells = json.loads(TOUR.read_text(encoding="utf-8"))["cells"]
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in cells)


def test_the_tour_runs(execute):
    import nbformat

    shown = json.dumps(execute(nbformat.read(TOUR, 4)))
    for expected in [
        "data:image/png",
        "data:image/svg+xml",
        "cg_map_multiply_add_tanh_f32",
        "1 launch; median",
        "4 launches; median",
        "<table",
        "inside forbid_transfers()",
        "slope 2.0, intercept 1.0",
        "The strongest frequency is 40",
    ]:
        assert expected in shown


def test_magics(execute):
    from nbformat.v4 import new_code_cell, new_notebook

    cells = [
        "import cgpuarray as cg\n%load_ext cgpuarray\na = cg.asarray([1.0, 2.0])",
        "t = %gpu_timeit -r 3 -o b = {'k': a}['k'] + a\n"
        "print(t.total_times.size, t.launches, 'b' in dir())",
        "%%gpu_timeit -r 2\n-a\na + a",
        "%%gpu_profile p\nb = a + a\n-a[:1]",
        "print([(line.line, line.code, line.launches) for line in p.lines if line.launches], b)",
        "%gpu_timeit -r many a + a",
        "%%gpu_profile\n1 / 0",
        "%%gpu_profile\npass",
    ]
    notebook = new_notebook(cells=[new_code_cell(source) for source in cells])
    _, line, cell, table, kept, usage, failed, after = execute(notebook, allow_errors=True)
    assert line[0].text == "3 1 False\n"
    assert "1 launch; median of 2 runs" in cell[0].text
    assert "cell:2" in table[0].data["text/html"]
    assert kept[0].text == "[(1, 'b = a + a', 1), (2, '-a[:1]', 1)] [2. 4.]\n"
    assert "-r takes a number" in str(usage)
    assert failed[0].ename == "ZeroDivisionError"
    assert "0 launches" in after[0].data["text/plain"]
