"""`check` of a lock of 500 packages and of a long Dockerfile, against `pip --version`. Usage: projects.py CUWHY"""

import subprocess
import sys
import tempfile
from pathlib import Path

from measure import compare

INDEX = 'source = { registry = "https://mirror.example/simple" }'
STACK = {"torch": "2.5.1", "torchvision": "0.20.1", "triton": "3.1.0", "xformers": "0.0.28.post3", "vllm": "0.6.4"}


def locked(name: str, version: str, wheels: int) -> str:
    url = f"https://files.example/packages/{'0' * 66}/{name}-{version}-cp312-cp312-manylinux_2_17_x86_64.whl"
    wheel = f'    {{ url = "{url}", hash = "sha256:{"0" * 64}", size = 1000, upload-time = "2026-01-01T00:00:00Z" }},\n'
    return f'[[package]]\nname = "{name}"\nversion = "{version}"\n{INDEX}\nwheels = [\n{wheel * wheels}]\n'


def main() -> None:
    cuwhy = sys.argv[1]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        subprocess.run([sys.executable, "-m", "venv", folder / "peer"], check=True)
        peer: list[str | Path] = [folder / "peer/bin/pip", "--version"]
        packages = {f"package{number}": "1.0" for number in range(495)} | STACK
        # As in real locks, one package in four is compiled, and has a wheel for each Python and platform.
        entries = [locked(*package, 1 if number % 4 else 40) for number, package in enumerate(packages.items())]
        lock = folder / "uv.lock"
        lock.write_text("version = 1\n\n" + "\n".join(entries))
        for gpu in ("a100", "5090"):
            title = f"check a lock of {lock.stat().st_size / 1e6:.1f} MB, on a {gpu}"
            compare(title, [cuwhy, "check", "--gpu", gpu, lock], peer, "1")
        (folder / "requirements.txt").write_text("".join(f"package{n}==1.0\n" for n in range(1999)) + "torch==2.5.1\n")
        (folder / "Dockerfile").write_text(
            "FROM python:3.12\nCOPY . .\n" + "RUN pip install -r requirements.txt\n" * 500
        )
        compare(
            "check 500 RUN lines of 2000 requirements",
            [cuwhy, "check", "--gpu", "5090", folder / "Dockerfile"],
            peer,
            "1",
        )


if __name__ == "__main__":
    main()
