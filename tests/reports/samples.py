"""Synthetic findings documents. No number here was measured."""

import json
import os
import random
import subprocess
import sys
from pathlib import Path

REPORTER = [sys.executable, "-B", "-m", "tickproof_report"]
ENVIRONMENT = {**os.environ, "PYTHONPATH": str(Path(__file__).parents[2] / "reports")}
HOSTILE = "_<script>alert(1)</script><img src=x> \"q\" 'q' &amp; $\\frac{a$ {{ 7*7 }} \\n"
LONG = "a label that goes on for much longer than anyone would want to read " * 2


def axis(label="Duration", unit="ns", log=False):
    return {"label": label, "unit": unit, "log": log}


def marks(*pairs):
    return [{"value": value, "label": label} for value, label in pairs]


def figure(name, kind, **body):
    title, caption = f"The conclusion of {name}", "How to read it: further left is shorter, and better."
    return {"name": name, "title": title, "caption": caption, "lead": False, "kind": kind, **body}


def finding(id, verdict="trusted", **fields):
    plain = {"fault": None, "value": 4224, "unit": "ns", "interval": [4180, 4290], "remedy": "", "key": False}
    return {"id": id, "verdict": verdict, "summary": f"A sentence about {id}.", **plain, **fields}


def document(findings, **fields):
    return {
        "format": 1,
        "result": "pass",
        "title": "Example GPU 80GB",
        "headline": "Event timings are good to 1% above 420 µs, and host timings above 2.1 ms.",
        "notices": [],
        "complete": True,
        "sections": [],
        "facts": [],
        "findings": findings,
        "changes": [],
        **fields,
    }


def series(name, x, y, spread=0.0, joined=True):
    low, high = ([v * (1 + sign * spread) for v in y] if spread else [] for sign in (-1, 1))
    return {"name": name, "x": x, "y": y, "low": low, "high": high, "joined": joined}


def spans(edges, labels, tones):
    return [
        {"from": a, "to": b, "label": s, "tone": t} for a, b, s, t in zip(edges, edges[1:], labels, tones)
    ]


def trust_map():
    labels = ["not measured", "over 10%", "within 10%", "within 5%", "within 1%"]
    tones = ["unknown", "bad", "poor", "fair", "good"]
    biases = {
        "kernel": 4.2,
        "kernel, bias subtracted": 0.1,
        "read": 6,
        "write": 5,
        "copy": 3,
        "fill": 2,
        "map": 9,
    }
    lanes = []
    for group, factor in (("Event timer", 1), ("Host timer", 5)):
        for label, bias_us in biases.items():
            bias = 1000 * bias_us * factor
            edges = [100, 100 if "kernel" in label else 900, 10 * bias, 20 * bias, 100 * bias, 1e8]
            note = f"1% from {bias / 10:g} µs" if bias < 1e4 else f"1% from {bias / 1e4:g} ms"
            lanes.append({"label": label, "group": group, "note": note, "spans": spans(edges, labels, tones)})
    return figure("trust-map", "timeline", x=axis("True duration", log=True), lanes=lanes, lead=True)


def costs():
    parts = ["platform", "context", "build", "allocation", "first launch", "wake", "copy", "run"]
    lanes = [
        {
            "label": label,
            "group": "",
            "note": f"{610 * share:g} ms",
            "spans": spans(
                [e * share * 1e6 for e in (0, 90, 200, 420, 470, 530, 550, 580, 610)], parts, ["plain"] * 8
            ),
        }
        for label, share in (("cold cache", 1), ("warm cache", 0.5))
    ]
    return figure("costs", "timeline", x=axis("Time from start"), lanes=lanes)


def sweep():
    x = [100 * 2.0**n for n in range(20)]
    biases = {"event timer": 4200, "host timer": 21000, "bias subtracted": 90}
    panels = [
        {
            "y": axis("Error", "%", True),
            "series": [series(name, x, [100 * bias / v for v in x], 0.3) for name, bias in biases.items()],
            "marks": marks((1, "1%"), (5, "5%"), (10, "10%")),
        },
        {
            "y": axis("Reading minus truth"),
            "series": [series(name, x, [bias + v / 9000 for v in x], 0.1) for name, bias in biases.items()],
            "marks": [],
        },
    ]
    lines = marks((4.2e5, "event floor"), (5e5, "host floor"), (5e7, "the longest kernel"))
    return figure("sweep", "series", x=axis(log=True), panels=panels, marks=lines)


def launches(count=2, points=3000):
    noise, x = random.Random(1), list(range(points))
    lines = [
        series(
            f"queue {n}",
            x,
            [noise.gauss(5e3 * (n + 1), 200) * (1 if i % 64 else 9) for i in x],
            joined=n != 1,
        )
        for n in range(count)
    ]
    panels = [{"y": axis(log=True), "series": lines, "marks": []}]
    return figure("launches", "series", x=axis("Launch", ""), panels=panels, marks=[])


def spread():
    noise = random.Random(2)
    groups = [
        {
            "name": f"process {n}",
            "values": [noise.gauss(noise.choice((9e3, 9e3, 12e3)), 200 * n) for _ in range(400)],
        }
        for n in range(1, 5)
    ]
    return figure("spread", "distribution", x=axis(), groups=groups, marks=marks((9e3, "median")))


def estimates(count=6):
    rows = [
        {"label": f"command {n}", "group": group, "value": v * n, "interval": [v * n * 0.8, v * n * 1.3]}
        for group, v in (("event timer", 4e3), ("host timer", 2e4))
        for n in range(1, count + 1)
    ]
    return figure(
        "estimates", "intervals", x=axis("Bias", log=True), rows=rows, marks=marks((1e3, "claimed tick"))
    )


def forest(tolerance=0.03):
    rows = []
    for group, ratio in {"worse": 1.31, "inconclusive": 1.02, "better": 0.9, "same": 1.0}.items():
        label = f"overheads/{group}"
        rows.append(
            {"label": label, "group": group, "value": ratio, "interval": [ratio - 0.02, ratio + 0.02]}
        )
        rows.append({"label": label, "group": "tolerance", "interval": [1 - tolerance, 1 + tolerance]})
    return figure("forest", "intervals", x=axis("Ratio", "×", True), rows=rows, marks=marks((1, "no change")))


def pairs(size=8):
    names = [str(n) for n in range(size)]
    cells = [
        [None if a == b else 1 + (a // 2 == b // 2) + a * b % 7 / 50 for a in range(size)]
        for b in range(size)
    ]
    axes = {"x": axis("Busy CPU", ""), "y": axis("Timed CPU", ""), "value": axis("Slowdown", "times")}
    return figure(f"pairs-{size}", "heatmap", columns=names, rows=names, cells=cells, **axes)


def of_values(values, log=False, unit="ns", text="name"):
    """One figure of each drawn kind, with `values` wherever a number goes and `text` wherever text does."""
    x, names = axis(text, unit, log), [f"{text}{n}" for n in range(len(values))]
    lines = marks(*zip(values, names))
    curves = [{**series(name, values, values), "low": values, "high": values} for name in names]
    rows = [{"label": n, "group": n, "value": v, "interval": [values[0], v]} for n, v in zip(names, values)]
    lane = {"label": text, "group": text, "note": text, "spans": spans(values, names, ["plain", "good"] * 9)}
    figures = [
        figure("series", "series", x=x, panels=[{"y": x, "series": curves, "marks": lines}], marks=lines),
        figure("distribution", "distribution", x=x, groups=[{"name": text, "values": values}], marks=lines),
        figure("intervals", "intervals", x=x, rows=rows, marks=lines),
        figure("heatmap", "heatmap", x=x, y=x, value=x, columns=names, rows=[text], cells=[values]),
        figure("timeline", "timeline", x=x, lanes=[lane]),
    ]
    return [{**item, "title": text, "caption": text} for item in figures]


def typical_figures():
    return [trust_map(), costs(), sweep(), launches(), spread(), estimates(), pairs()]


def full_document():
    table = figure(
        "modes", "table", columns=["Mode", *["Total time"] * 7], rows=[["batched_" * 20, *["4 ms"] * 7]]
    )
    findings = [
        finding("calm/tick", key=True, figures=[pairs(), table]),
        finding("long/fine", figures=[sweep(), estimates()], processes=12, agrees=True),
        finding(
            "long/bias",
            "limited",
            key=True,
            summary="Event timings read 4.2 µs too long.",
            remedy="Subtract it, or time kernels above 420 µs.",
            figures=[trust_map()],
        ),
        *(
            finding(f"long/event/copy/floor_{n}_corrected", "trusted" if n % 9 else "limited")
            for n in range(90)
        ),
        finding("long/noisy", "limited", decided=False),
        finding("broken/gap", "not_measured", value=None, interval=None, remedy="Allow the counters."),
        finding("broken/spread", "untrusted", figures=[spread(), launches()]),
        finding(
            "broken/order", "untrusted", fault="wrong_answer", remedy="Report it to the driver's makers."
        ),
        finding("unlisted/cost", subject="device 1", figures=[costs()]),
    ]
    return document(
        findings,
        result="fail",
        notices=["This is a CPU device, not a GPU."],
        short_headline="Found 1 faulty operation of 22.",
        about=[["Driver", "580.1"], ["Host", "node1"]],
        answers=[
            {"section": "calm", "summary": "All is calm."},
            {
                "section": "long",
                "summary": "Readings are long.",
                "question": "Which timer?",
                "reply": "Use event time.",
                "columns": ["Timer", "From"],
                "rows": [["Events", "420 µs"]],
            },
        ],
        sections=[
            {"name": name, "question": f"Is {name} well?"} for name in ("calm", "long", "broken", "idle")
        ],
        facts=[{"title": "Machine", "rows": [["CPU", "Example 9000"], ["Driver", "/opt/" + "libcl" * 60]]}],
    )


def run_reporter(path, **environment):
    return subprocess.run(
        [*REPORTER, path],
        env={**ENVIRONMENT, **environment},
        capture_output=True,
        text=True,
        timeout=120,
    )


def write_report(folder, content, **environment):
    """Runs the reporter on a document, expects silence and success, and returns the page's path."""
    (folder / "findings.json").write_text(json.dumps(content))
    done = run_reporter(folder / "findings.json", **environment)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    return folder / "report.html"
