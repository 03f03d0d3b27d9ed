"""Reads the page that a browser shows."""

from contextlib import contextmanager

from selenium.webdriver.common.by import By


def select(browser, selector):
    return browser.find_elements(By.CSS_SELECTOR, selector)


def text_of(browser, selector):
    return [element.text for element in select(browser, selector)]


def visible(browser, selector):
    """The ids of what a reader can see, asked in one call."""
    script = (
        "return [...document.querySelectorAll(arguments[0])].filter(e => e.checkVisibility()).map(e => e.id)"
    )
    return browser.execute_script(script, selector)


def sideways_scrollers(browser):
    """The page and its boxes, where they are wider than their room once every fold is open."""
    return browser.execute_script(
        """document.querySelectorAll("details").forEach(fold => fold.open = true);
        return [...document.querySelectorAll("html, nav, .scrolls, .card")]
            .filter(box => box.scrollWidth > box.clientWidth).map(box => box.className || box.tagName)"""
    )


@contextmanager
def emulating(browser, command, settings, usual):
    browser.execute_cdp_cmd(f"Emulation.{command}", settings)
    try:
        yield
    finally:
        browser.execute_cdp_cmd(f"Emulation.{command}", usual)


def screen_of(browser, width_px):
    """Chromium's own window cannot be as narrow as a phone."""
    usual = {"width": 0, "height": 0, "deviceScaleFactor": 0, "mobile": False}
    return emulating(browser, "setDeviceMetricsOverride", {**usual, "width": width_px, "height": 844}, usual)


def printing(browser):
    return emulating(browser, "setEmulatedMedia", {"media": "print"}, {"media": ""})


def without_scripts(browser):
    return emulating(browser, "setScriptExecutionDisabled", {"value": True}, {"value": False})
