#!/usr/bin/env python3
"""Hold `cuwhy fit` to a real installer: uv resolves what it prints, as far as that is on PyPI.

Usage: check_fit.py CUWHY [FOLDER]

With FOLDER, the requests that name modules are also installed there, one at a time, imported and checked.
"""

import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

# Packages, the machine, and what to import.
REQUESTS = [
    ("vllm flash-attn", "--gpu 4090 --driver 550 --python 3.12", ""),
    ("vllm", "--gpu h100 --driver 580 --python 3.13", ""),
    ("vllm", "--gpu v100 --driver 535 --python 3.11", "from vllm import LLM"),
    ("'vllm<0.8'", "--gpu t4 --driver 535 --python 3.11", "from vllm import LLM"),
    ("vllm bitsandbytes", "--gpu 5090 --driver 570 --python 3.12", ""),
    ("vllm", "--gpu gh200 --driver 580 --python 3.12", ""),
    ("sglang", "--gpu h100 --driver 570 --python 3.12", ""),
    ("sglang", "--gpu b200 --driver 580 --python 3.12", ""),
    ("xformers torchvision<0.26", "--gpu 5090 --driver 570 --python 3.11", "import torchvision, xformers.ops"),
    ("torch==2.5.1 xformers torchaudio", "--gpu a100 --driver 550 --python 3.11", "import torchaudio, xformers.ops"),
    ("torch==2.1 bitsandbytes deepspeed", "--gpu 3090 --driver 535 --python 3.10", ""),
    ("torch torchvision torchaudio", "--gpu 4090 --driver 580 --python 3.14", ""),
    ("torch==2.8 tensorflow", "--gpu t4 --driver 535 --python 3.12", ""),
    ("torch==2.8 jax", "--gpu a100 --driver 570 --python 3.12", ""),
    ("torch==2.8 onnxruntime cupy", "--gpu l4 --driver 570 --python 3.12", ""),
    ("faster-whisper", "--gpu 1080 --driver 535 --python 3.11", "import faster_whisper"),
    ("faster-whisper torch==2.1", "--gpu t4 --driver 535 --python 3.10", ""),
    ("flashinfer sageattention", "--gpu 4090 --driver 580 --python 3.12", ""),
    ("ctranslate2 onnxruntime", "--gpu 3060 --os windows --driver 560 --python 3.12", ""),
    ("paddlepaddle-gpu==2.6", "--gpu v100 --driver 535 --python 3.10", ""),
    ("llama-cpp-python triton", "--gpu 4090 --driver 550 --python 3.12", ""),
    ("deepspeed flash-attn xformers", "--gpu h100 --driver 580 --python 3.12", ""),
]


def run(command: list[str | Path], given: str = "") -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, input=given, capture_output=True, text=True)


def requirements_in(command: str) -> list[str]:
    """Those of all its steps. One from another index is asked of PyPI, in the same release."""
    steps = [shlex.split(step) for step in command.replace("; ", " && ").split(" && ") if "pip install" in step]
    words = [word for step in steps for word in step[step.index("install") + 1 :]]
    return [word.partition("+")[0] for word in words if not word.startswith(("-", "http", "unsafe-"))]


def fault_in_resolving(command: str, machine: str) -> str:
    cpu = "aarch64" if "gh200" in machine else "x86_64"
    platform = "windows" if "windows" in machine else f"{cpu}-manylinux_2_39"
    target = ["--python-version", machine.split()[-1], "--python-platform", platform]
    result = run(["uv", "pip", "compile", "-q", "-", *target], "\n".join(requirements_in(command)))
    return result.stderr if result.returncode else ""


def fault_in_installing(cuwhy: str, command: str, machine: str, imports: str, prefix: Path) -> str:
    shutil.rmtree(prefix, ignore_errors=True)
    subprocess.run(["uv", "venv", "-q", "--python", machine.split()[-1], prefix], check=True)
    script = (
        f"{command} && python -c {shlex.quote(imports)} && uv pip check && {cuwhy} check --strict {prefix} {machine}"
    )
    environment = os.environ | {"VIRTUAL_ENV": str(prefix), "PATH": f"{prefix}/bin:{os.environ['PATH']}"}
    result = subprocess.run(["bash", "-c", script], env=environment, capture_output=True, text=True)
    shutil.rmtree(prefix)
    return (result.stderr + result.stdout)[-1500:] if result.returncode else ""


def main() -> int:
    cuwhy, *folder = sys.argv[1:]
    faults = 0
    for packages, machine, imports in REQUESTS:
        asked = [cuwhy, "fit", "--json", "--installer", "uv", *shlex.split(f"{packages} {machine}")]
        command = json.loads(run([*asked]).stdout).get("options", [{}])[0].get("command", "")
        fault = fault_in_resolving(command, machine) if command else "nothing fits"
        installs = bool(folder and imports and not fault)
        if installs:
            fault = fault_in_installing(cuwhy, command, machine, imports, Path(folder[0]).resolve() / "fit")
        print(
            f"{'FAILS' if fault else 'works' if installs else 'resolves'}: {packages} {machine}\n    {command}",
            flush=True,
        )
        print(fault, end="\n" if fault else "")
        faults += bool(fault)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
