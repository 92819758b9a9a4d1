"""A small convolutional network's forward and backward pass, against numpy."""

import os

import numpy as np

os.environ["DEV"] = "CL"
from tinygrad import Device, Tensor

assert Device.DEFAULT == "CL"
rng = np.random.default_rng(1)
images, filters, weights = (
    rng.normal(0, 0.3, shape).astype(np.float32)
    for shape in ((16, 3, 18, 18), (8, 3, 3, 3), (512, 10))
)
labels = np.eye(10, dtype=np.float32)[rng.integers(0, 10, 16)]

parameters = Tensor(weights)
features = Tensor(images).conv2d(Tensor(filters)).relu().max_pool2d().flatten(1)
loss = -((features @ parameters).log_softmax() * Tensor(labels)).sum()
(gradient,) = loss.gradient(parameters)

windows = np.lib.stride_tricks.sliding_window_view(images, (3, 3), (2, 3))
active = np.einsum("ncyxij,fcij->nfyx", windows, filters).clip(0)
pooled = active.reshape(16, 8, 8, 2, 8, 2).max((3, 5)).reshape(16, -1)
odds = np.exp(pooled @ weights)
odds /= odds.sum(1, keepdims=True)
np.testing.assert_allclose(loss.numpy(), -(np.log(odds) * labels).sum(), 1e-5)
np.testing.assert_allclose(gradient.numpy(), pooled.T @ (odds - labels), atol=1e-4)

numbers = rng.integers(-1000, 1000, 300, np.int32)
np.testing.assert_array_equal(Tensor(numbers).cumsum().numpy(), numbers.cumsum())
np.testing.assert_array_equal(Tensor(numbers[:32]).sort()[0].numpy(), np.sort(numbers[:32]))
np.testing.assert_allclose(Tensor(weights).half().tanh().numpy(), np.tanh(weights), atol=4e-3)
