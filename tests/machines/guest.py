"""A machine under QEMU that runs shell commands. Its root is a folder of the host's, read-only."""

import os
import re
import select
import shutil
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from support.program import Run

MACHINES = os.environ.get("TICKPROOF_MACHINES")
ON_THE_STAND_IN = "--api cuda"
# Only a hang should reach it.
PATIENCE_S = 1800

# It runs each command whose number the host types.
INIT = """#!/busybox sh
export PATH=/bin
/busybox mkdir -p /bin /root
/busybox --install -s /bin
for module in $(cat /modules); do insmod "/$module"; done
options=trans=virtio,version=9p2000.L,msize=512000
mount -t 9p -o "$options,ro,cache=loose" root /root
for kind in proc:proc sysfs:sys devtmpfs:dev tmpfs:tmp cgroup2:sys/fs/cgroup tmpfs:mnt; do
    mount -t "${kind%:*}" none "/root/${kind#*:}"
done
mkdir /root/mnt/build /root/mnt/share
mount -t 9p -o "$options,ro,cache=loose" build /root/mnt/build
mount -t 9p -o "$options" share /root/mnt/share
echo "guest: 0"
while read -r number; do
    PATH=/mnt/build:/usr/bin:/bin:/usr/sbin:/sbin LD_LIBRARY_PATH=/mnt/build/stand_in \\
        chroot /root /bin/sh -c "cd /mnt/share && sh $number.sh >$number.out 2>$number.err </dev/null"
    echo "guest: $?"
done
"""


@dataclass
class Machine:
    """Commands run in `folder`, which the host can read. The stand-in for CUDA gives tickproof a device."""

    folder: Path

    def shell(self, command):
        raise NotImplementedError

    def output(self, command):
        done = self.shell(command)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def tickproof(self, command, arguments, before=""):
        """It writes in /tmp, where any user may."""
        name = f"run-{os.getpid()}-{time.monotonic_ns()}"
        done = self.shell(
            f"{before} tickproof {command} --no-report --out /tmp/{name} {arguments}\n"
            f"status=$?; cp -r /tmp/{name} . && rm -r /tmp/{name}; exit $status"
        )
        assert (self.folder / name / "findings.json").exists(), done.stdout + done.stderr
        return Run(self.folder / name, done)

    def perf_count(self, event, command):
        """A hybrid CPU has a row for each kind of core."""
        rows = self.output(f"perf stat -x, --no-scale -e {event} -- {command} 2>&1").splitlines()
        return sum(int(row.split(",")[0]) for row in rows if row[:1].isdigit())


class Guest(Machine):
    def __init__(self, folder, arch, root, build, qemu, console):
        super().__init__(folder)
        self.commands = 0
        files = Path(MACHINES) / arch
        (folder / "init").write_text(INIT)
        (folder / "init").chmod(0o755)
        # The kernel unpacks archives that follow each other.
        shutil.copy(files / "initrd", folder)
        with open(folder / "initrd", "ab") as initrd:
            subprocess.run(
                ["cpio", "--quiet", "-oHnewc"], input=b"init", stdout=initrd, cwd=folder, check=True
            )
        shares = [("root", root, ",readonly=on"), ("build", build, ",readonly=on"), ("share", folder, "")]
        command = [*qemu.split(), "-nodefaults", "-nic", "none", "-display", "none", "-serial", "stdio"]
        command += ["-no-reboot", "-kernel", files / "vmlinuz", "-initrd", folder / "initrd"]
        command += ["-append", f"console={console} quiet panic=-1"]
        for tag, path, access in shares:
            command += [
                "-virtfs",
                f"local,mount_tag={tag},path={path},security_model=none,multidevs=remap{access}",
            ]
        self.qemu = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)

    def __enter__(self):
        try:
            self._next_status()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *exception):
        self.qemu.kill()
        self.qemu.communicate()

    def _next_status(self):
        console = b""
        while not (found := re.search(rb"guest: (\d+)\r", console)):
            ready = select.select([self.qemu.stdout], [], [], PATIENCE_S)[0]
            more = self.qemu.stdout.read(4096) if ready else b""
            assert more, f"the guest hung or stopped:\n{console.decode(errors='replace')}"
            console += more
        return int(found[1])

    def shell(self, command):
        self.commands += 1
        script = self.folder / f"{self.commands}.sh"
        script.write_text(command)
        self.qemu.stdin.write(b"%d\n" % self.commands)
        status = self._next_status()
        printed = [script.with_suffix(suffix).read_text() for suffix in (".out", ".err")]
        return subprocess.CompletedProcess(command, status, *printed)
