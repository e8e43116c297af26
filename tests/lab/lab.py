"""Runs the lab's scenarios, each in a sandbox of its own, and prints the share that cuwhy's first fix cures."""

import argparse
import json
import os
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from pathlib import Path

import sandbox
import tomllib

WAYS = {"run": "cuwhy run", "here": "cuwhy explain --here", "cure": "the scenarios' own cures"}
QUICK_PARTS = {"cuda-12.4", "cuda-12.9", "cuda-13.0", "gcc-14"}
KEYS = {
    "about",
    "parts",
    "setup",
    "command",
    "options",
    "cause",
    "gone",
    "reaches",
    "then",
    "rebuild",
    "keeps",
    "cure",
    "slow",
    "large",
    "uncured",
}
MINUTES = 20
LARGE = threading.Lock()  # A sandbox keeps what is written in memory.


def load(path):
    scenario = tomllib.loads(path.read_text())
    if set(scenario) - KEYS or not {"about", "parts", "command"} <= set(scenario):
        sys.exit(f"{path}: its keys are not those of docs/lab.md")
    return scenario | {"name": path.stem, "gpu": path.parent.name == "gpu"}


def is_quick(scenario):
    return set(scenario["parts"]) <= QUICK_PARTS and not scenario.get("slow")


def attempt(scenario, way, cuwhy):
    command = sandbox.arguments(scenario["parts"], cuwhy, scenario["gpu"]) + ["python3", "-B", "/lab/trial.py", way]
    try:
        with LARGE if scenario.get("large") else nullcontext():
            given = json.dumps(scenario)
            done = subprocess.run(command, input=given, capture_output=True, text=True, timeout=MINUTES * 60)
    except subprocess.TimeoutExpired:
        return {"end": "timed out", "transcript": ""}
    return json.loads(done.stdout) if done.returncode == 0 else {"end": "no sandbox", "transcript": done.stderr}


def is_expected(scenario, way, outcome):
    if way == "cure":
        return outcome["end"] == "cured"
    if way in scenario.get("uncured", {}):
        return outcome["end"] in ("manual", "not cured", "not run", "no fix")
    return outcome["end"] == "cured" and outcome["cause"] == scenario.get("cause", outcome["cause"])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cuwhy", type=Path)
    parser.add_argument("scenarios", nargs="*", type=Path, default=[sandbox.LAB / "scenarios"], help="files or folders")
    parser.add_argument("--quick", action="store_true", help="only those that need no large download")
    parser.add_argument("--way", choices=WAYS, action="append", help="run and here, unless given")
    parser.add_argument(
        "--verbose", action="store_true", help="show each first fix, and all that happened in a surprise"
    )
    options = parser.parse_args()
    paths = [file for path in options.scenarios for file in (sorted(path.glob("*.toml")) if path.is_dir() else [path])]
    scenarios = [scenario for scenario in map(load, paths) if is_quick(scenario) or not options.quick]
    parts = sorted({part for scenario in scenarios for part in scenario["parts"]})
    subprocess.run([sandbox.LAB / "parts", "bubblewrap", *parts], check=True)

    ways = options.way or ["run", "here"]
    trials = [(scenario, way) for scenario in scenarios for way in ways]
    ends = {way: [] for way in ways}
    surprises = 0
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        outcomes = pool.map(lambda trial: attempt(*trial, options.cuwhy.resolve()), trials)
        for (scenario, way), outcome in zip(trials, outcomes, strict=True):
            ends[way].append(outcome["end"])
            expected = is_expected(scenario, way, outcome)
            surprises += not expected
            cause = outcome.get("cause") or ""
            print(f"{' ' if expected else '!'} {scenario['name']:36} {way:5} {outcome['end']:10} {cause}", flush=True)
            if options.verbose:
                print(f"      {outcome.get('fix')}" if expected else outcome["transcript"][-12000:])
    for way, found in ends.items():
        cured, worse = found.count("cured"), found.count("worse")
        print(f"{WAYS[way]}: {cured} of {len(found)} cured ({cured / max(len(found), 1):.0%}), {worse} made worse")
    if surprises:
        print(f"{surprises} marked with ! did not end as their files say")
    return 1 if surprises or not trials else 0


if __name__ == "__main__":
    sys.exit(main())
