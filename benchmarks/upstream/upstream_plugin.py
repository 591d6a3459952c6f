"""A pytest plugin that lets the installed Nengo and nengo-loihi run their tests on any simulator.

nengo-loihi's wheel has no `conftest.py`, and some of its tests name `EmulatorInterface` directly.
"""

import json
import sys
import warnings
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import nengo
import numpy as np
import pytest

from neurobayes.simulators.loihi.compiled import CompiledLoihiSimulator
from neurobayes.simulators.loihi.compiled.emulator import CompiledEmulator, can_compile

# isort: split
import nengo_loihi  # after neurobayes, which adapts it to NumPy 2
from nengo_loihi.emulator import EmulatorInterface

BOARD_MARKS = ("target_loihi", "requires_multichip_snips")
outcomes = {}


def pytest_addoption(parser):
    parser.addoption("--target", default="sim", help="read by nengo-loihi's tests")
    parser.addoption("--compiled", action="store_true", help="swap in the compiled emulator")
    parser.addoption("--outcomes", type=Path, help="where to write each test's outcome, as JSON")


def pytest_configure(config):
    for mark in BOARD_MARKS:
        config.addinivalue_line("markers", f"{mark}: needs a Loihi board")
    nengo.rc["decoder_cache"]["enabled"] = "False"
    nengo.rc["progress"]["progress_bar"] = "False"
    if "nengo_loihi" in config.args[0]:
        with warnings.catch_warnings(action="ignore"):
            nengo_loihi.set_defaults()
        EmulatorInterface.strict = True
        # The convolution tests take their reference from where Nengo 3 kept it.
        sys.modules["nengo._vendor.npconv2d.conv2d"] = nengo.builder.transforms
        nengo._vendor.npconv2d = SimpleNamespace(conv2d=nengo.builder.transforms)


def loihi_simulator(request):
    """Return what nengo-loihi's tests call as `Simulator`."""
    compiled = request.config.getoption("compiled")
    return partial(CompiledLoihiSimulator if compiled else nengo_loihi.Simulator, target="sim")


class EitherEmulator(CompiledEmulator):
    """The emulator that `CompiledLoihiSimulator` would choose for a model."""

    def __new__(cls, model, seed=None):
        if can_compile(model):
            return super().__new__(cls)
        stock = type("Stock", (EmulatorInterface,), {"strict": cls.strict})
        return stock(model, seed)


@pytest.fixture(autouse=True)
def same_conditions(request, monkeypatch):
    """Seed unseeded tests alike on both simulators, and swap the classes that tests name."""
    np.random.seed(0)  # noqa: NPY002
    if any(request.node.get_closest_marker(mark) for mark in BOARD_MARKS):
        pytest.skip("needs a Loihi board")
    if request.config.getoption("compiled"):
        monkeypatch.setattr(nengo_loihi, "Simulator", CompiledLoihiSimulator)
        if hasattr(request.module, "EmulatorInterface"):
            monkeypatch.setattr(request.module, "EmulatorInterface", EitherEmulator)


def pytest_runtest_logreport(report):
    if report.when == "call" or not report.passed:
        outcomes.setdefault(report.nodeid, report.outcome)


def pytest_sessionfinish(session):
    session.config.getoption("outcomes").write_text(json.dumps(outcomes))
