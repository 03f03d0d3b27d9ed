"""The existing build, installed to a prefix and packed as a Debian package."""

import json
import os
import re
import stat
import subprocess
import tempfile
from pathlib import Path

import pytest
from support.benchmark import benchmark_rows
from support.build import BUILD, POCL_ICD, not_sanitized
from support.program import INCONCLUSIVE, PATIENCE_S, tickproof

SOURCE = Path(__file__).resolve().parents[2]
NOBODY = 65534
builds_the_example = not_sanitized(
    "the installed library needs their runtime, which the example does not link"
)


def output(*command, **settings):
    done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE_S, **settings)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def install(prefix, **variables):
    output("cmake", "--install", BUILD, "--prefix", prefix, env=os.environ | variables)


@pytest.fixture(scope="module")
def scratch():
    """Unlike pytest's own folders, open to another user."""
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        yield Path(folder)


@pytest.fixture(scope="module")
def moved(scratch):
    install(scratch / "first")
    return (scratch / "first").rename(scratch / "moved on")


@pytest.fixture(scope="module")
def package(scratch):
    output("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", scratch / "cpack", cwd=scratch)
    (deb,) = (scratch / "cpack").glob("tickproof_*.deb")
    output("dpkg-deb", "--raw-extract", deb, scratch / "package")
    return scratch / "package"


@pytest.fixture(scope="module")
def example(moved, scratch):
    source = moved / "share/doc/tickproof/examples/google-benchmark"
    output("cmake", "-S", source, "-B", scratch / "example", f"-DCMAKE_PREFIX_PATH={moved}")
    output("cmake", "--build", scratch / "example")
    return scratch / "example/saxpy_benchmark"


@not_sanitized("programs hold the paths of their sources")
def test_nothing_installed_points_to_the_source_or_the_build(moved):
    for path in moved.rglob("*"):
        assert not path.is_symlink(), path
        if path.is_file():
            assert not any(f"{folder}/".encode() in path.read_bytes() for folder in (SOURCE, BUILD)), path


def test_a_moved_prefix_draws_a_night_for_a_user_without_a_home(moved, scratch):
    store = scratch / "store"
    store.mkdir()
    store.chmod(0o777)
    done = subprocess.run(
        [moved / "bin/tickproof", "nightly", "--store", store, "--profile", "quick", "--suite", "clocks"],
        env={"PATH": "/usr/bin", "HOME": "/nonexistent", "OCL_ICD_VENDORS": str(POCL_ICD)},
        cwd="/",
        capture_output=True,
        text=True,
        timeout=PATIENCE_S,
        **(dict(user=NOBODY, group=NOBODY, extra_groups=[]) if os.geteuid() == 0 else {}),
    )
    assert done.returncode == INCONCLUSIVE, done.stdout + done.stderr
    (run,) = (path.parent for path in store.rglob("trials.jsonl"))
    assert (run / "report.html").exists() and list(run.glob("figures/*.png")), done.stderr
    assert (store / "index.html").exists(), done.stderr


def test_a_moved_prefix_finds_its_layer(moved, tmp_path):
    arguments = ["selftest", "--icd", POCL_ICD, "--only", "crash", "--no-report", "--out", tmp_path]
    output(moved / "bin/tickproof", *arguments)
    assert json.loads((tmp_path / "findings.json").read_text())["result"] == "pass"


@builds_the_example
def test_the_example_builds_against_a_moved_prefix_and_times_its_kernel(example, moved):
    assert f"{moved}/" in output("ldd", example)
    rows = benchmark_rows(example, "saxpy", "--benchmark_min_time=0.01")
    assert len(rows) == 2
    for row in rows.values():
        assert 0 < row["raw_ns"] == pytest.approx(1000 * row["real_time"]), row
        assert row["corrected_ns"] == pytest.approx(row["raw_ns"] - row["bias_ns"])


@builds_the_example
@pytest.mark.parametrize(
    "settings, words",
    [
        (dict(fault="order"), "stamps out of order"),
        (
            dict(OCL_ICD_VENDORS=POCL_ICD.with_name("rusticl.icd"), RUSTICL_ENABLE="llvmpipe"),
            "constant stamps",
        ),
    ],
)
def test_the_example_reports_a_broken_timer(example, settings, words):
    rows = benchmark_rows(example, "saxpy", **settings)
    assert len(rows) == 2
    assert all(words in row["error_message"] and "raw_ns" not in row for row in rows.values()), rows


def test_the_benchmark_library_exports_one_function_and_needs_no_google_benchmark(moved):
    (library,) = moved.rglob("libtickproof_benchmark.so*")
    (symbol,) = output("nm", "--dynamic", "--defined-only", "--demangle", library).splitlines()
    assert "tickproof::detail::run_launches" in symbol
    assert "libbenchmark" not in output("ldd", library)


def test_a_staged_install_names_the_final_paths_and_keeps_an_edited_configuration(tmp_path):
    configuration = tmp_path / "opt/lab/etc/tickproof/tickproof.toml"
    configuration.parent.mkdir(parents=True)
    configuration.write_text("# edited\n")
    install("/opt/lab", DESTDIR=str(tmp_path))
    assert configuration.read_text() == "# edited\n"
    service = (tmp_path / "opt/lab/lib/systemd/system/tickproof.service").read_text()
    assert '="/opt/lab/bin/tickproof" nightly --config "/opt/lab/etc/tickproof/tickproof.toml"' in service


def test_the_man_page_has_every_command_and_option(moved):
    page = moved / "share/man/man1/tickproof.1"
    text = output("man", "--warnings", "-l", page, env=os.environ | {"MANWIDTH": "300", "LC_ALL": "C"})
    assert "troff:" not in text
    sections = dict(re.findall(r"^   (\S.*)\n((?: {7}.*\n|\n)*)", text, re.MULTILINE))
    commands = {
        command["name"]: command for command in json.loads(tickproof("list", "--json").stdout)["commands"]
    }
    assert "nightly" in commands and set(sections) == set(commands)
    for name, command in commands.items():
        for option in command["options"]:
            assert f"\n       {option['synopsis']}" in sections[name], (name, option)
        assert all(example["line"] in sections[name] for example in command["examples"]), name


def test_completion_is_installed_where_each_shell_looks(moved, package):
    for shell, path in (
        ("bash", moved / "share/bash-completion/completions/tickproof"),
        ("zsh", moved / "share/zsh/site-functions/_tickproof"),
        ("bash", package / "usr/share/bash-completion/completions/tickproof"),
        ("zsh", package / "usr/share/zsh/vendor-completions/_tickproof"),
    ):
        assert path.read_text() == tickproof("completion", shell).stdout, path


def test_the_packages_on_failure_scripts_can_be_run(package):
    scripts = list(package.glob("usr/share/doc/tickproof/examples/on-failure/*.py"))
    assert len(scripts) == 3 and all(script.stat().st_mode & stat.S_IXOTH for script in scripts)


def test_systemd_accepts_the_units(tmp_path):
    install(tmp_path)
    units = sorted((tmp_path / "lib/systemd/system").iterdir())
    assert [unit.name for unit in units] == ["tickproof.service", "tickproof.timer"]
    assert "tickproof" not in output("systemd-analyze", "verify", "--man=no", *units)


def test_the_package_holds_every_part_and_enables_nothing(package):
    (data,) = package.glob("usr/lib/**/tickproof/reports")
    assert {path.name for path in data.parent.glob("*.so")} == {
        path.name for path in (*BUILD.glob("*_layer.so"), *BUILD.glob("*_injection.so"))
    }
    assert (data / "tickproof_report/templates/report.html").exists()
    for name in (
        "bin/tickproof",
        "share/doc/tickproof/docs/reference/commands.md",
        "share/man/man1/tickproof.1",
    ):
        assert (package / "usr" / name).exists(), name
    for name in (
        "libtickproof_benchmark.so.1",
        "tickproof-config.cmake",
        "tickproof/benchmark.hpp",
        "dist-packages/tickproof/libtickproof.so",
    ):
        assert list(package.rglob(name)), name
    configuration = "etc/tickproof/tickproof.toml"
    assert (package / configuration).read_text() == (SOURCE / "examples/tickproof.toml").read_text()
    assert (package / "DEBIAN/conffiles").read_text() == f"/{configuration}\n"
    service = (package / "usr/lib/systemd/system/tickproof.service").read_text()
    assert f'ExecStart="/usr/bin/tickproof" nightly --config "/{configuration}"' in service
    assert not list(package.rglob("*.wants")) and not list(package.rglob("__pycache__"))
    assert all(
        path.stat().st_mode & (stat.S_IROTH | stat.S_IWOTH) == stat.S_IROTH for path in package.rglob("*")
    )


def test_the_package_depends_on_what_it_loads(package):
    depends = re.search("^Depends: (.*)", (package / "DEBIAN/control").read_text(), re.MULTILINE)[1]
    for name in ("python3-matplotlib", "python3-jinja2", "libopencl1", "libhwloc", "libpfm4"):
        assert name in depends
    assert "-dev" not in depends
