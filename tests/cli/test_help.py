"""--help, `list --json`, and completion in a real bash and zsh."""

import json
import os
import pty
import re
import select
import shlex
import subprocess

import pytest
from support.build import environment
from support.program import PASS, PATIENCE_S, simulate, tickproof

pytestmark = pytest.mark.fast


@pytest.fixture(scope="module")
def listing():
    return json.loads(tickproof("list", "--json").stdout)


def test_every_help_fits_a_screens_width_and_has_examples(listing):
    for name in ("", *(command["name"] for command in listing["commands"])):
        done = tickproof(*name.split(), "--help")
        assert done.returncode == PASS
        assert f"  tickproof {name}".strip() in done.stdout.partition("\nExamples:\n")[2], name
        assert max(map(len, done.stdout.splitlines())) <= 100, name


def test_examples_use_only_options_that_exist(listing):
    commands = {command["name"]: command for command in listing["commands"]}
    for name, command in commands.items():
        for example in command["examples"]:
            words = shlex.split(re.split(r" -- | \| ", example["line"])[0])
            used = commands.get(" ".join(words[1:3]), command)
            known = {flag for option in used["options"] for flag in option["flags"]}
            assert {word for word in words if word.startswith("-")} <= known, (name, example)


def test_the_listing_agrees_with_the_text_and_with_a_comparison(listing, tmp_path):
    text = tickproof("list").stdout
    assert all(f"  {entry['name']} " in text for entry in listing["suites"] + listing["workloads"])
    assert "cycles" in listing["events"]["default"]
    before = simulate(tmp_path / "before", "variance")
    after = simulate(tmp_path / "after", "variance", "--baseline", before.folder)
    declared = {finding["id"]: finding for suite in listing["suites"] for finding in suite["findings"]}
    change, kind = after.changes["variance/fixed/event"], declared["variance/fixed/event"]
    assert (kind["unit"], kind["label"]) == (change["unit"], change["label"])
    assert kind["compared"]["gating"] == change["gating"]
    assert kind["compared"]["gpu_tolerance"]["share"] == pytest.approx(change["tolerance"])


# zsh gets its script as an installed one is found, and bash by sourcing it.
SHELLS = {
    "bash": (["bash", "--norc", "--noprofile"], "source ./script/_tickproof"),
    "zsh": (["zsh", "-f"], "bindkey -e; fpath=($PWD/script $fpath); autoload compinit; compinit -u -D"),
}


@pytest.fixture(scope="module", params=SHELLS)
def complete(request, tmp_path_factory):
    """Types a line and Tab into an interactive shell, and gives the words that the line then has."""
    folder = tmp_path_factory.mktemp(request.param)
    for name in ("script", "lab-store"):
        (folder / name).mkdir()
    for name in ("lab-file.toml", "my kernel.toml"):
        (folder / name).touch()
    (folder / "script/_tickproof").write_text(tickproof("completion", request.param).stdout)
    command, setup = SHELLS[request.param]
    keyboard, terminal = pty.openpty()
    variables = environment(TERM="dumb", HOME=folder, INPUTRC="/dev/null")
    streams = dict(stdin=terminal, stdout=terminal, stderr=terminal)

    def enter(keys):
        os.write(keyboard, keys.encode() + b"\n")
        shown = b""
        while not (found := re.search(rb"WORDS:(.*):END", shown)):
            assert select.select([keyboard], [], [], PATIENCE_S)[0], shown
            shown += os.read(keyboard, 4096)
        return found[1].decode().split("|")

    with subprocess.Popen(["setsid", "--ctty", *command], cwd=folder, env=variables, **streams) as shell:
        try:
            enter(f"""{setup}; tickproof() {{ local IFS='|'; echo WORDS":$*:"END; }}; tickproof""")
            yield lambda line: enter(f"tickproof {line}\t")
        finally:
            shell.kill()
            os.close(keyboard)
            os.close(terminal)


@pytest.mark.parametrize(
    "typed, completed",
    [
        ("nig", "nightly"),
        ("fleet rep", "fleet report"),
        ("fleet run --time", "fleet run --time-limit"),
        ("run --json --skip", "run --json --skip-suite"),
        ("run --suite tim", "run --suite timers"),
        ("run --suite smt,pe", "run --suite smt,peaks"),
        ("run --profile=so", "run --profile=soak"),
        ("run --seed la", "run --seed la"),
        ("run --workload my", "run --workload 'my kernel.toml'"),
        ("status --store lab-", "status --store lab-store"),
        ("audit lab-f", "audit lab-file.toml"),
        ("export x --format ju", "export x --format junit"),
        ("completion z", "completion zsh"),
        ("stat -- sha256s", "stat -- sha256sum"),
    ],
)
def test_tab_completes(complete, typed, completed):
    # The shells differ in what they leave after a word.
    assert [word.rstrip("=/,") for word in complete(typed)] == shlex.split(completed)
