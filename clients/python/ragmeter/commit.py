"""The git commit that a task records."""

import os
import subprocess


def commit_or_current(given: str | None) -> str:
    """Unless one is given, the working directory's, which ends in "-dirty" after an edit. "" outside git."""
    if given is not None:
        return given
    command = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
    environment = os.environ | {"GIT_OPTIONAL_LOCKS": "0"}
    try:
        done = subprocess.run(
            command, capture_output=True, text=True, timeout=5, env=environment, check=False
        )
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return done.stdout.strip()
