"""The package works under another name in `sys.modules`."""

from helpers import run_python


def test_modules_imported_through_an_alias_are_ours():
    run_python("""
        import sys, pytest, cgpuarray as cg
        sys.modules["cupy"] = cg
        import cupy.linalg, cupy.lib.stride_tricks
        from cupy.random import default_rng
        from cupy.cuda import Device

        assert sys.modules["cupy.linalg"] is cg.linalg and cg.linalg.__name__ == "cgpuarray.linalg"
        assert sys.modules["cupy.lib.stride_tricks"] is cg.lib.stride_tricks
        assert default_rng is cg.random.default_rng and Device is cg.cuda.Device
        assert "cupy._core" not in sys.modules
        assert str(cupy.asarray([3.0, 4.0])) == "[3. 4.]"
        with pytest.raises(ModuleNotFoundError, match="cupy.nothing"):
            import cupy.nothing
    """)
