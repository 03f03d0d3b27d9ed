"""The smt suite on two sockets of two cores with two threads each, against the guest's own topology."""

import pytest
from machines.guest import ON_THE_STAND_IN

CPUS = "/sys/devices/system/cpu"
# The stand-in card's address leads to no device of the guest, so it gets a folder.
CARD_ON_NODE_1 = """unshare --mount sh -c 'mount -t tmpfs none /sys/bus/pci/devices &&
    cd /sys/bus/pci/devices && mkdir 0000:3b:00.0 && echo 1 >0000:3b:00.0/numa_node && exec "$@"' sh"""
IN_A_CPUSET = """cd /sys/fs/cgroup && echo +cpuset >cgroup.subtree_control && mkdir -p lab &&
    echo {cpus} >lab/cpuset.cpus && echo {nodes} >lab/cpuset.mems &&
    echo $$ >lab/cgroup.procs && cd /mnt/share &&"""
NEIGHBOURS = {
    f"{place}_{work}" for place in ("sibling", "other_core", "other_socket") for work in ("compute", "memory")
}


def places(guest):
    """The socket and core of each CPU that is online. Here a socket is a node."""
    script = f"""for cpu in {CPUS}/cpu[0-9]*/topology; do
        echo ${{cpu%/*}} $(cat $cpu/physical_package_id $cpu/core_id); done"""
    rows = [line.split() for line in guest.output(script).splitlines()]
    return {int(name.rpartition("cpu")[2]): (int(socket), int(core)) for name, socket, core in rows}


def relation(home, other, where):
    if home == other:
        return "same_cpu"
    return (
        "sibling"
        if where[home] == where[other]
        else "other_core"
        if where[home][0] == where[other][0]
        else "other_socket"
    )


def run_smt(guest, before=""):
    """Checks where each job was placed. A trial is `ok` only if its threads and pages were seen there."""
    where = places(guest)
    run = guest.tickproof("run", f"{ON_THE_STAND_IN} --suite smt --deadline 600", before)
    jobs = run.manifest["jobs"]
    assert [(jobs[trial["job"]]["name"], trial) for trial in run.trials if trial["status"] != "ok"] == []
    assert {trial["job"] for trial in run.trials} == set(range(len(jobs)))
    placed = {
        job["name"].removeprefix("neighbours/").removeprefix("siblings/"): job.get("placement")
        for job in jobs
    }
    for name, placement in placed.items():
        if name.endswith(("_compute", "_memory")):
            (neighbour,) = placement["neighbours"]
            assert relation(placement["cpu"], neighbour["cpu"], where) == name.rpartition("_")[0]
            assert run.findings[f"smt/{name}/host"]["value"] > 0
    used = {
        cpu["cpu"]
        for job in placed.values()
        if job
        for cpu in [job, *job.get("neighbours", [])]
        if "cpu" in cpu
    }
    return run, placed, used


def test_every_condition_runs_where_it_says(two_sockets):
    run, placed, _ = run_smt(two_sockets, CARD_ON_NODE_1)
    assert NEIGHBOURS <= placed.keys() and placed["control"]["cpu"] in (4, 5, 6, 7)
    for near, far in (("numa/local", "numa/remote"), ("write/near", "write/far"), ("read/near", "read/far")):
        assert (placed[near]["memory_node"], placed[far]["memory_node"]) == (1, 0)
    for name in ("remote_memory", "far_write", "far_read", "scaling/compute", "second_thread/memory"):
        assert run.findings[f"smt/{name}"]["value"] is not None, name
    assert run.findings["smt/advice"]["command"] == "numactl --membind=1 taskset -c 4,6 ./your-program"


def test_a_cpu_that_is_offline_is_not_used(two_sockets):
    two_sockets.output(f"echo 0 >{CPUS}/cpu3/online")
    try:
        _, placed, used = run_smt(two_sockets)
    finally:
        two_sockets.output(f"echo 1 >{CPUS}/cpu3/online")
    assert NEIGHBOURS | {"numa/remote"} <= placed.keys() and 3 not in used


@pytest.mark.parametrize(
    "cpus, nodes, lacking",
    [("2,4,5,6", "0-1", set()), ("2,4,6", "1", {"sibling_compute", "sibling_memory", "numa/remote"})],
)
def test_it_keeps_to_a_cpuset(two_sockets, cpus, nodes, lacking):
    run, placed, used = run_smt(two_sockets, IN_A_CPUSET.format(cpus=cpus, nodes=nodes))
    assert (NEIGHBOURS | {"numa/remote"}) - placed.keys() == lacking
    assert used <= set(map(int, cpus.split(",")))
    assert placed["control"]["cpu"] >= 4
    assert (run.findings["smt/remote_memory"]["value"] is None) == bool(lacking)
