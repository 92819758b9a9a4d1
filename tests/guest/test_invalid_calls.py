import json
import sys

import pytest

from tests.support.c_programs import run


@pytest.mark.parametrize("fast_paths", [0, 1])
def test_invalid_calls_get_error_codes(fast_paths):
    command = [sys.executable, "-m", "tests.guest.invalid_calls", fast_paths, 10_000]
    result = run(*command, LANECL_LOG="error", LANECL_FAST_PATHS=fast_paths)
    assert not [line for line in result.stderr.splitlines() if "internal error" in line]
    assert "Traceback" not in result.stderr
    statuses = json.loads(result.stdout)
    assert len(statuses) > 25
    assert statuses["0"] > 500
