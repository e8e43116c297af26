#!/usr/bin/env python3
"""Hold `cuwhy check` to what the makers of real software say it supports. Needs about 50 GB, uv and micromamba.

Usage: check_real_installs.py CUWHY FOLDER [NAME...]
"""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

GPUS = ["2.0", "3.0", "3.5", "5.0", "5.2", "6.0", "6.1", "7.0", "7.5", "8.0", "8.6", "8.9", "9.0", "10.0", "12.0"]
BLACKWELL = ("10.0", "12.0")


@dataclass
class Install:
    name: str
    requirements: list[str]
    first: str  # The oldest GPU that it supports.
    dropped: tuple[str, ...] = ()  # Later ones that it leaves out.
    conda: bool = False
    python: str = ""  # One from conda-forge, in place of this script's.
    alone: str = ""  # A package of conda-forge, without what it depends on.


INSTALLS = [
    Install("torch", ["torch==2.16.0", "torchvision==0.29.2"], "7.5"),
    # These two have code for older GPUs, but the cuDNN that pip picks for them has dropped those.
    Install("tensorflow", ["tensorflow[and-cuda]==2.22.0"], "7.5"),
    Install("jax", ["jax[cuda12]==0.10.2"], "7.5"),
    Install("tensorflow-pascal", ["tensorflow[and-cuda]==2.22.0", "nvidia-cudnn-cu12<9.11"], "6.0"),
    Install("cupy", ["cupy-cuda12x[ctk]==14.3.0"], "5.0"),
    Install("ort", ["onnxruntime-gpu[cuda,cudnn]==1.32.0"], "7.5", dropped=("10.0",)),
    Install("torch-cu12", ["torch==2.6.0", "torchvision==0.21.0"], "5.0", dropped=BLACKWELL),
    Install("torchaudio", ["torch==2.16.0", "torchaudio==2.11.1"], "7.5"),
    Install("triton", ["triton==3.9.0"], "7.0"),
    Install("xformers", ["xformers==0.0.28.post3"], "6.0", dropped=BLACKWELL),
    Install("bitsandbytes", ["torch==2.5.1", "bitsandbytes==0.49.2"], "6.0", dropped=BLACKWELL),
    Install("deepspeed", ["torch==2.5.1", "deepspeed==0.20.4"], "6.0", dropped=BLACKWELL),
    Install("sageattention", ["torch==2.5.1", "sageattention==1.0.6"], "8.0", dropped=BLACKWELL),
    Install("flashinfer", ["torch==2.16.0", "flashinfer-python==0.7.8.post1"], "7.5"),
    Install("vllm", ["vllm==0.35.0"], "7.5"),
    Install("vllm-cu12", ["vllm==0.6.4.post1"], "7.0", dropped=BLACKWELL),
    Install("sglang", ["sglang==0.5.23"], "8.0"),
    Install("ctranslate2", ["faster-whisper==1.2.1", "ctranslate2==4.9.5"], "6.0"),
    Install("tensorrt", ["tensorrt==8.6.0", "nvidia-cudnn-cu12==8.9.*"], "6.0", dropped=BLACKWELL, python="3.10"),
    Install("paddle", ["paddlepaddle-gpu==2.6.2"], "6.1", dropped=("9.0", *BLACKWELL)),
    # PyPI has only the source of these two. conda-forge's llama-cpp-python keeps its kernels in llama.cpp.
    Install("flash-attn", ["python=3.11", "cuda-cudart=13.0"], "8.0", conda=True, alone="flash-attn=2.8.3=py311*"),
    Install("llama-cpp-python", ["llama.cpp=7880=cuda*"], "8.0", conda=True),
    Install("toolkit9", ["cudatoolkit=9.2"], "3.0", conda=True),
]


def install(what: Install, prefix: Path) -> None:
    if what.conda or what.python:
        wanted = what.requirements if what.conda else [f"python={what.python}"]
        command = ["micromamba", "create", "-qy", "-c", "conda-forge", "-p", str(prefix), *wanted]
        subprocess.run(command, check=True, env=os.environ | {"CONDA_OVERRIDE_CUDA": "13.4"})
    else:
        subprocess.run(["uv", "venv", "-q", "--python", sys.executable, prefix], check=True)
    if what.alone:
        search = ["micromamba", "search", "--json", "-c", "conda-forge", what.alone]
        address = json.loads(subprocess.check_output(search))["result"]["pkgs"][0]["url"]
        subprocess.run(["micromamba", "install", "-qy", "-p", prefix, address], check=True)
    if what.conda:
        return
    # uv links one copy of each wheel into all the environments.
    subprocess.run(["uv", "pip", "install", "-q", "--python", prefix, *what.requirements], check=True)


def is_right(cuwhy: str, what: Install, prefix: Path, gpu: str) -> bool:
    report = json.loads(subprocess.run([cuwhy, "check", "--json", "--gpu", gpu, prefix], capture_output=True).stdout)
    alarms = [finding["summary"] for finding in report["findings"] if finding["severity"] != "note"]
    alarms = [alarm for alarm in alarms if not alarm.endswith("only if the program preloads it")]
    supported = float(gpu) >= float(what.first) and gpu not in what.dropped
    right: bool = report["verdict"] in ("ok", "jit") and not alarms if supported else report["verdict"] == "fails"
    if not right:
        print(f"{what.name} on {gpu}: {report['verdict']} {alarms} {report.get('unread', '')}")
    return right


def main() -> int:
    cuwhy, folder, *names = sys.argv[1:]
    wrong = 0
    for what in INSTALLS:
        if names and what.name not in names:
            continue
        prefix = Path(folder) / what.name
        if not prefix.exists():
            install(what, prefix)
        right = sum(is_right(cuwhy, what, prefix, gpu) for gpu in GPUS)
        print(f"{what.name}: right on {right} of {len(GPUS)} GPUs", flush=True)
        wrong += len(GPUS) - right
    return 1 if wrong else 0


if __name__ == "__main__":
    sys.exit(main())
