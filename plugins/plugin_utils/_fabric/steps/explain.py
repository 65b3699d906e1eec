"""The playbook `explain`."""

from __future__ import annotations

from dataclasses import replace

from ....module_utils._contract.paths import PathReading
from ....module_utils._system.parameters import Result
from ..explain.answering import answer, unanswered
from ..explain.question import Question, pose
from ..report.explain import explain_text
from ..run import Run
from .surveying import NO_READER, list_hosts, publish, survey, surveys_of


def pose_question(run: Run) -> Result:
    list_hosts(run)
    question = pose(run.inventory)
    run.workspace.save("question", question)
    run.workspace.save("asked", {"sources": question.sources, "targets": question.targets})
    return {}


def look(run: Run) -> Result:
    return survey(run, **run.workspace.load("asked"))


def explain(run: Run) -> Result:
    question: Question = run.workspace.load("question")
    answers, failures = surveys_of(run)
    unread = [f"{name}: {why}" for name, why in failures.items()]
    if answers:
        question = replace(question, warnings=[*question.warnings, *(f"Nothing was read from {why}" for why in unread)])
        report = answer(question, {name: PathReading.from_data(data) for name, data in answers.items()})
    else:
        report = unanswered(question, f"the fabric was not read: {(' '.join(unread) or NO_READER).rstrip('.')}")
    run.task.warn(report["warnings"])
    problem = report["doubt"] and f"Cannot tell: {report['doubt']}."
    return publish(run, {**report, "summary": explain_text(report)}, problem)
