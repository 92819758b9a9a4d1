"""These tests need an NVIDIA card. Their `queue` and `ocl` are on the first one."""

import pyopencl
import pytest


@pytest.fixture(scope="session")
def device(platform):
    cards = platform.get_devices(pyopencl.device_type.GPU)
    if not cards:
        pytest.skip("it needs an NVIDIA card, and `make test-gpu`")
    return cards[0]


@pytest.fixture(scope="session")
def context(device):
    return pyopencl.Context([device])
