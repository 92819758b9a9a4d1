"""Each faulty kernel is reported at its lines and nowhere else, and its repair is clean."""

import pytest

from tests.check.corpus import expectations

EXPECTED = expectations()


@pytest.fixture(scope="module")
def faulty(checked):
    return checked("-m", "tests.check.corpus")


def test_tuned_code_reports_what_general_code_does(checked):
    def findings(plan):
        options = "--checks", "bounds,barriers,division"
        found = checked("-m", "tests.check.corpus", options=options, LANECL_PLAN=plan).findings
        # Which work-items are counted as having missed a barrier depends on their order.
        return sorted(
            (each["kernel"], each["kind"], each["line"], each["kind"] == "barrier" or each["count"])
            for each in found
        )

    assert findings("tuned") == findings("general") != []


@pytest.mark.parametrize("kernel", EXPECTED)
def test_fault_is_reported_at_its_lines(faulty, kernel):
    found = {
        (finding["kind"], place["line"])
        for finding in faulty.findings
        if finding["kernel"] == kernel
        for place in (finding, finding.get("other", finding))
    }
    assert found and found == EXPECTED[kernel]


def test_application_outlives_every_fault(faulty):
    assert faulty.stdout.split() == list(EXPECTED)
    assert faulty.returncode == 1


def test_repairs_are_clean(checked):
    repaired = checked("-m", "tests.check.corpus", "--repaired")
    assert (repaired.findings, repaired.unchecked, repaired.returncode) == ([], [], 0)
    assert repaired.stdout.split() == list(EXPECTED)
