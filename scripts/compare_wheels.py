#!/usr/bin/env python3
"""Compare data/catalog/builds.tsv with the newest wheels on PyPI, as `cuwhy inspect` reads them.

Usage: compare_wheels.py CUWHY FOLDER [REQUIREMENT...]

The wheels, about 5 GB, are kept in FOLDER. A requirement such as torch==2.15.0 compares that release instead.
"""

import csv
import re
import subprocess
import sys
from fnmatch import fnmatch
from pathlib import Path

from package_index import device_code, main_list

DATA = Path(__file__).resolve().parent.parent / "data/catalog"
PYTHON = "3.12"
# The wheel, its package in the catalog, and the files that hold its own kernels.
WHEELS = {
    "torch": ("torch", "*torch_cuda.*"),
    "tensorflow": ("tensorflow", "*/libtensorflow_cc.so*"),
    "jax-cuda12-pjrt": ("jax", "*/xla_cuda_plugin.so"),
    "jax-cuda13-pjrt": ("jax", "*/xla_cuda_plugin.so"),
    "cupy-cuda12x": ("cupy", "*/cupy/cuda/cub.*"),
    "cupy-cuda13x": ("cupy", "*/cupy/cuda/cub.*"),
    "onnxruntime-gpu": ("onnxruntime", "*onnxruntime_providers_cuda.*"),
}
GLIBCS = ["manylinux2014", *(f"manylinux_2_{minor}" for minor in range(17, 40))]
PLATFORMS = {
    "linux-x86_64": [f"{glibc}_x86_64" for glibc in GLIBCS],
    "linux-aarch64": [f"{glibc}_aarch64" for glibc in GLIBCS],
    "windows-x86_64": ["win_amd64"],
}


def table(name: str) -> list[dict[str, str]]:
    lines = [line for line in (DATA / name).read_text().splitlines() if not line.startswith("#")]
    return list(csv.DictReader(lines, delimiter="\t"))


def numbers(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)]


def covers(releases: str, version: str) -> bool:
    first, last = numbers(releases.split("-")[0]), numbers(releases.split("-")[-1])
    return first <= numbers(version) and numbers(version)[: len(last)] <= last


def download(requirement: str, platform: str, folder: Path) -> Path | None:
    command = [sys.executable, "-m", "pip", "download", "--no-deps", "--only-binary", ":all:", "-d", str(folder)]
    command += ["--python-version", PYTHON, *(f"--platform={tag}" for tag in PLATFORMS[platform]), requirement]
    result = subprocess.run(command, capture_output=True, text=True)
    saved = re.search(r"(?:Saved|already downloaded) (\S+\.whl)", result.stdout)
    if not saved and "No matching distribution" not in result.stderr:
        sys.exit(result.stderr)
    return folder / Path(saved[1]).name if saved else None


def measure(cuwhy: str, wheel: Path, pattern: str) -> dict[str, str]:
    for file in device_code(cuwhy, wheel):
        if fnmatch("/" + file["path"], pattern):
            return {"cuda": file["toolkit"], **main_list(file["lists"])}
    return {}


def compare_build(cuwhy: str, name: str, platform: str, wheel: Path) -> bool:
    package, pattern = WHEELS[name]
    real = measure(cuwhy, wheel, pattern)
    if not real:
        print(f"no CUDA  {wheel.name}")
        return True
    rows = [
        row
        for row in table("builds.tsv")
        if (row["package"], row["platform"]) == (package, platform)
        and covers(row["releases"], wheel.name.split("-")[1])
        and (row["variant"] in name or ("cuda" not in name and row["cuda"] == real["cuda"]))
    ]
    wrong = {column: value for column, value in real.items() if not rows or rows[0][column] != value}
    print(f"{'no row ' if not rows else 'differs' if wrong else 'agrees '}  {wheel.name}")
    for column, value in wrong.items():
        print(f"           {column}: {value}" + (f"; the catalog has {rows[0][column]}" if rows else ""))
    return not wrong


def main() -> int:
    cuwhy, folder, *requirements = sys.argv[1:]
    results = []
    for requirement in requirements or WHEELS:
        name = requirement.split("==")[0]
        for platform in PLATFORMS:
            wheel = download(requirement, platform, Path(folder))
            if wheel:
                results.append(compare_build(cuwhy, name, platform, wheel))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
