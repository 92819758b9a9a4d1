"""Develops a synthetic raw photograph with and without OpenCL."""

import pathlib
import re
import struct
import subprocess

import numpy as np

WIDTH, HEIGHT = 768, 512
BYTE, TEXT, SHORT, LONG, RATIONAL, SIGNED_RATIONAL = 1, 2, 3, 4, 5, 10


def write_dng(path, mosaic):
    xyz_to_camera = [32, -15, -5, -10, 19, 0, 1, -2, 11]
    tags = [
        (254, LONG, [0]),
        (256, LONG, [WIDTH]),
        (257, LONG, [HEIGHT]),
        (258, SHORT, [16]),
        (259, SHORT, [1]),
        (262, SHORT, [32803]),  # a colour filter array
        (271, TEXT, b"Test\0"),
        (272, TEXT, b"Card\0"),
        (273, LONG, [8]),
        (277, SHORT, [1]),
        (278, LONG, [HEIGHT]),
        (279, LONG, [mosaic.nbytes]),
        (33421, SHORT, [2, 2]),
        (33422, BYTE, [0, 1, 1, 2]),
        (50706, BYTE, [1, 4, 0, 0]),
        (50708, TEXT, b"Test Card\0"),
        (50717, LONG, [4095]),
        (50721, SIGNED_RATIONAL, [part for tenths in xyz_to_camera for part in (tenths, 10)]),
        (50728, RATIONAL, [1, 1] * 3),
        (50778, SHORT, [21]),
    ]
    body, directory = mosaic.tobytes(), struct.pack("<H", len(tags))
    for tag, kind, values in tags:
        data = np.array(
            list(values), {BYTE: "u1", TEXT: "u1", SHORT: "<u2"}.get(kind, "<i4")
        ).tobytes()
        count = len(values) // (2 if kind >= RATIONAL else 1)
        if len(data) > 4:
            data, body = struct.pack("<I", 8 + len(body)), body + data + bytes(len(data) % 2)
        directory += struct.pack("<HHI4s", tag, kind, count, data)
    path.write_bytes(struct.pack("<2sHI", b"II", 42, 8 + len(body)) + body + directory + bytes(4))


def develop(name):
    command = ["darktable-cli", "card.dng", name, "--core", "--configdir", "config"]
    command += ["--conf", "plugins/darkroom/workflow=scene-referred", "-d", "opencl", "-d", "perf"]
    command += ["--conf", "opencl=true"]  # or a benchmark may turn it off
    log = subprocess.check_output(command, text=True, stderr=subprocess.STDOUT)
    pixels = pathlib.Path(name).read_bytes()[-WIDTH * HEIGHT * 12 :]
    return log, np.frombuffer(pixels, np.float32)


y, x = np.mgrid[:HEIGHT, :WIDTH]
channel = y % 2 + x % 2
scene = (0.2 + 0.15 * np.sin(x / 37 + 2 * channel)) * (1 + 0.5 * np.cos(x * y / 9000))
write_dng(pathlib.Path("card.dng"), (4095 * scene).astype("<u2"))

# darktable lists a CPU device as disabled when it first meets it, so this run is the reference.
log, want = develop("plain.pfm")
assert " on GPU" not in log, log
settings = pathlib.Path("config/darktablerc")
settings.write_text(re.sub(r"(?m)^(cldevice_v4_\w+=(?:\d+ ){7})1", r"\g<1>0", settings.read_text()))
log, got = develop("opencl.pfm")
for module in ("white balance", "demosaic", "exposure", "filmic rgb", "output color profile"):
    assert re.findall(f"processed `{module}' on (.PU)", log) == ["GPU"], log
assert want.std() > 0.01
error = np.abs(got - want)
assert error.mean() < 1e-3, (error.mean(), error.max())
