"""Fuzzes our parsers under atheris, one process for each. Inputs that break a property are saved and named."""

import argparse
import os
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path[:1] = [str(ROOT / "tests"), str(ROOT / ".cache" / "collections")]
_NOISE = ("#", "INFO", "WARNING", "stat::", "Base64", "0x", "MS:", "SUMMARY", '"')


def fuzz(name, seconds, folder):
    """Does not return: libFuzzer ends the process."""
    import atheris

    with atheris.instrument_imports(include=["ansible_collections"]):
        from fuzz.targets import TARGETS, survives

    corpus = folder / name
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(TARGETS[name].seeds()):
        (corpus / f"seed{number}").write_bytes(seed)
    words = ['"' + "".join(f"\\x{byte:02x}" for byte in word) + '"\n' for word in TARGETS[name].words()]
    (folder / f"{name}.dict").write_text("".join(words))
    flags = {"max_total_time": seconds, "max_len": 6000, "timeout": 20, "print_final_stats": 1}
    flags.update(dict=folder / f"{name}.dict", artifact_prefix=folder / f"{name}-")
    arguments = [__file__, str(corpus), *(f"-{flag}={value}" for flag, value in flags.items())]
    atheris.Setup(arguments, lambda data: survives(name, data))
    atheris.Fuzz()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seconds", type=int, help="for each target")
    parser.add_argument("targets", nargs="*", help="by default all")
    parser.add_argument("--folder", type=Path, default=ROOT / ".cache" / "fuzz", help="keeps the inputs between runs")
    parser.add_argument("--worker", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.seconds < 1:
        parser.error("give at least one second")
    if options.worker:
        fuzz(options.targets[0], options.seconds, options.folder)

    from fuzz.targets import TARGETS

    if unknown := set(options.targets).difference(TARGETS):
        parser.error(f"there is no target {min(unknown)}. There are {', '.join(TARGETS)}")
    failures = 0
    for name in options.targets or TARGETS:
        command = [sys.executable, __file__, str(options.seconds), name, "--worker", "--folder", options.folder]
        started = os.times().children_user
        run = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False)
        log = run.stdout.decode(errors="replace")
        inputs, edges = (re.findall(rf"{label}: (\d+)", log) or [0] for label in ("executed_units", " cov"))
        counts = f"{int(inputs[-1]):,} inputs, {edges[-1]} edges, {os.times().children_user - started:.0f} s of CPU"
        print(f"{name}: {counts}, {'FAILED' if run.returncode else 'ok'}", flush=True)
        if run.returncode:
            failures += 1
            print(*[line[:400] for line in log.splitlines() if not line.startswith(_NOISE)][-30:], sep="\n")
    sys.exit(failures)


if __name__ == "__main__":
    main()
