"""The configuration's on_failure command, and the examples of one."""

import json
import os
import shutil
import signal
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from support.build import BUILD, environment
from support.lab import HOSTS, Lab
from support.program import FAIL, INCONCLUSIVE, PASS, PATIENCE_S, WRONG_CALL, wait_until

pytestmark = pytest.mark.fast

EXAMPLES = Path(__file__).parents[2] / "examples/on-failure"
HOST = HOSTS[0]
RECORD = "(tr -d '\\n'; echo) >> alerts"


@pytest.fixture(scope="module")
def approved(tmp_path_factory):
    return Lab(tmp_path_factory.mktemp("approved")).configure().with_baselines([HOST])


@pytest.fixture
def lab(approved, tmp_path):
    return with_command(Lab(shutil.copytree(approved.folder, tmp_path / "it's a $lab")), RECORD)


def with_command(lab, line, more=""):
    return lab.configure(f"on_failure = {json.dumps(line)}\n{more}")


def alerts(lab):
    path = lab.folder / "alerts"
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


def reasons(lab):
    return [(alert["reason"], alert["result"]) for alert in alerts(lab)]


def test_a_pass_is_quiet_and_a_failure_is_told_once(lab):
    passed = lab.night("-q")
    assert (passed.returncode, passed.stdout.count("\n"), passed.stderr, alerts(lab)) == (PASS, 1, "", [])
    failed = lab.night("--json", fault="order")
    (alert,) = alerts(lab)
    assert (failed.returncode, alert["reason"], alert["result"], alert["host"]) == (
        FAIL,
        "night",
        "fail",
        HOST,
    )
    assert alert["headline"] == json.loads(failed.stdout)["headline"]
    (device,) = alert["devices"]
    assert [failure["id"] for failure in device["failures"]] == ["variance/stamps/order"]
    assert json.loads(Path(device["findings"]).read_text())["result"] == "fail"
    sample = json.loads((EXAMPLES / "verdict.json").read_text())
    assert (list(sample), list(sample["devices"][0])) == (list(alert), list(device))


def test_a_night_without_a_verdict_is_told_too(lab):
    with_command(lab, f'echo "$TICKPROOF_RESULT" >> results; {RECORD}')
    assert lab.night(host=HOSTS[1]).returncode == INCONCLUSIVE
    assert lab.night("--policy", "absent.toml").returncode == WRONG_CALL
    assert lab.night("--device", "Voodoo").returncode == WRONG_CALL
    assert [reason for reason, _ in reasons(lab)] == ["night", "refused", "refused"]
    assert (lab.folder / "results").read_text() == "inconclusive\n" * 3
    assert "absent.toml" in alerts(lab)[1]["headline"]


@pytest.mark.parametrize(
    "line, told",
    [
        ("printf 'no \\033[2Jserver'; exit 3", ["printed: no  [2Jserver", "exited with status 3"]),
        ("./absent", ["exited with status 127"]),
        ("kill -9 $$", ["died of signal 9"]),
    ],
)
def test_a_command_that_fails_is_reported_and_changes_no_verdict(lab, line, told):
    done = with_command(lab, line).night("--json", "-q", fault="order")
    assert (done.returncode, json.loads(done.stdout)["result"]) == (FAIL, "fail")
    assert all(words in done.stderr for words in told), done.stderr


def test_a_command_that_never_ends_is_killed(lab):
    done = with_command(lab, "yes", "on_failure_deadline = 0.2").night("-q", fault="order")
    assert (done.returncode, "killed after 0.2 s" in done.stderr) == (FAIL, True)
    assert len(done.stderr) < 5000


def test_a_mailer_left_in_the_background_may_finish(lab):
    done = with_command(lab, "(sleep 0.2; touch sent) &").night("-q", fault="order")
    assert (done.returncode, done.stderr, (lab.folder / "sent").exists()) == (FAIL, "", True)


@contextmanager
def hung_night(lab):
    command = [BUILD / "simulated_tickproof", "nightly", "--config", lab.config, "--no-report", "-q"]
    variables = environment(SLURMD_NODENAME=HOST, TICKPROOF_INJECT="hang")
    with subprocess.Popen([*command, "--deadline", "1e5"], env=variables) as night:
        try:
            wait_until(lambda: len(list(lab.folder.glob("store/hosts/*/*/nights/*/run/manifest.json"))) == 2)
            yield night
        finally:
            night.kill()


def test_a_night_that_is_told_to_stop_says_so_itself(lab):
    with hung_night(lab) as night:
        night.send_signal(signal.SIGTERM)
        assert night.wait(PATIENCE_S) == INCONCLUSIVE
    assert reasons(lab) == [("night", "inconclusive")]


def test_later_nights_speak_for_one_that_hangs_or_was_killed(lab):
    with hung_night(lab):
        assert lab.night().returncode == WRONG_CALL
    assert lab.night().returncode == lab.night().returncode == PASS
    assert reasons(lab) == [("refused", "inconclusive"), ("unfinished", "inconclusive")]
    assert [device["result"] for device in alerts(lab)[1]["devices"]] == ["silent"]


def example(name, *arguments, verdict, **variables):
    return subprocess.run(
        [EXAMPLES / name, *arguments],
        input=json.dumps(verdict),
        env=os.environ | {"no_proxy": "*", "SLURMD_NODENAME": ""} | variables,
        capture_output=True,
        text=True,
        timeout=PATIENCE_S,
    )


@pytest.fixture
def verdict():
    return json.loads((EXAMPLES / "verdict.json").read_text())


@pytest.fixture
def stand_ins(tmp_path):
    """Variables under which `mail` and `scontrol` only write down what they get."""
    for name, reading in (("mail", 'cat > "$0.input"'), ("scontrol", "")):
        (tmp_path / name).write_text(
            f'#!/bin/sh\nprintf "%s\\n" "$@" >> "$0.words"\n{reading}\nexit $STATUS\n'
        )
        (tmp_path / name).chmod(0o755)
    return {"PATH": f"{tmp_path}:{os.environ['PATH']}", "STATUS": "0"}


def test_a_failed_night_sends_mail_and_drains_its_node(lab, stand_ins, tmp_path):
    for name in ("mail.py", "drain.py"):
        shutil.copy(EXAMPLES / name, lab.folder)
    with_command(lab, "cat > last.json; ./mail.py root < last.json; ./drain.py < last.json")
    done = lab.night("-q", fault="order", **stand_ins)
    assert (done.returncode, done.stderr) == (FAIL, "")
    assert (tmp_path / "mail.words").read_text().splitlines() == ["-s", f"tickproof on {HOST}: fail", "root"]
    assert "variance/stamps/order" in (tmp_path / "mail.input").read_text()
    *words, reason = (tmp_path / "scontrol.words").read_text().splitlines()
    assert words == ["update", f"NodeName={HOST}", "State=DRAIN"] and "new fault" in reason


def test_mail_takes_no_command_from_the_verdict(verdict, stand_ins, tmp_path):
    verdict["headline"] = "~!one\n~!two"
    assert example("mail.py", "root", verdict=verdict, **stand_ins).returncode == 0
    assert not any(line.startswith("~") for line in (tmp_path / "mail.input").read_text().splitlines())


def test_only_a_failure_drains_and_only_its_own_node(verdict, stand_ins, tmp_path):
    results = [("a.lab", "fail"), ("a.lab", "fail"), ("b", "inconclusive"), ("c", "silent"), ("d", "pass")]
    results += [("all", "fail"), ("n[1-9]", "fail")]
    verdict["devices"] = [
        verdict["devices"][0] | {"host": host, "result": result} for host, result in results
    ]
    done = example("drain.py", verdict=verdict, **stand_ins)
    assert (done.returncode, done.stderr.count("not draining")) == (1, 2)
    words = (tmp_path / "scontrol.words").read_text().splitlines()
    assert [word for word in words if word.startswith("NodeName")] == ["NodeName=a"]


@pytest.mark.parametrize("command", [["mail.py", "root"], ["drain.py"]], ids=lambda words: words[0])
def test_an_example_fails_when_its_program_does(command, verdict, stand_ins):
    assert example(*command, verdict=verdict, **stand_ins | {"STATUS": "1"}).returncode == 1


@pytest.mark.parametrize("status, code", [(200, 0), (403, 1)])
def test_chat_posts_the_verdict_and_keeps_its_url_secret(verdict, tmp_path, status, code):
    posts = []

    class Webhook(BaseHTTPRequestHandler):
        def do_POST(self):
            posts.append((self.path, json.loads(self.rfile.read(int(self.headers["Content-Length"])))))
            self.send_response(status)
            self.end_headers()

    verdict["headline"] = "Slower on <!channel>."
    with HTTPServer(("127.0.0.1", 0), Webhook) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        (tmp_path / "url").write_text(f"http://127.0.0.1:{server.server_port}/s3cr3t\n")
        done = example("chat.py", tmp_path / "url", verdict=verdict)
    assert (done.returncode, "s3cr3t" in done.stderr) == (code, False)
    ((path, message),) = posts
    assert path == "/s3cr3t" and "fail. Slower on &lt;!channel&gt;." in message["text"]
