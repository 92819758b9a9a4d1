import numpy as np
import pytest

from tests.images.helpers import Images


@pytest.fixture
def images(api, ocl):
    return Images(api, ocl)


@pytest.fixture
def rng():
    return np.random.default_rng(3)
