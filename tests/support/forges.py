"""Runs the jobs of an example's workflow files as GitHub and GitLab document it, against a git repository.

They know only what those files use, and fail on anything else. The commands that install the collection are left out.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import yaml

from support.modules import COLLECTIONS
from support.sites import git


def commit_of(folder, *words):
    return subprocess.run(["git", *words], cwd=folder, check=True, capture_output=True, text=True).stdout.strip()


def is_true(expression, values):
    """Whether a condition holds that has only comparisons and &&."""

    def value(word):
        return word[1:-1] if word[0] in "'\"" else values[word]

    terms = [re.fullmatch(r"(\S+) ([=!])= (\S+)", term.strip()) for term in expression.split("&&")]
    return all((value(term[1]) == value(term[3])) == (term[2] == "=") for term in terms)


@dataclass
class Job:
    on_fabric: bool
    passed: bool = True
    log: str = ""
    outputs: dict = field(default_factory=dict)


class Forge:
    """`origin` is the repository. Only the jobs on the fabric's runner get `secrets` in their environment."""

    def __init__(self, origin, folder, **secrets):
        self.origin, self.folder, self.secrets = origin, folder, secrets
        self.jobs, self.waiting, self.shown = {}, {}, ""
        folder.mkdir()

    def approve(self, name, **variables):
        """Starts a job that waits. It can be started again, as a job that has failed can."""
        self.waiting[name](variables)
        return self.jobs[name]

    def _begin(self):
        self.jobs, self.waiting, self.shown = {}, {}, ""
        self.artifacts = Path(tempfile.mkdtemp(dir=self.folder))

    def _check_out(self, folder, commit, depth):
        git(folder, "init")
        git(folder, "remote", "add", "origin", f"file://{self.origin}")
        git(folder, "fetch", f"--depth={depth}", "origin", commit)
        git(folder, "checkout", "--detach", "FETCH_HEAD")

    def _shell(self, job, folder, script, variables):
        environment = {
            "ANSIBLE_COLLECTIONS_PATH": str(COLLECTIONS),
            "HOME": str(self.folder),
            "LANG": "C.UTF-8",
            "PATH": f"{self.folder}:{Path(sys.executable).parent}:{os.environ['PATH']}",
            **(self.secrets if job.on_fabric else {}),
            **variables,
        }
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        run = subprocess.run(["bash", "-e", "-c", script], cwd=folder, env=environment, text=True, check=False, **pipes)
        print(f"$ {script}\n{run.stdout}")
        job.log += run.stdout
        job.passed &= run.returncode == 0


def _pairs(path):
    return dict(line.split("=", 1) for line in path.read_text().splitlines())


class GitHub(Forge):
    def propose(self, branch):
        git(self.origin, "checkout", "--detach", "main")
        git(self.origin, "merge", "--no-ff", "-m", "Merge", branch)
        git(self.origin, "update-ref", "refs/pull/7/merge", "HEAD")
        git(self.origin, "checkout", "main")
        comment = self.folder / "comment"
        (self.folder / "gh").write_text(
            f'#!/bin/sh\n[ "$1 $2 $3 $4" = "pr comment 7 --body-file" ] && cp "$5" {comment}\n'
        )
        (self.folder / "gh").chmod(0o755)
        about = {
            "github.event.pull_request.number": "7",
            "github.event.pull_request.head.repo.full_name": "site/fabric",
        }
        self._event("pull_request", "refs/pull/7/merge", about)
        self.shown = comment.read_text()

    def push(self):
        self._event("push", "refs/heads/main", {})

    def nightly(self):
        self._event("schedule", "refs/heads/main", {})

    def _event(self, event, ref, about):
        self._begin()
        values = {"github.event_name": event, "github.ref": ref, "github.repository": "site/fabric", **about}
        values.update({"github.token": "token", "inputs.allow": "", "sha": commit_of(self.origin, "rev-parse", ref)})
        for path in sorted((self.origin / ".github" / "workflows").iterdir()):
            workflow = yaml.safe_load(path.read_text())
            if event not in ([workflow["on"]] if isinstance(workflow["on"], str) else workflow["on"]):
                continue
            for name, job in workflow["jobs"].items():
                needed = self.jobs.get(job.get("needs"))
                if needed:
                    values.update({f"needs.{job['needs']}.outputs.{key}": text for key, text in needed.outputs.items()})
                if ("needs" in job and not needed) or not self._runs(job, values, not needed or needed.passed):
                    continue

                def start(_variables, name=name, job=job, workflow=workflow):
                    self.jobs[name] = self._job(job, workflow.get("env", {}), dict(values))

                if "environment" in job:
                    self.waiting[name] = start
                else:
                    start({})

    def _runs(self, part, values, all_passed):
        condition = part.get("if", "").removeprefix("${{").removesuffix("}}").strip()
        rest = condition.removeprefix("!cancelled()").removeprefix(" && ")
        return (all_passed or rest != condition) and (not rest or is_true(rest, values))

    def _job(self, spec, shared, values):
        def expanded(mapping):
            return {name: re.sub(r"\$\{\{ (\S+) }}", lambda m: values[m[1]], text) for name, text in mapping.items()}

        job, work = Job(spec["runs-on"] != "ubuntu-latest"), Path(tempfile.mkdtemp(dir=self.folder))
        files = {"GITHUB_OUTPUT": work.with_suffix(".output"), "GITHUB_STEP_SUMMARY": work.with_suffix(".summary")}
        for step in spec["steps"]:
            if not self._runs(step, values, job.passed) or "pip install" in step.get("run", ""):
                continue
            if "uses" in step:
                self._action(step["uses"].partition("@")[0], step["with"], work, values["sha"])
                continue
            for file in files.values():
                file.write_text("")
            self._shell(job, work, step["run"], {**expanded({**shared, **step.get("env", {})}), **files})
            self.shown += files["GITHUB_STEP_SUMMARY"].read_text()
            outputs = _pairs(files["GITHUB_OUTPUT"])
            values.update({f"steps.{step.get('id')}.outputs.{name}": text for name, text in outputs.items()})
        job.outputs = expanded(spec.get("outputs", {})) if job.passed else {}
        return job

    def _action(self, name, given, work, commit):
        if name == "actions/checkout":
            self._check_out(work, commit, given.get("fetch-depth", 1))
        elif name == "actions/upload-artifact":
            if (work / given["path"]).exists() and (given.get("include-hidden-files") or given["path"][0] != "."):
                shutil.copytree(work / given["path"], self.artifacts / given["name"])
        else:
            assert name == "actions/download-artifact"
            shutil.copytree(self.artifacts / given["name"], work, dirs_exist_ok=True)


class GitLab(Forge):
    def propose(self, branch):
        base = commit_of(self.origin, "merge-base", "main", branch)
        self._pipeline("merge_request_event", branch, CI_COMMIT_BRANCH="", CI_MERGE_REQUEST_DIFF_BASE_SHA=base)

    def push(self):
        self._pipeline("push", "main", CI_COMMIT_BRANCH="main")

    def nightly(self):
        self._pipeline("schedule", "main", CI_COMMIT_BRANCH="main")

    def _pipeline(self, source, branch, **given):
        self._begin()
        variables = {"CI_PIPELINE_SOURCE": source, "CI_DEFAULT_BRANCH": "main", **given}
        commit = commit_of(self.origin, "rev-parse", branch)
        file = yaml.safe_load((self.origin / ".gitlab-ci.yml").read_text())
        jobs = {name: job for name, job in file.items() if name != "stages" and name[0] != "."}
        jobs = {name: {**file.get(job.get("extends"), {}), **job} for name, job in jobs.items()}
        for stage in file["stages"]:
            if self.waiting or not all(job.passed for job in self.jobs.values()):
                break
            for name, job in jobs.items():
                (rule,) = job["rules"]
                if job["stage"] != stage or not is_true(rule["if"], {f"${k}": v for k, v in variables.items()}):
                    continue

                def start(typed, name=name, job=job):
                    handed = {k: v for needed in job.get("needs", ()) for k, v in self.jobs[needed].outputs.items()}
                    self.jobs[name] = self._job(job, commit, {**variables, **handed, **typed})

                if rule.get("when") == "manual":
                    self.waiting[name] = start
                else:
                    start({})

    def _job(self, spec, commit, variables):
        job, work = Job("tags" in spec), Path(tempfile.mkdtemp(dir=self.folder))
        self._check_out(work, commit, depth=1)  # Less than GitLab's default, so that the base is out of reach.
        self._shell(job, work, "\n".join(spec["script"]), variables)
        artifacts = spec.get("artifacts", {})
        for path in artifacts.get("paths", ()):
            self.shown += "".join(file.read_text() for file in (work / path).glob("*.md"))
        if job.passed and "reports" in artifacts:
            job.outputs = _pairs(work / artifacts["reports"]["dotenv"])
        return job
