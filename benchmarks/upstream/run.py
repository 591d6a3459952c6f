"""Run Nengo's and nengo-loihi's own tests on the stock and the compiled simulators.

    python benchmarks/upstream/run.py FOLDER [--suite nengo|nengo_loihi] [pytest options]

The suites need an older pytest than ours, so the first run makes an environment in FOLDER. Logs
go there too. The exit status is 1 if a test passes on a stock simulator only.
"""

import argparse
import json
import os
import subprocess
import sys
import venv
from collections import Counter
from pathlib import Path

HERE = Path(__file__).resolve().parent
TOOLS = ["nengo-extras", "pytest<8", "pytest-allclose", "pytest-plt", "pytest-rng", "setuptools<80"]
LOIHI = ["-o", "nengo_simloader=upstream_plugin.loihi_simulator"]
OPTIONS = {
    "nengo": {
        # Under any name but "nengo.Simulator", Nengo keeps just the tests that simulate.
        "stock": ["-o", "nengo_simulator=nengo.simulator.Simulator"],
        "compiled": ["-o", "nengo_simulator=neurobayes.simulators.compiled.CompiledSimulator"],
    },
    "nengo_loihi": {"stock": LOIHI, "compiled": [*LOIHI, "--compiled"]},
}


def environment(folder: Path) -> Path:
    """Return the Python of the suites' environment, which is made if need be."""
    python, ready = folder / "venv" / "bin" / "python", folder / "venv" / "ready"
    if not ready.exists():
        venv.create(folder / "venv", with_pip=True)
        install = ["-m", "pip", "install", "--quiet", *TOOLS, "--editable", HERE.parents[1]]
        subprocess.run([python, *install], check=True)
        ready.touch()
    return python


def run_suite(folder: Path, suite: str, simulator: str, extra: list[str]) -> dict[str, str]:
    """Run one suite on one simulator, and return each test's outcome."""
    outcomes = folder / f"{suite}-{simulator}.json"
    outcomes.unlink(missing_ok=True)
    log = outcomes.with_suffix(".log")
    command = [environment(folder), "-m", "pytest", "--pyargs", suite, "-p", "upstream_plugin"]
    command += [f"--outcomes={outcomes}", "--continue-on-collection-errors", "--tb=short"]
    # Tests are seeded from their names, so these must not depend on where FOLDER is.
    command += ["-c", os.devnull, f"--rootdir={folder}", "-p", "no:cacheprovider"]
    with log.open("w") as output:
        subprocess.run(
            [*command, *OPTIONS[suite][simulator], *extra],
            cwd=folder,
            env={**os.environ, "PYTHONPATH": str(HERE), "MPLBACKEND": "Agg"},
            stdout=output,
            stderr=subprocess.STDOUT,
        )
    if not outcomes.exists() or not (results := json.loads(outcomes.read_text())):
        sys.exit(f"No test ran; see {log}")
    return results


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0], allow_abbrev=False)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--suite", choices=OPTIONS, action="append")
    arguments, extra = parser.parse_known_args()
    folder, broken = arguments.folder.resolve(), False
    for suite in arguments.suite or OPTIONS:
        results = {name: run_suite(folder, suite, name, extra) for name in OPTIONS[suite]}
        for name, outcomes in results.items():
            counts = sorted(Counter(outcomes.values()).items())
            print(f"{suite}, {name}: " + ", ".join(f"{n} {kind}" for kind, n in counts), flush=True)
        for test, stock in results["stock"].items():
            if (compiled := results["compiled"].get(test, "not run")) != stock:
                print(f"  {test}: {stock} on stock, {compiled} on compiled")
                broken |= stock == "passed"
    return int(broken)


if __name__ == "__main__":
    sys.exit(main())
