"""GL contexts of Mesa's: under GLX on Xvfb, and under EGL with no display at all."""

import os
import subprocess

import pytest

from tests.apps.opengl.contexts import Session, egl_context, glx_context


@pytest.fixture(scope="session")
def display_name():
    reader, writer = os.pipe()
    command = ["Xvfb", "-displayfd", str(writer), "-nolisten", "tcp", "-noreset"]
    with subprocess.Popen(command, pass_fds=[writer], stderr=subprocess.DEVNULL) as server:
        os.close(writer)
        with open(reader) as number:
            yield f":{number.readline().strip()}"
        server.terminate()


@pytest.fixture(scope="module", params=["glx", "egl", "es"])
def session(request, api, device):
    if request.param == "glx":
        current = glx_context(request.getfixturevalue("display_name"))
    else:
        current = egl_context(es=request.param == "es")
    with current as properties:
        opened = Session(api, device, properties, es=request.param == "es")
        yield opened
        opened.close()
