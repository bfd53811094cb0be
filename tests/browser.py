"""Drives an exported or served page in a headless browser, as its reader would."""

import contextlib
import os
import shutil
import tempfile
from pathlib import Path

from harness import SOURCE, need
from selenium import webdriver
from selenium.webdriver.common.action_chains import ActionChains
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.wait import WebDriverWait

WIDTH, HEIGHT = 1280, 900
CHROMIUM_FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-sync
    --disable-background-networking --disable-component-update""".split()
# geckodriver turns off updates and telemetry. These keep the rest of Firefox off the network.
FIREFOX_PREFERENCES = {
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "dom.push.connection.enabled": False,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "browser.download.folderList": 2,
    "browser.download.alwaysOpenPanel": False,
}
ROW_HEIGHT = 18
PATIENCE = 120  # seconds


@contextlib.contextmanager
def _running(start):
    """START takes a scratch directory, in which the browser puts its downloads."""
    with tempfile.TemporaryDirectory(prefix="tally-browser-", ignore_cleanup_errors=True) as data:
        driver = start(data)
        try:
            driver.downloads = Path(data)
            driver.set_script_timeout(PATIENCE)
            driver.set_window_size(WIDTH, HEIGHT)
            yield driver
        finally:
            driver.quit()


def chromium():
    def start(data):
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        as_root = ["--no-sandbox"] * (os.geteuid() == 0)
        for flag in [*CHROMIUM_FLAGS, f"--user-data-dir={data}/profile", *as_root]:
            options.add_argument(flag)
        options.add_experimental_option("prefs", {"download.default_directory": data})
        options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
        service = webdriver.chrome.service.Service(shutil.which("chromedriver"))
        return webdriver.Chrome(service=service, options=options)

    return _running(start)


def firefox():
    path = os.pathsep.join([str(SOURCE / "build/geckodriver/bin"), os.environ["PATH"]])
    need("firefox-esr")
    need("geckodriver", path)

    def start(data):
        options = webdriver.FirefoxOptions()
        options.binary_location = shutil.which("firefox-esr")
        options.add_argument("--headless")
        for name, value in {**FIREFOX_PREFERENCES, "browser.download.dir": data}.items():
            options.set_preference(name, value)
        environment = dict(os.environ, HOME=data, MOZ_REMOTE_SETTINGS_DEVTOOLS="1")
        service = webdriver.firefox.service.Service(
            shutil.which("geckodriver", path=path), log_path=os.devnull, env=environment
        )
        return webdriver.Firefox(service=service, options=options)

    return _running(start)


class Page:
    def __init__(self, driver, address, fragment=""):
        """ADDRESS is a URL or a path."""
        self.driver = driver
        driver.get("about:blank")
        driver.get((address.as_uri() if isinstance(address, Path) else address) + fragment)
        self.settle()

    def settle(self):
        """Waits until the view and the tracks show what was last asked for."""
        self.driver.execute_async_script(
            """const done = arguments[0];
            const check = () => document.querySelector("[aria-busy='true']") || done();
            new MutationObserver(check).observe(document.body, { subtree: true, attributes: true });
            check();"""
        )
        return self

    def wait(self, condition):
        WebDriverWait(self.driver, PATIENCE, poll_frequency=0.05).until(lambda _: condition())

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
        self.settle()

    def choose(self, selector, text=""):
        """Clicks the first element that has TEXT in it, once there is one."""
        self.wait(lambda: any(text in found for found in self.texts(selector)))
        self.settle()
        index = [text in found for found in self.texts(selector)].index(True)
        self.driver.find_elements(By.CSS_SELECTOR, selector)[index].click()
        self.settle()

    def rows(self, selector):
        """The texts in each row's cells. A cell with a share has two."""
        return self.driver.execute_script(
            """const parts = cell => [...cell.childNodes].map(part => part.textContent);
            return [...document.querySelectorAll(arguments[0])].map(
                row => [...row.cells].flatMap(cell => cell.firstChild ? parts(cell) : ""));""",
            selector,
        )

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

    def drag_time(self, start, end, down=20, shift=False, selector="#strip"):
        """START and END are fractions of the width."""
        distance = int((end - start) * self.find(selector).rect["width"])
        actions = self.move(selector, start, down)
        if shift:
            actions.key_down(Keys.SHIFT)
        actions.click_and_hold().move_by_offset(distance, 0).release().key_up(Keys.SHIFT).perform()
        self.settle()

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
        """Only Chromium tells its driver of these."""
        log = self.driver.get_log("browser") if self.driver.name != "firefox" else []
        return [entry["message"] for entry in log]
