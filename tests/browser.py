"""Drives a flame graph page in headless Chromium, as its reader would."""

import contextlib
import os
import shutil
import tempfile

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.action_chains import ActionChains
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync --window-size=1280,860""".split()
ROW_HEIGHT = 18


@contextlib.contextmanager
def chromium():
    with tempfile.TemporaryDirectory(prefix="tally-browser-", ignore_cleanup_errors=True) as data:
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        for flag in FLAGS + [f"--user-data-dir={data}"] + ["--no-sandbox"] * (os.geteuid() == 0):
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
        driver = webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)
        try:
            yield driver
        finally:
            driver.quit()


class Page:
    def __init__(self, driver, path, fragment=""):
        self.driver = driver
        driver.get("about:blank")
        driver.get(path.as_uri() + fragment)
        self.wait(lambda: self.find("#total").text or "damaged" in self.find("#title").text)

    def wait(self, condition):
        WebDriverWait(self.driver, 120, poll_frequency=0.05).until(lambda _: condition())

    def find(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        return self.driver.execute_script(
            "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)", selector
        )

    def actions(self):
        return ActionChains(self.driver, duration=0)

    def press(self, *keys):
        self.actions().send_keys(*keys).perform()

    def move(self, selector, across, down):
        """Actions that put the pointer a fraction ACROSS an element, and DOWN pixels into it."""
        element = self.find(selector)
        x, y = (across - 0.5) * element.rect["width"], down - element.rect["height"] / 2
        return self.actions().move_to_element_with_offset(element, int(x), int(y))

    def point(self, across, depth):
        """Hovers on the graph, and gives the name and the measures that the page then shows."""
        self.move("#boxes", across, (depth + 0.5) * ROW_HEIGHT).perform()
        return self.details()

    def click(self, across, depth):
        self.move("#boxes", across, (depth + 0.5) * ROW_HEIGHT).click().perform()

    def drag_time(self, start, end):
        distance = int((end - start) * self.find("#strip").rect["width"])
        self.move("#strip", start, 20).click_and_hold().move_by_offset(
            distance, 0
        ).release().perform()

    def details(self):
        return self.texts("#name, #measures span")

    def colour(self, across, depth):
        """Red, green and blue near the top edge of a row, clear of its label."""
        return self.driver.execute_script(
            """const canvas = document.getElementById("boxes");
            const pixel = canvas.getContext("2d").getImageData(arguments[0] * canvas.width,
                arguments[1] * devicePixelRatio, 1, 1);
            return [...pixel.data.slice(0, 3)];""",
            across,
            depth * ROW_HEIGHT + 1,
        )

    def fragment(self):
        return self.driver.execute_script("return location.hash")

    def complaints(self):
        return [entry["message"] for entry in self.driver.get_log("browser")]
