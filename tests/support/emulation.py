"""Lets a test under tools/emulate_arm.sh leave its references to the host's own Python."""

import os
import pickle
import subprocess
import sys
from functools import cache


@cache
def _server():
    command = [os.environ["HOST_PYTHON"], "-m", __name__]
    root = os.path.join(os.path.dirname(__file__), "../..")
    return subprocess.Popen(command, cwd=root, stdin=subprocess.PIPE, stdout=subprocess.PIPE)


def unemulated(function, *arguments):
    """Calls a function of a module. No long double may pass, as its format differs."""
    if "HOST_PYTHON" not in os.environ:
        return function(*arguments)
    pickle.dump((function, arguments), _server().stdin)
    _server().stdin.flush()
    return pickle.load(_server().stdout)


if __name__ == "__main__":
    while sys.stdin.buffer.peek():
        function, arguments = pickle.load(sys.stdin.buffer)
        pickle.dump(function(*arguments), sys.stdout.buffer)
        sys.stdout.buffer.flush()
