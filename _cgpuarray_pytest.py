"""cgpuarray's pytest plugin. It stands outside the package, which it imports only when needed."""

import gc
import importlib
import os
import sys
from collections.abc import Generator
from types import ModuleType

import pytest

_DEVICE = "CGPUARRAY_DEVICE"


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("cgpuarray")
    group.addoption("--cg-device", metavar="DEVICE", help="run on cuda, cuda:N or cpu")
    group.addoption(
        "--cg-check-leaks", action="store_true", help="fail a test that leaves device memory in use"
    )


def _choose(device: str | None) -> None:
    if device:
        os.environ[_DEVICE] = device


def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """A conftest may make arrays, and the first array settles the device."""
    _choose(early_config.known_args_namespace.cg_device)


def pytest_configure(config: pytest.Config) -> None:
    _choose(config.getoption("cg_device"))
    config.addinivalue_line("markers", "gpu: skip the test unless cgpuarray runs on a GPU")


def pytest_report_header() -> str:
    return f"cgpuarray device: {os.environ.get(_DEVICE) or 'the first GPU, or else cpu'}"


def pytest_runtest_setup(item: pytest.Item) -> None:
    if item.get_closest_marker("gpu") is None:
        return
    cg = importlib.import_module("cgpuarray")
    if os.environ.get(_DEVICE) == "cpu":
        pytest.skip("needs a GPU, and the cpu device was chosen")
    if not os.environ.get(_DEVICE) and not cg.cuda.is_available():
        pytest.skip("needs a GPU, and there is none")


def _bytes_in_use() -> int:
    """Pending arrays of fixtures are evaluated first, so that a test is not blamed for them."""
    if (cg := sys.modules.get("cgpuarray")) is None:
        return 0
    gc.collect()
    cg.synchronize()
    return int(cg.stats()["bytes_in_use"])


def _then_wait() -> Generator[None, None, None]:
    """Wait for the device after a phase of a test, so that its deferred errors are its own."""
    try:
        yield
    finally:
        if (cg := sys.modules.get("cgpuarray")) is not None:
            cg.synchronize()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_teardown() -> Generator[None, None, None]:
    yield from _then_wait()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, None, None]:
    checks_leaks = item.config.getoption("cg_check_leaks")
    before = _bytes_in_use() if checks_leaks else 0
    yield from _then_wait()
    if checks_leaks and (leaked := _bytes_in_use() - before) > 0:
        pytest.fail(f"the test left {leaked} bytes of device memory in use", pytrace=False)


@pytest.fixture(params=["numpy", "cgpuarray"])
def xp(request: pytest.FixtureRequest) -> ModuleType:
    """Run the test twice: with NumPy, and with cgpuarray."""
    return importlib.import_module(request.param)
