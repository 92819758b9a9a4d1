"""Whichever variant tuning gives a launch, the result is right."""

import pytest


@pytest.mark.parametrize(("kernel", "seeds"), [(1, (104, 284)), (10, (348, 393))])
def test_processes_that_share_a_cache(run_python, tmp_path, kernel, seeds):
    defaults = {"LANECL_STAND_INS": 1, "LANECL_TUNING": 1, "LANECL_PLAN": ""}
    for seed in seeds:
        script = f"from tests.tuning.changing_launches import main; main({kernel}, {seed}, 1000)"
        result = run_python(
            script, LANECL_CACHE_DIR=tmp_path / "cache", LANECL_LOG="error", **defaults
        )
        assert "internal error" not in result.stderr
