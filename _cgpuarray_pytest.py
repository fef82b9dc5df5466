"""cgpuarray's pytest plugin. It stands outside the package, which it imports only when needed.

pytest loads it in every project of an environment, so it leaves those that do not use cgpuarray
alone, and asks for nothing that an old pytest or pluggy lacks, such as new-style hook wrappers.
"""

from __future__ import annotations

import argparse
import gc
import importlib
import os
import re
import sys
from types import ModuleType

import pytest

_DEVICE = "CGPUARRAY_DEVICE"
_RUNNER = "cgpuarray._tools.runner"
_MEANING = "skip the test unless cgpuarray runs on a GPU"


def pytest_addoption(parser: pytest.Parser, pluginmanager: pytest.PytestPluginManager) -> None:
    # pytest would rewrite every module that is installed beside a plugin, which slows their import
    # and adds names to them. It has no public way to be told otherwise.
    getattr(pluginmanager.rewrite_hook, "_must_rewrite", set()).discard("cgpuarray")

    group = parser.getgroup("cgpuarray")
    group.addoption(
        "--cgpuarray", action="store_true", help="put the project's large NumPy arrays on the GPU"
    )
    group.addoption("--cg-min-size", type=int, metavar="N", help="with it: the least such array")
    group.addoption(
        "--cg-include",
        action="append",
        default=[],
        metavar="PACKAGE",
        help="with it: count this installed package as part of the project",
    )
    group.addoption("--cg-device", metavar="DEVICE", help="run on cuda, cuda:N or cpu")
    group.addoption(
        "--cg-check-leaks", action="store_true", help="fail a test that leaves device memory in use"
    )


def _choose(device: str | None) -> None:
    if device:
        os.environ[_DEVICE] = device


def _redirect(options: argparse.Namespace) -> None:
    if options.cgpuarray:
        try:
            importlib.import_module(_RUNNER).start(options.cg_min_size, options.cg_include)
        except ValueError as error:
            raise pytest.UsageError(str(error)) from None
        _disregard_filters()


def _disregard_filters() -> None:
    """pytest sets the project's filters of warnings anew for each phase."""
    if _RUNNER in sys.modules:
        sys.modules[_RUNNER].listening.disregard_present_filters()


def pytest_collectstart() -> None:
    _disregard_filters()


def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """A conftest may make arrays, and the first array settles the device."""
    _choose(early_config.known_args_namespace.cg_device)
    _redirect(early_config.known_args_namespace)


def pytest_configure(config: pytest.Config) -> None:
    _choose(config.getoption("cg_device"))
    if _RUNNER not in sys.modules:  # A worker of pytest-xdist learns the options only now.
        _redirect(config.option)
    config.addinivalue_line("markers", f"cg_gpu: {_MEANING}")
    config.addinivalue_line("markers", f"gpu: {_MEANING}")
    if config.getoption("cg_check_leaks"):
        config.pluginmanager.register(_LeakCheck())


def pytest_report_header() -> str:
    return f"cgpuarray device: {os.environ.get(_DEVICE) or 'the first GPU, or else cpu'}"


def _needs_gpu(item: pytest.Item) -> bool:
    """`gpu` is ours only in a project that uses cgpuarray and has no marker of that name."""
    if item.get_closest_marker("cg_gpu"):
        return True
    if not item.get_closest_marker("gpu"):
        return False
    declared = [line for line in item.config.getini("markers") if re.match(r"gpu\s*([:(]|$)", line)]
    uses_fixture = "xp" in getattr(item, "fixturenames", ())
    in_use = "cgpuarray" in sys.modules or uses_fixture or item.config.getoption("cg_device")
    return bool(in_use) and declared == [f"gpu: {_MEANING}"]


def pytest_runtest_setup(item: pytest.Item) -> None:
    _disregard_filters()
    if not _needs_gpu(item):
        return
    cg = importlib.import_module("cgpuarray")
    if os.environ.get(_DEVICE) == "cpu":
        pytest.skip("needs a GPU, and the cpu device was chosen")
    if not os.environ.get(_DEVICE) and not cg.cuda.is_available():
        pytest.skip("needs a GPU, and there is none")


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_makereport(item: pytest.Item, call: pytest.CallInfo[None]) -> None:
    if call.excinfo and item.config.getoption("cgpuarray"):
        if not isinstance(call.excinfo.value, AssertionError):
            importlib.import_module(f"{_RUNNER}.errors").advise(call.excinfo.value)


def _bytes_in_use() -> int:
    """Pending arrays of fixtures are evaluated first, so that a test is not blamed for them."""
    if (cg := sys.modules.get("cgpuarray")) is None:
        return 0
    gc.collect()
    cg.synchronize()
    return int(cg.stats()["bytes_in_use"])


class _LeakCheck:
    @pytest.hookimpl(trylast=True)
    def pytest_runtest_setup(self) -> None:
        self.before = _bytes_in_use()

    @pytest.hookimpl(trylast=True)
    def pytest_runtest_call(self) -> None:
        if (leaked := _bytes_in_use() - self.before) > 0:
            pytest.fail(f"the test left {leaked} bytes of device memory in use", pytrace=False)


def _wait() -> None:
    """Wait for the device after a phase of a test, so that its deferred errors are its own."""
    if (cg := sys.modules.get("cgpuarray")) is not None:
        cg.synchronize()


@pytest.hookimpl(trylast=True)
def pytest_runtest_call() -> None:
    _wait()


@pytest.hookimpl(trylast=True)
def pytest_runtest_teardown() -> None:
    _wait()


@pytest.fixture(params=["numpy", "cgpuarray"])
def xp(request: pytest.FixtureRequest) -> ModuleType:
    """Run the test twice: with NumPy, and with cgpuarray."""
    return importlib.import_module(request.param)
