"""Whatever has happened to a site, a run that exits 0 has told the truth, and changed no more than its plan counted."""

import tempfile
from pathlib import Path

import pytest

from support.histories import steps
from support.histories.tables import MANAGER_HOSTS
from support.histories.trial import Trial
from support.modules import IS_FULL, only_in_full
from support.soak import SEED

pytestmark = pytest.mark.timeout(3600 if IS_FULL else 600)

# The kinds of step are given here, so that these catch their faults whatever the seed makes of the details.
SHORT_HISTORIES = {
    "a-job-on-a-new-host": [steps.cable_a_host, steps.schedule_a_job, steps.verify, steps.edit_keywords],
    "an-old-checkout": [steps.check_out_last_week, steps.apply_without_consent, steps.start_with_flags],
    "a-master-that-dies": [steps.kill_the_master_before_the_write, steps.edit_options],
    "two-checkouts": [steps.apply_from_two_checkouts, steps.cut_off_a_leaf, steps.verify],
}
LONG_HISTORIES, STEPS_IN_EACH = 25, 40


@pytest.fixture
def tmp_path():
    """A short one. The judge reads a daemon's paths from its output, whose lines OpenSM cuts at 127 bytes."""
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        yield Path(folder)


@pytest.fixture
def trial(start_lab, tmp_path, random, counts):
    return Trial(start_lab, tmp_path, random, counts)


def take(trial, step):
    """Whether the step could happen. If the judge objects, the history is printed."""
    trial.record.append(f"{trial.counts['steps'] + 1:>4}. {step.__name__}")
    try:
        has_happened = step(trial) is not False
    except BaseException:
        print(f"{trial.story()}\nSOAK_SEED={SEED}")
        raise
    if has_happened:
        trial.counts["steps"] += 1
    else:
        trial.record.pop()
    return has_happened


@pytest.mark.parametrize("name", SHORT_HISTORIES)
def test_short_history(trial, name):
    for step in [*SHORT_HISTORIES[name], steps.mend_and_converge]:
        assert take(trial, step)


@only_in_full
def test_master_that_stalls_after_a_slow_restart_fails_the_run_and_the_next_converges(trial, counts):
    restart = trial.lab.master.folder / "restart"
    once = f"mkdir {restart}.slow 2>/dev/null && {restart.with_name('stop')} && sleep 4\n"
    restart.write_text(restart.read_text().replace("\n", f"\n{once}", 1))
    trial.room.write_option(MANAGER_HOSTS[0], "sm_priority", 1)
    trial.room.settle()
    trial.git.options["transaction_retries"] = 5
    assert take(trial, steps.mend_and_converge)
    assert counts["restarts that the simulator stalled"] == 1


@only_in_full
@pytest.mark.parametrize("number", range(LONG_HISTORIES))
def test_random_history(trial, random, counts, number):
    while counts["steps"] < STEPS_IN_EACH - 1:
        take(trial, *random.choices(list(steps.WEIGHTS), steps.WEIGHTS.values()))
    assert take(trial, steps.mend_and_converge)
