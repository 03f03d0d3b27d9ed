"""Drawing where the system allows no pool of processes."""

import json
import subprocess

from reports import samples

WITHOUT_SEMAPHORES = """
import _multiprocessing, multiprocessing.synchronize, runpy
def refuse(*arguments):
    raise PermissionError(13, "Permission denied")
_multiprocessing.SemLock = refuse
runpy.run_module("tickproof_report", run_name="__main__")
"""


def test_figures_are_drawn_where_dev_shm_is_not_writable(tmp_path):
    findings = tmp_path / "findings.json"
    figures = [samples.trust_map()] * 2
    findings.write_text(json.dumps(samples.document([samples.finding("a/b", figures=figures)])))
    command = [samples.REPORTER[0], "-c", WITHOUT_SEMAPHORES, findings]
    subprocess.run(command, env=samples.ENVIRONMENT, check=True)
    assert (tmp_path / "report.html").exists() and len(list(tmp_path.glob("figures/*.png"))) == 2
