"""The examples' workflow files are valid, and safe to copy."""

import re
import shutil
import subprocess
import sys

import pytest
import yaml

from support.modules import ROOT

FILES = (".github/workflows/review.yml", ".github/workflows/fabric.yml", ".gitlab-ci.yml")
UNIVERSITY, GPU_CLOUD = ROOT / "examples" / "university", ROOT / "examples" / "gpu-cloud"
REVIEW, FABRIC, GITLAB = (yaml.safe_load((UNIVERSITY / name).read_text()) for name in FILES)


def in_both(*names):
    return [site / name for site in (UNIVERSITY, GPU_CLOUD) for name in names]


def check(*command):
    run = subprocess.run(command, capture_output=True, text=True, check=False)
    assert run.returncode == 0, run.stdout + run.stderr


@pytest.mark.parametrize(("schema", "names"), [("github-workflows", FILES[:2]), ("gitlab-ci", FILES[2:])])
def test_they_fit_the_published_schemas(schema, names):
    check(sys.executable, "-m", "check_jsonschema", "--builtin-schema", f"vendor.{schema}", *in_both(*names))


def test_actionlint_finds_nothing():
    program = shutil.which("actionlint") or shutil.which(ROOT / ".cache" / "actionlint" / "bin" / "actionlint")
    if not program:
        pytest.skip("actionlint is not installed")
    check(program, *in_both(*FILES[:2]))


@pytest.mark.parametrize("name", FILES)
def test_the_two_sites_differ_only_in_where_their_vault_is(name):
    assert (GPU_CLOUD / name).read_text().replace(" -e @vault.yml", "") == (UNIVERSITY / name).read_text()


def test_both_forges_run_the_same_commands_on_the_fabric():
    def commands(scripts):
        return sorted(re.findall(r"ansible-playbook -i hosts.yml.*", "\n".join(scripts).replace("\\\n", "")))

    on_github = commands(step.get("run", "") for job in FABRIC["jobs"].values() for step in job["steps"])
    on_gitlab = commands(line for name, job in GITLAB.items() if name != "stages" for line in job.get("script", ()))
    assert len(on_github) == 5
    assert on_github == on_gitlab


def test_no_text_of_a_pull_request_reaches_a_shell():
    steps = [step for workflow in (REVIEW, FABRIC) for job in workflow["jobs"].values() for step in job["steps"]]
    assert [step for step in steps if "${{" in step.get("run", "")] == []
    scripts = str([job.get("script") for name, job in GITLAB.items() if name != "stages"])
    assert [name for name in re.findall(r"CI_\w+", scripts) if not name.endswith("_SHA")] == []


def test_a_pull_request_gets_no_runner_on_the_fabric_and_its_code_cannot_write():
    assert set(FABRIC["on"]) == {"push", "workflow_dispatch", "schedule"}
    assert FABRIC["permissions"] == {"contents": "read"}
    assert not any("permissions" in job for job in FABRIC["jobs"].values())
    assert (REVIEW["on"], REVIEW["permissions"]) == ("pull_request", {})
    for job in REVIEW["jobs"].values():
        has_code = any(step.get("uses", "").startswith("actions/checkout") for step in job["steps"])
        assert job["runs-on"] == "ubuntu-latest"
        assert job["permissions"] == ({"contents": "read"} if has_code else {"pull-requests": "write"})
    for job in (GITLAB["plan"], GITLAB["apply"], GITLAB[".nightly"]):
        assert all(rule["if"].startswith("$CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH && ") for rule in job["rules"])
    assert "tags" not in GITLAB["review"]


def test_one_apply_runs_at_a_time_and_is_never_cancelled():
    assert FABRIC["jobs"]["apply"]["concurrency"] == {"group": "fabric-apply", "cancel-in-progress": False}
    assert GITLAB["apply"]["resource_group"] == "fabric"
    assert not GITLAB["apply"].get("interruptible")
