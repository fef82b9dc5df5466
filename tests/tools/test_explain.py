"""cg.explain, the names of kernels, and cg.benchmark."""

import re
from pathlib import Path

import numpy as np
import pytest
from helpers import assert_same, counting, sample

import cgpuarray as cg


def softmax(xp, a):
    e = xp.exp(a - a.max(1, keepdims=True))
    return e / e.sum(1, keepdims=True)


def stencil(xp, a):
    wave = xp.sin(a)
    return wave[1:] - wave[:-1]


@pytest.mark.parametrize(
    ("scenario", "kernels"),
    [
        (lambda xp, a: (a + a) * 2, ["cg_map_add_multiply_f32"]),
        (lambda xp, a: a.astype("int16"), ["cg_map_copy_i16"]),
        (lambda xp, a: xp.full(3, 2.5), ["cg_map_fill_f64"]),
        (lambda xp, a: (a * a).sum(), ["cg_reduce_rows_multiply_sum_f32"]),
        (lambda xp, a: a.argmax(0), ["cg_reduce_columns_argmax_i64"]),
        (lambda xp, a: abs(a).cumsum(), ["cg_scan_tiles_absolute_sum_f32"]),
        (lambda xp, a: a[0][[3, 1, 2]], ["cg_map_gather_f32"]),
        (
            lambda xp, a: xp.floor(abs(-a) * a + 1) / 2,
            ["cg_map_negative_absolute_multiply_add_etc_f32"],
        ),
        (stencil, ["cg_map_sin_subtract_f32"]),
        (softmax, ["cg_reduce_resident_subtract_exp_divide_maximum_sum_f32"]),
    ],
)
def test_explain_foretells_the_launches_and_makes_none(scenario, kernels):
    host = sample((12, 20))
    a = cg.asarray(host)
    with cg.profile() as p:
        result = scenario(cg, a)
        before = cg.stats()
        explanation = cg.explain(result)
        assert cg.explain(result) == explanation
        for name in ("launches", "compiles", "bytes_in_use", "bytes_downloaded"):
            assert cg.stats()[name] == before[name]
        cg.evaluate(result)
    launched = [span.name for span in p._spans if span.why]
    assert list(explanation.kernels) == launched == kernels
    for name, source in zip(kernels, explanation.sources, strict=True):
        assert name in explanation
        assert name in source
    assert_same(result, scenario(np, host), rtol=1e-4, atol=1e-6)
    assert "nothing is pending" in cg.explain(result)


def test_a_scatter_is_named_by_its_update():
    a, index = cg.asarray(sample(8)), cg.asarray([1, 2, 2])
    with cg.profile() as p:
        cg.add.at(a, index, 1)
    assert [name for name in p.total.kernels if "scatter" in name] == ["cg_scatter_add_f32"]


def test_explanation_reads_as_the_expression():
    a, b = cg.asarray(sample(5)), cg.asarray(sample(5, "int16"))
    named = a + b
    text = cg.explain(cg.where(named > 0.5, cg.sqrt(named), 0) * (a - 1))
    assert repr(text) == str(text)
    assert text.splitlines()[2:] == [
        "    t0 = in0 + float32(in1)  # stored",
        "    result = where(t0 > 0.5, sqrt(t0), 0) * (in0 - 1)",
    ]


def test_the_examples_in_the_manual_run(capsys):
    page = (Path(__file__).parents[2] / "docs" / "fusion-and-speed.md").read_text()
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), {})
    shown = capsys.readouterr().out
    assert "1 launch; median" in shown
    assert page.split("```text\n")[1].splitlines()[2] in shown


def test_explain_refuses_host_arrays():
    with pytest.raises(TypeError, match="device array"):
        cg.explain(np.ones(3))


def test_benchmark_computes_what_is_returned_in_every_run():
    a = cg.asarray(sample((12, 20)))
    with counting() as moved:
        timing = cg.benchmark(lambda x, *, by: (x + x) * by, a, by=2, repeat=4, warmup=1)
    assert moved["launches"] == 5
    assert (timing.launches, timing.compiles) == (1, 0)
    assert timing.total_times.shape == timing.host_times.shape == timing.device_times.shape == (4,)
    assert (timing.total_times >= timing.host_times).all()
    assert timing.device == np.median(timing.device_times) > 0
    assert "1 launch; median of 4 runs" in repr(timing)


def test_benchmark_tells_of_dropped_results():
    a = cg.asarray(sample(4))

    def drops():
        a + a

    timing = cg.benchmark(drops)
    assert 5 <= timing.total_times.size <= 1000
    assert "Nothing was launched" in repr(timing)


@pytest.mark.parametrize("option", [{"repeat": 0}, {"warmup": -1}])
def test_benchmark_refuses_bad_counts(option):
    with pytest.raises(ValueError, match=next(iter(option))):
        cg.benchmark(print, **option)
