"""A lab of simulated machines."""

import os
from dataclasses import dataclass
from pathlib import Path

from support.program import PASS, simulated

CONFIG = 'store = "store"\nprofile = "quick"\nsuites = ["variance"]\nrerun_time = 0\n'
# A device is locked by its host's name, and other tests simulate the same one.
HOSTS = [f"lab{os.getpid()}n{number}" for number in (1, 2)]


@dataclass
class Lab:
    folder: Path

    @property
    def config(self):
        return self.folder / "lab.toml"

    def configure(self, more=""):
        self.config.write_text(CONFIG + more)
        return self

    def call(self, *arguments, host=HOSTS[0], **settings):
        return simulated(*arguments, "--config", self.config, SLURMD_NODENAME=host, **settings)

    def night(self, *options, **settings):
        return self.call("nightly", "--no-report", *options, **settings)

    def with_baselines(self, hosts):
        for host in hosts:
            self.night(host=host)
        assert self.call("approve", "--latest", "--no-report").returncode == PASS
        return self
