"""Running the `judder` command as a user does."""

import csv
import io
import os
import subprocess
import sys

JUDDER = [sys.executable, "-m", "judder"]
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or each of hundreds of runs would compile judder again


def judder(*arguments, status=0, **options):
    done = subprocess.run([*JUDDER, *map(str, arguments)], capture_output=True, text=True, timeout=300, **options)
    assert done.returncode == status, done.stderr
    return done


def rows(*arguments, **options):
    """The command's CSV output, as dictionaries."""
    return list(csv.DictReader(io.StringIO(judder(*arguments, "--format", "csv", **options).stdout)))


def refusal(*arguments, **options):
    """The one line with which the command refuses bad input."""
    [line] = judder(*arguments, status=2, **options).stderr.splitlines()
    return line
