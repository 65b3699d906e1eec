"""One history as it unfolds: the site, the record of what happened, and the judge's turn after each step."""

from support.histories import judge
from support.histories.checkout import Checkout
from support.histories.machine_room import LAB_OPTIONS, MachineRoom
from support.histories.reading import missing_routes, read_fabric
from support.histories.runs import Desk
from support.histories.tables import HOSTS, MANAGER_HOSTS, guid_of

_FIRST_OPTIONS = {"routing_engine": "minhop", "part_enforce": "both", "subnet_timeout": 17}
_BLUE, _GREEN, _NOT_YET_CABLED = HOSTS[1:4], HOSTS[4:6], HOSTS[6]
_FIRST_FILE = f"""\
Default=0x7fff, ipoib : ALL=limited, SELF=full;
blue=0x0010, indx0 : {", ".join(f"{guid_of(name)}=full" for name in _BLUE)};
green=0x0020 : {", ".join(f"{guid_of(name)}=full" for name in _GREEN)};
storage=0x0030 : ALL_CAS=limited, {guid_of(HOSTS[0])}=full;
"""


class Trial:
    """It starts with a fabric that is as git wants it, and one host that is neither cabled nor in the topology."""

    def __init__(self, start_lab, folder, random, counts):
        self.random, self.counts, self.record, self.runs = random, counts, [], []
        self.lab = start_lab(
            hosts=len(HOSTS),
            managers=[guid_of(name) for name in MANAGER_HOSTS],
            options={**LAB_OPTIONS, **_FIRST_OPTIONS},
            partitions=_FIRST_FILE,
            strict=False,  # The machine room tells that all is quiet from ibsim's and the daemons' threads.
        )
        self.room = MachineRoom(self.lab, counts)
        self.git = Checkout(set(HOSTS) - {_NOT_YET_CABLED}, set(_BLUE), set(_GREEN), dict(_FIRST_OPTIONS))
        self.desk, self.other_desk = Desk(folder / "site", self.lab), Desk(folder / "other", self.lab)
        self.room.toggle_cable(_NOT_YET_CABLED)
        self.settle()
        self.require(judge.against_fabric(self.git, self.now))

    def note(self, text):
        self.record.append(f"      {text}")

    def story(self):
        """The history so far, with what its last runs printed."""
        daemons = [f"{daemon}\n{daemon.partitions}" for daemon in self.now.daemons]
        outputs = [f"{run.git}\n{run.output}" for run in self.runs]
        logs = [f"The end of the log on {name}:\n{log[-6000:]}" for name, log in self.room.logs().items()]
        reading = ["The last reading:", *daemons, str(self.now.tables)]
        return "\n".join([*outputs, *logs, *reading, "The history:", *self.record])

    @staticmethod
    def require(objections):
        assert not objections, "\n".join(objections)

    def look(self):
        """A new reading, which is also `now`. It must have every port to which cables lead."""
        self.now = read_fabric(self.lab)
        viewers = [daemon.host for daemon in self.now.masters or self.now.daemons]
        assert self.now.tables.keys() == set().union(*map(self.room.seen_from, viewers)), self.now.tables
        return self.now

    def settle(self):
        """After a change in the machine room."""
        self.room.settle()
        self.require(judge.against_sweep(self.look()))

    def play(self, action, consent=(), **variables):
        """The outcome of a run that nothing disturbs, once it has been judged."""
        run = self.desk.play(action, self.git, consent, **variables)
        self.judge([run])
        return run

    def judge(self, runs, was_disturbed=False):
        """Of runs that overlapped and passed, the last to end has its way, so one of them must be borne out."""
        self.runs, before = runs, self.now
        for run in runs:
            ending = "was killed" if run.was_killed else "failed" if run.status else "passed"
            self.note(f"{run.action} with consent to {run.consent} {ending}")
            self.counts["playbook runs"] += 1
            self.counts[f"playbook runs: {run.action} {ending}"] += 1
            if run.action != "plan" and ending == "failed":
                assert not (run.verdict and run.verdict["passed"]), "a run failed, and its verdict.json says passed"

        passed = [run for run in runs if run.action != "plan" and not run.status]
        found = []
        if passed:
            self.look()  # At once: what a run calls proved gets no time to come true.
            found = min((self._against_success(run, before) for run in passed), key=len)
        if was_disturbed or any("restart" in run.consent and run.went_ahead for run in runs):
            self.settle()
        else:
            self.room.await_idle()
            self.look()
        self.require(found + judge.against_changes(runs, before, self.now, was_disturbed))
        if passed and len(self.room.running()) == 2 and self.random.random() < 0.25:
            self._fail_over(passed)

    def _against_success(self, run, before):
        found = judge.against_deaths(before, self.now) + judge.against_fabric(run.git, self.now)
        found = found or judge.against_verdict(run, before, self.now)
        if not found and any(each["name"] == "routes" and each["status"] == "proved" for each in run.verdict["claims"]):
            master = self.now.masters[0].host
            return missing_routes(self.room.managers[master], master)
        return found

    def _fail_over(self, passed):
        """The dead master comes back as a standby, as it was started."""
        master = self.now.masters[0].host
        flags = self.room.flags(master)
        self.note(f"the judge kills the master on {master}")
        self.counts["masters killed after a success"] += 1
        self.room.kill(master)
        self.settle()
        self.require(min((judge.against_fabric(run.git, self.now, master) for run in passed), key=len))
        self.room.start(master, *flags)
        self.settle()
