"""Measure the main thread's CPU time per keystroke on the web page, in Chromium.

python -m benchmarks.page
"""

import re
import statistics
import tempfile
from pathlib import Path

from tools.browsers import launch_chromium
from tools.http_client import start_server

SENTENCES = "他每天早上都去公圆跑步。" + "今天的天气很好，我们一起出去玩。" * 5
KEYSTROKE_COUNT = 40
#: The number of characters, and the separator between groups of sentences.
CASES = [(2_000, "\n"), (200_000, "\n"), (200_000, "")]
WAIT_FOR_FRAME = "new Promise(resolve => requestAnimationFrame(() => setTimeout(resolve)))"


def measure_keystrokes(page):
    """Return the CPU milliseconds of each keystroke, including its layout and paint."""
    session = page.context.new_cdp_session(page)
    session.send("Performance.enable", {"timeDomain": "threadTicks"})

    def get_cpu_ms():
        metrics = session.send("Performance.getMetrics")["metrics"]
        return 1000 * next(metric["value"] for metric in metrics if metric["name"] == "ThreadTime")

    durations = []
    for _ in range(KEYSTROKE_COUNT):
        start_ms = get_cpu_ms()
        page.keyboard.press("a")
        page.evaluate(WAIT_FOR_FRAME)
        durations.append(get_cpu_ms() - start_ms)
    return durations


def main():
    print("| characters | paragraphs | findings | median ms | maximum ms |\n|---:|---:|---:|---:|---:|")
    with (
        tempfile.TemporaryDirectory() as directory,
        start_server(Path(directory), "--model", "fast") as server,
        launch_chromium() as browser,
    ):
        for character_count, separator in CASES:
            text = ((SENTENCES + separator) * (character_count // len(SENTENCES) + 1))[:character_count]
            page = browser.new_page()
            page.set_default_timeout(600_000)
            page.add_init_script(f"sessionStorage.text = {text!r}")
            page.goto(server.url)
            finding_count = re.sub(r"\D", "", page.locator("#status", has_text="Suggestions").text_content())
            page.focus("#text")
            page.keyboard.press("Control+Home")
            durations = measure_keystrokes(page)
            cells = f"{statistics.median(durations):.1f} | {max(durations):.1f}"
            print(f"| {character_count:,} | {len(text.splitlines()):,} | {finding_count} | {cells} |", flush=True)
            page.close()


if __name__ == "__main__":
    main()
