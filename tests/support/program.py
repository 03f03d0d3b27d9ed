"""Runs the tickproof program and reads what it leaves."""

import json
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from support.build import BUILD, SANITIZER_RUNTIME, environment

PROGRAM = BUILD / "tickproof"
PASS, FAIL, WRONG_CALL, INCONCLUSIVE = range(4)
# Only a hang should reach it, however busy the machine.
PATIENCE_S = 400 if SANITIZER_RUNTIME else 90  # rusticl runs ten times slower under the sanitizers


def tickproof(*arguments, fault=None, cwd=None, program=PROGRAM, **variables):
    return subprocess.run(
        [program, *arguments],
        env=environment(fault, **variables),
        cwd=cwd,
        capture_output=True,
        text=True,
        timeout=PATIENCE_S,
    )


def simulated(*arguments, fault=None, **variables):
    """On the simulated device, with the fault injected at the seam."""
    injected = {} if fault is None else {"TICKPROOF_INJECT": fault}
    return tickproof(*arguments, program=BUILD / "simulated_tickproof", **injected, **variables)


def run_arguments(folder, suite):
    return ["run", "--suite", suite, "--out", folder, "--no-report"]


def finished_trials(folder):
    """A last line without its end is still being written, or was cut short."""
    path = folder / "trials.jsonl"
    return [json.loads(line) for line in path.read_text().split("\n")[:-1]] if path.exists() else []


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def wait_until(condition):
    limit = time.monotonic() + PATIENCE_S
    while not (result := condition()):
        assert time.monotonic() < limit, "waited in vain"
        time.sleep(0.02)
    return result


@dataclass
class Run:
    folder: Path
    process: subprocess.CompletedProcess

    @property
    def document(self):
        return json.loads((self.folder / "findings.json").read_text())

    @property
    def manifest(self):
        return json.loads((self.folder / "manifest.json").read_text())

    @property
    def findings(self):
        return {finding["id"]: finding for finding in self.document["findings"]}

    @property
    def changes(self):
        return {change["id"]: change for change in self.document["changes"]}

    @property
    def trials(self):
        return finished_trials(self.folder)

    def expect(self, code, faults=()):
        """The exit code, and exactly these faults."""
        said = self.process.stdout[-3000:] + self.process.stderr[-1000:]
        assert self.process.returncode == code, said
        assert {finding["fault"] for finding in self.document["findings"]} - {None} == set(faults), said


def run(folder, suite, *arguments, **settings):
    return Run(folder, tickproof(*run_arguments(folder, suite), *arguments, **settings))


def simulate(folder, suite, *arguments, **settings):
    return Run(folder, simulated(*run_arguments(folder, suite), *arguments, **settings))


def run_as_printed(command, folder):
    """From another folder, and with no fault planted but by the command itself."""
    folder.mkdir()
    variables = environment(TMPDIR=folder)
    settings = dict(cwd=folder, env=variables, capture_output=True, text=True, timeout=PATIENCE_S)
    done = subprocess.run(["sh", "-c", f"{command} --no-report --out again"], **settings)
    return Run(folder / "again", done)


def tiny_workload(folder):
    """The cheapest run that has events."""
    (folder / "tiny.cl").write_text("kernel void tiny(global int* out) { out[get_global_id(0)] = 1; }")
    path = folder / "tiny.toml"
    path.write_text(
        'source = "tiny.cl"\nkernel = "tiny"\nsizes = [8]\nglobal = "size"\n'
        '[[argument]]\ntype = "int"\nlength = "size"\n'
    )
    return path


def offered_waivers(document):
    """The policy that a user gets by pasting what the remedies of the faults print."""
    remedies = (entry.get("remedy") or "" for entry in document.get("changes") or document["findings"])
    return "".join(
        remedy[remedy.index("[[waiver]]") :] + "\n" for remedy in remedies if "[[waiver]]" in remedy
    )
