"""A real Slurm of several nodes, on this machine's loopback alone."""

import contextlib
import getpass
import os
import shutil
import socket
import subprocess

import pytest

from support.program import PATIENCE_S, wait_until

CONFIGURATION = """\
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort={port}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthType=auth/munge
AuthInfo=socket={folder}/munge
SlurmUser={user}
SlurmdUser={user}
ProctrackType=proctrack/pgid
MpiDefault=none
MailProg=/bin/true
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0
SlurmdParameters=config_overrides
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool-%n
SlurmctldPidFile={folder}/controller.pid
SlurmdPidFile={folder}/%n.pid
TaskProlog={folder}/prolog
{nodes}
PartitionName=all Nodes=ALL Default=YES State=UP
"""


def _daemon(name):
    path = shutil.which(name, path=os.environ["PATH"] + ":/usr/sbin")
    return path or pytest.fail(f"{name} is not installed; run scripts/setup test")


def _free_ports(count):
    with contextlib.ExitStack() as stack:
        return [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)
        ]


class Cluster(contextlib.ExitStack):
    """Leaving it stops every daemon. A key of its own keeps other users from submitting jobs to it."""

    def __init__(self, folder):
        super().__init__()
        self.folder = folder
        self.variables = {"SLURM_CONF": str(folder / "slurm.conf")}
        self.daemons = {}

    def start(self, names):
        port, *node_ports = _free_ports(len(names) + 1)
        nodes = "\n".join(
            f"NodeName={name} NodeAddr=127.0.0.1 Port={at}" for name, at in zip(names, node_ports)
        )
        text = CONFIGURATION.format(folder=self.folder, user=getpass.getuser(), port=port, nodes=nodes)
        (self.folder / "slurm.conf").write_text(text)
        self.set_variables(names[0], {})
        self._start_munge()
        self._spawn("controller", _daemon("slurmctld"), "-D", "-c")
        for name in names:
            self._spawn(name, _daemon("slurmd"), "-D", "-N", name)
        wait_until(
            lambda: self.ask("sinfo", "--noheader", "--Node", "--format=%T").split() == ["idle"] * len(names)
        )
        self.callback(self._end_jobs)

    def ask(self, *command):
        variables = os.environ | self.variables
        return subprocess.run(
            command, env=variables, capture_output=True, text=True, timeout=PATIENCE_S
        ).stdout

    def jobs(self):
        """The node of each job that has not ended."""
        return self.ask("squeue", "--noheader", "--format=%n").split()

    def set_variables(self, node, variables):
        """For the jobs of that node alone."""
        exports = "".join(f"echo 'export {name}={value}'\n" for name, value in variables.items())
        prolog = self.folder / "prolog"
        prolog.write_text(f'#!/bin/sh\n[ "$SLURMD_NODENAME" = {node} ] || exit 0\n{exports}')
        prolog.chmod(0o700)

    def take_down(self, node, reason):
        self._stop(self.daemons[node])
        self.ask("scontrol", "update", f"NodeName={node}", "State=DOWN", f"Reason={reason}")

    def _start_munge(self):
        key = self.folder / "munge.key"
        key.touch(0o600)
        key.write_bytes(os.urandom(128))
        files = (f"--{kind}-file={self.folder}/munge.{kind}" for kind in ("key", "pid", "seed"))
        # Without --force it refuses a socket in a folder that others cannot reach.
        self._spawn(
            "munge", _daemon("munged"), "--foreground", "--force", f"--socket={self.folder}/munge", *files
        )
        wait_until((self.folder / "munge").exists)

    def _spawn(self, name, *command):
        with (self.folder / f"{name}.log").open("w") as log:
            self.daemons[name] = subprocess.Popen(
                command, env=os.environ | self.variables, stdout=log, stderr=log
            )
        self.callback(self._stop, self.daemons[name])

    def _end_jobs(self):
        self.ask("scancel", "--partition=all")
        wait_until(lambda: not self.jobs())

    @staticmethod
    def _stop(daemon):
        daemon.kill()
        daemon.wait()
