"""A card reports what the CPU does, of the faults that it checks for."""

import pytest

from tests.check.conftest import checked  # noqa: F401

BOUNDS_AND_DIVISION = ("--checks", "division")


def findings(run):
    """Which work-item is the first to a fault differs, and a card shares out a group's copy."""
    return sorted(
        [each[field] for field in ("kernel", "kind", "line", "column")]
        + [each["message"], each["count"]] * ("async_work_group" not in each["text"])
        for each in run.findings
    )


@pytest.mark.parametrize("plan", ["general", "tuned"])
def test_the_faults_are_those_of_the_cpu(device, checked, plan):  # noqa: F811
    # Only the CPU is sure to get past a barrier that a part of a group reaches.
    command = "-m", "tests.check.corpus", "bounds", "pointers"
    on_cpu, on_card = (
        checked(*command, options=BOUNDS_AND_DIVISION, LANECL_DEVICES=kind, LANECL_PLAN=plan)
        for kind in ("cpu", "gpu")
    )
    assert findings(on_card) == findings(on_cpu) != []
    assert (on_card.stdout, on_card.returncode, on_card.unchecked) == (on_cpu.stdout, 1, [])


def test_repairs_are_clean_and_what_is_left_out_is_said_once(device, checked):  # noqa: F811
    run = checked("-m", "tests.check.corpus", "--repaired", LANECL_DEVICES="gpu")
    assert (run.findings, run.returncode) == ([], 0)
    assert run.unchecked == [
        f"barriers and races are not checked on the {device.name}: use --as-gpu for those"
    ]
