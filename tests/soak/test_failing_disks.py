"""The manager's files live on a small tmpfs. The test runs itself again in a mount namespace of its own to get one."""

import json
import os
import shutil
import subprocess
import sys
from collections import Counter
from contextlib import suppress
from pathlib import Path
from random import Random

import pytest

from support.labs import DEFAULT_RULE, Lab
from support.modules import COLLECTIONS, ROOT
from support.soak import IS_FULL, SEED, Tenants, rounds

pytestmark = pytest.mark.timeout(3600 if IS_FULL else 600)

UNSHARE = ["unshare", "--mount", *["--map-root-user"] * (os.geteuid() != 0)]
MOUNT = ["mount", "-t", "tmpfs", "-o", "size=256k", "tmpfs"]
PAGE = os.sysconf("SC_PAGE_SIZE")


def test_full_disk_and_read_only_folder(tmp_path, counts):
    (tmp_path / "disk").mkdir()
    probe = subprocess.run([*UNSHARE, *MOUNT, tmp_path / "disk"], capture_output=True, text=True, check=False)
    if probe.returncode:
        pytest.skip(f"this user cannot mount a tmpfs in a namespace of their own: {probe.stderr.strip()}")
    environment = {**os.environ, "PYTHONPATH": f"{COLLECTIONS}:{ROOT / 'tests'}"}
    command = [*UNSHARE, sys.executable, __file__, tmp_path]
    run = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert run.returncode == 0, run.stderr
    counts.update(json.loads(run.stdout))


def fill(disk, spare_pages):
    with suppress(OSError):
        (disk / "ballast").write_bytes(bytes(1 << 20))
    os.truncate(disk / "ballast", (disk / "ballast").stat().st_size - spare_pages * PAGE)


def fail_disks(tenants, disk, counts):
    master = tenants.lab.master
    for turn in rounds(3, 24):
        # Each further page lets the run get one write further: the journal, the record, the partitions, the options.
        is_read_only, spare_pages = turn % 8 == 0, turn % 8 - 1 if IS_FULL else 3 * (turn - 1)
        options, earlier = {"sweep_interval": 11 + turn}, (master.partitions.read_text(), master.options.read_text())
        if is_read_only:
            subprocess.run(["mount", "-o", "remount,bind,ro", disk], check=True)
        else:
            fill(disk, spare_pages)
        tenants.move()
        result = tenants.apply(options=options)
        if is_read_only or not spare_pages:
            assert result["failed"]
            assert (master.partitions.read_text(), master.options.read_text()) == earlier
        if result["failed"]:
            assert ("Read-only file system" if is_read_only else "No space left on device") in result["msg"], result
        counts[
            f"{'read-only folders' if is_read_only else 'full disks'}, run {'failed' if result['failed'] else 'fitted'}"
        ] += 1

        subprocess.run(["mount", "-o", "remount,bind,rw", disk], check=True)
        (disk / "ballast").unlink(missing_ok=True)
        tenants.converge(options=options)
        tenants.settle()


def main(folder):
    disk, counts = folder / "disk", Counter()
    subprocess.run([*MOUNT, disk], check=True)
    lab = Lab(folder / "lab", partitions=DEFAULT_RULE)
    try:
        for file in (lab.master.partitions, lab.master.options):
            file.symlink_to(shutil.move(file, disk))
        tenants = Tenants(lab, counts, Random(SEED))
        try:
            fail_disks(tenants, disk, counts)
        finally:
            tenants.close()
    finally:
        lab.stop()
    print(json.dumps(counts))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
