"""Reads the page that a browser shows."""

from selenium.webdriver.common.by import By


def select(browser, selector):
    return browser.find_elements(By.CSS_SELECTOR, selector)


def text_of(browser, selector):
    return [element.text for element in select(browser, selector)]
