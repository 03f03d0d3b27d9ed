"""Runs a program on a terminal of its own."""

import contextlib
import os
import pty
import subprocess


def on_a_terminal(command, variables, cwd=None):
    """The exit code, and the bytes that the terminal received."""
    screen, terminal = pty.openpty()
    shown = b""
    with subprocess.Popen(command, env=variables, cwd=cwd, stdout=terminal, stderr=terminal) as process:
        os.close(terminal)
        with contextlib.suppress(OSError):  # how a pty reports its end
            while chunk := os.read(screen, 4096):
                shown += chunk
    os.close(screen)
    return process.returncode, shown
