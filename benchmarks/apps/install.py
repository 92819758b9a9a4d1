"""Finds the jobs of a suite, and installs what each needs into a folder of its own."""

from __future__ import annotations

import ast
import os
import shutil
import subprocess
import sys
import tempfile
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

ENVIRONMENTS = Path(__file__).resolve().parents[2] / "build/benchmark-apps"
APT_GET = ("apt-get", "-qq", "-o", "DPkg::Lock::Timeout=300")
CONDA_CREATE = ("micromamba", "create", "--quiet", "--yes", "--channel", "conda-forge", "--prefix")
DECLARATIONS = ("PIP", "APT", "UNPACK", "CONDA", "COMPILE", "ENV", "NATIVE")


@dataclass(frozen=True)
class Job:
    """What a job's file declares. It is parsed, since its imports exist only once installed."""

    path: Path
    workloads: Sequence[str]
    pip: Sequence[str] = ()  # for the job's virtual environment
    apt: Sequence[str] = ()  # Debian packages for the system
    unpack: Sequence[str] = ()  # Debian packages for the job's folder, without their dependencies
    conda: Sequence[str] = ()  # conda-forge's packages, for conda/ in the job's folder
    compile: str = ""  # a command to run in that folder, on the .cpp file of the job's name
    env: Mapping[str, str] = field(default_factory=dict)  # for installing and for running
    native: str = ""  # names the implementation without OpenCL, if there is one

    @staticmethod
    def read(path: Path) -> Job:
        declared, workloads = {}, []
        for statement in ast.parse(path.read_text()).body:
            match statement:
                case ast.Assign(targets=[ast.Name(name)], value=value) if name in DECLARATIONS:
                    declared[name.lower()] = ast.literal_eval(value)
                case ast.FunctionDef(name=name, decorator_list=[ast.Name("workload")]):
                    workloads.append(name)
        return Job(path.resolve(), workloads, **declared)

    @property
    def name(self) -> str:
        return self.path.stem

    @property
    def folder(self) -> Path:
        return ENVIRONMENTS / self.name

    @property
    def python(self) -> Path:
        return self.folder / "bin" / "python"


def call(*command: str | Path, cwd: str | None = None, env: Mapping[str, str] = {}) -> None:
    subprocess.run(command, check=True, stdout=sys.stderr, cwd=cwd, env={**os.environ, **env})


def apt_get(*arguments: str, cwd: str | None = None) -> None:
    try:
        call(*APT_GET, *arguments, cwd=cwd)
    except subprocess.CalledProcessError:
        call(*APT_GET, "update")
        call(*APT_GET, *arguments, cwd=cwd)


def on_system(package: str) -> bool:
    query = ["dpkg-query", "-Wf", "${Status}", package.partition("=")[0]]
    return "ok installed" in subprocess.run(query, capture_output=True, text=True).stdout


def install(job: Job) -> None:
    if missing := [name for name in ("ocl-icd-libopencl1", *job.apt) if not on_system(name)]:
        apt_get("install", "-y", "--no-install-recommends", *missing)
    stamp, pins = job.folder / "pins", " ".join([*job.pip, *job.unpack, *job.conda])
    source = job.path.with_suffix(".cpp")
    pins += f" {job.compile} {zlib.crc32(source.read_bytes())}" if job.compile else ""
    if stamp.exists() and stamp.read_text() == pins:
        return
    print(f"installing {job.name}: {pins}", file=sys.stderr)
    shutil.rmtree(job.folder, ignore_errors=True)
    call(sys.executable, "-m", "venv", job.folder)
    call(job.python, "-m", "pip", "install", "-q", *job.pip, env=job.env)
    if job.unpack:
        with tempfile.TemporaryDirectory() as downloads:
            apt_get("download", *job.unpack, cwd=downloads)
            for package in Path(downloads).glob("*.deb"):
                call("dpkg-deb", "-x", package, job.folder)
    if job.conda:
        call(*CONDA_CREATE, job.folder / "conda", *job.conda)
    if job.compile:
        call(*job.compile.split(), source, cwd=str(job.folder))
    stamp.write_text(pins)
