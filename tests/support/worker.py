"""Gives one job straight to a worker, where a whole suite would take too long."""

import json
import os
import socket
import struct
import subprocess

from support.build import environment
from support.program import PATIENCE_S, PROGRAM

# Gives the worker its socket and its heartbeat under the numbers that it expects.
START = 'exec "${@:3}" "$0" --worker 3<&"$1" 4<&"$2"'
SIZES = struct.Struct("NN")  # a message starts with the length of its JSON and the number of its samples


def job(workload, *sizes, **settings):
    timing = {
        "mode": "serial",
        "depth": 1,
        "shuffled": False,
        "warmup_blocks": 0,
        "blocks": 1,
        "min_blocks": 1,
    }
    timing["arms"] = [{"size": size, "profiling": True} for size in sizes]
    return {
        "suite": "",
        "name": "",
        "round": 1,
        "processes": 1,
        "workload": workload,
        "timing": timing,
    } | settings


def ask(link, order=None, device=None):
    """The answer without its samples, which follow as raw bytes and are left unread."""
    text = json.dumps({"job": order, "device": device, "seed": 1, "requested_library": ""}).encode()
    link.write(SIZES.pack(len(text), 0) + text)
    link.flush()
    length, _ = SIZES.unpack(link.read(SIZES.size))
    return json.loads(link.read(length))


def work(order, folder, launcher=(), fault=None):
    """The device, the trial, and what the worker printed."""
    ours, theirs = socket.socketpair()
    with theirs, open(folder / "heartbeat", "w+b") as heartbeat, open(folder / "log", "w") as log:
        os.ftruncate(heartbeat.fileno(), 8)
        shared = [theirs.fileno(), heartbeat.fileno()]
        command = ["bash", "-c", START, PROGRAM, *map(str, shared), *launcher]
        worker = subprocess.Popen(command, pass_fds=shared, env=environment(fault), stdout=log, stderr=log)
    try:
        ours.settimeout(PATIENCE_S)
        with ours, ours.makefile("rwb") as link:
            device = ask(link)["devices"][0]
            trial = ask(link, order, device)
    finally:
        worker.kill()
        worker.wait()
    return device, trial, (folder / "log").read_text()
