"""Fixtures that any test may use."""

import os
import shutil

import pytest

# The last four keep Chromium off the network.
CHROMIUM_FLAGS = (
    "--headless",
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--no-first-run",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
)
WINDOW_PX = (1280, 900)


def _program(name):
    return shutil.which(name) or pytest.fail(f"{name} is not on PATH; install chromium and chromium-driver")


@pytest.fixture(scope="session")
def chromium(tmp_path_factory):
    from selenium import webdriver
    from selenium.webdriver.chrome.service import Service

    options = webdriver.ChromeOptions()
    options.binary_location = _program("chromium")
    for flag in (*CHROMIUM_FLAGS, f"--user-data-dir={tmp_path_factory.mktemp('chromium')}"):
        options.add_argument(flag)
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")  # Chromium does not start as root with its sandbox
    with webdriver.Chrome(service=Service(_program("chromedriver")), options=options) as driver:
        yield driver


@pytest.fixture
def browser(chromium):
    """A Selenium driver of headless Chromium in a desktop's window: `browser.get(path.as_uri())`."""
    chromium.set_window_size(*WINDOW_PX)
    return chromium
