"""Debian's piglit, `cl` profile without program@execute. docs/conformance.md explains the rest."""

import json

from tests.support.c_programs import run

NOT_PASSING = {
    "api@clcreateprogramwithbinary": "fail",
    "api@clgetcommandqueueinfo": "fail",
    "api@clgetdeviceinfo": "fail",
    "api@clgetextensionfunctionaddressforplatform": "fail",
    "api@clgetkernelarginfo": "fail",
    "api@clsetkernelarg": "fail",
    "interop@egl_khr_cl_event2": "skip",
    "program@build@include-directories": "fail",
}


def test_piglit(tmp_path):
    options = ["--no-concurrency", "--timeout", "300", "--log-level", "dummy"]
    run(
        "piglit",
        "run",
        *options,
        "-x",
        "program@execute",
        "cl",
        tmp_path,
        PIGLIT_COMPRESSION="none",
    )
    tests = json.loads((tmp_path / "results.json").read_text())["tests"]
    others = {name: test["result"] for name, test in tests.items() if test["result"] != "pass"}
    assert others == NOT_PASSING
    assert len(tests) - len(others) >= 64
