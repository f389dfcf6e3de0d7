"""Launch the system's Chromium or Firefox. Neither can resolve a host name, so a server must be at 127.0.0.1."""

import shutil
from contextlib import contextmanager

_CHROMIUM_FLAGS = [
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--no-proxy-server",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]
_FIREFOX_PREFERENCES = {
    "network.dns.disabled": True,
    "network.trr.mode": 5,  # No DNS over HTTPS.
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "dom.push.connection.enabled": False,
    "browser.download.folderList": 2,  # Use browser.download.dir.
    "browser.download.alwaysOpenPanel": False,
}


def find_firefox():
    return shutil.which("firefox-esr") or shutil.which("firefox")


@contextmanager
def launch_chromium():
    """Yield a Playwright browser."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=_CHROMIUM_FLAGS)


def launch_firefox(download_directory):
    """Return a Selenium driver. Playwright supports only its own build of Firefox."""
    from selenium.webdriver import Firefox, FirefoxOptions, FirefoxService

    options = FirefoxOptions()
    options.binary_location = find_firefox()
    options.add_argument("--headless")
    options.preferences.update(_FIREFOX_PREFERENCES | {"browser.download.dir": str(download_directory)})
    # With both paths set, Selenium downloads nothing. System access is for nsITextInputProcessor, the IME's test API.
    return Firefox(options, FirefoxService(shutil.which("geckodriver"), service_args=["--allow-system-access"]))
