import numpy as np
import pyopencl as cl
import pyopencl.array

SOURCE = "kernel void square(global int *v) { v[get_global_id(0)] *= v[get_global_id(0)]; }"

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
numbers = cl.array.to_device(queue, np.arange(8, dtype=np.int32))
cl.Program(context, SOURCE).build().square(queue, (8,), None, numbers.data)
print(queue.device.platform.name, numbers.get())
