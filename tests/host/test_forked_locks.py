"""A forked child has no thread but the one that forked, so no module's lock may stay taken."""

SCRIPT = """
import _thread, importlib, os, pkgutil, threading
import lanecl.driver, lanecl.runtime

locks = {}
for package in lanecl.runtime, lanecl.driver:
    for found in pkgutil.walk_packages(package.__path__, package.__name__ + "."):
        for name, value in vars(importlib.import_module(found.name)).items():
            if isinstance(value, (_thread.LockType, _thread.RLock)):
                locks[f"{found.name}.{name}"] = value
assert "lanecl.driver.platform.devices._publishing" in locks
holder = threading.Thread(target=lambda: [lock.acquire(False) for lock in locks.values()])
holder.start()
holder.join()
if not os.fork():
    print(*(name for name, lock in locks.items() if not lock.acquire(False)), end="", flush=True)
    os._exit(0)
os.wait()
os._exit(0)
"""


def test_every_lock_of_a_module_is_free_in_the_child(run_python):
    assert run_python(SCRIPT).stdout == ""
