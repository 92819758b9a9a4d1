"""Whole programs: the example, and the ends of a sharing context's life."""

from pathlib import Path

import numpy as np

from tests.support.c_programs import run

EXAMPLES = Path(__file__).parents[3] / "examples"
PRELUDE = """
import os, numpy, pyopencl
from tests.apps.opengl.contexts import *
from tests.support.api import Api

api, device = Api(pyopencl._cl.__file__), pyopencl.get_platforms()[0].get_devices()[0]

def frame(properties):
    session = Session(api, device, properties)
    buffer = session.share("Buffer", new_buffer(numpy.zeros(4)))
    with session.acquired(buffer):
        pass
    return session, buffer
"""


def test_particles_are_drawn_where_the_kernel_moved_them(tmp_path):
    program, picture = tmp_path / "particles", tmp_path / "frame.ppm"
    flags = ["-Wall", "-Wextra", "-Werror", "-lOpenCL", "-lEGL", "-lGL", "-lm"]
    run("cc", EXAMPLES / "particles.c", "-o", program, *flags)
    run(program, picture, DISPLAY="")
    lit = (
        np.frombuffer(picture.read_bytes()[-512 * 512 * 3 :], np.uint8).reshape(512, 512, 3).any(2)
    )
    rows, columns = np.nonzero(lit)
    radii = np.hypot(rows - 255.5, columns - 255.5) / 256
    # They start on one spoke, and orbits of different speeds wind that round the centre.
    assert lit.sum() > 1000
    assert 0.19 < radii.min() < radii.max() < 0.91
    assert len({(row < 256, column < 256) for row, column in zip(rows, columns, strict=True)}) == 4


def test_the_display_may_close_first(run_python, display_name):
    script = f"""
with glx_context({display_name!r}) as properties:
    session, buffer = frame(properties)
print(session.hand("Acquire", buffer))
del session, buffer
with egl_context(es=False) as properties:
    kept_until_exit = frame(properties)
"""
    result = run_python(PRELUDE + script)
    assert (result.stdout, result.stderr) == ("-34\n", "")


def test_contexts_leave_no_threads(run_python, display_name):
    script = f"""
with glx_context({display_name!r}) as properties:
    counts = []
    for _ in range(20):
        frame(properties)
        counts.append(len(os.listdir("/proc/self/task")))
print(counts[-1] - counts[2])
"""
    assert int(run_python(PRELUDE + script).stdout) < 5


def test_other_programs_load_no_gl(run_python):
    script = """
        import pyopencl
        pyopencl.CommandQueue(pyopencl.create_some_context()).finish()
        maps = open("/proc/self/maps").read()
        print([name for name in ("libGL", "libEGL", "libX11") if name in maps])
    """
    assert run_python(script).stdout == "[]\n"
