"""The page's main flows, in a headless browser."""

import shutil

from playwright.sync_api import expect, sync_playwright

from tests.render.sheets import needs

PATIENCE_MILLISECONDS = 120_000
# Far beyond any machine, so it is still being worked on when it is stopped.
SLOW = "X ~ Die(6)\nsum(binomial(200000, 100000 - i) mod 7 for i in 1..90000)\nE(X)"


@needs("chromium")
def test_main_flows(address, tmp_path):
    expect.set_options(timeout=PATIENCE_MILLISECONDS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])
        page, errors = browser.new_page(locale="en"), []
        page.set_default_timeout(PATIENCE_MILLISECONDS)
        page.on("pageerror", lambda error: errors.append(error))
        page.on("dialog", lambda dialog: dialog.accept())
        page.goto(address)
        for flow in (edit, stop, practise, use_files, change_language):
            flow(page, tmp_path)
        page.set_viewport_size({"width": 360, "height": 700})
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        assert errors == []


def answers(page):
    return page.locator("#solution > :not(.stale) .answer")


def edit(page, folder):
    expect(answers(page)).to_contain_text("0.7")
    page.fill("#worksheet", "> <b>bold</b>\nTotal ~ Die(6)\nE(Totl)")
    expect(page.locator("#lines .invalid")).to_have_text("E(Totl)")
    expect(page.locator("#faults")).to_contain_text("Total")
    expect(page.locator("#solution .prose")).to_have_text("<b>bold</b>")


def stop(page, folder):
    page.fill("#worksheet", SLOW)
    expect(page.locator("#status")).to_contain_text("line 2")
    page.click("#stop")
    expect(page.locator("#faults")).to_contain_text("You stopped this line")
    expect(answers(page)).to_contain_text("3.5")


def practise(page, folder):
    page.fill("#worksheet", "X ~ Die(6)\nP(X > 2)")
    expect(answers(page)).to_contain_text("0.666667")
    page.check("#practice")
    for attempt, mark in (("0.666", "Not right"), ("q", "Cannot tell"), ("4/6", "✓ Right")):
        page.fill(".attempt input", attempt)
        page.keyboard.press("Enter")
        expect(page.locator(".attempt output")).to_contain_text(mark)
    page.reload()
    expect(page.locator(".attempt input")).to_have_value("4/6")
    for _ in range(page.locator(".step").count() + 1):
        expect(answers(page)).to_be_hidden()
        page.click(".reveal")
    expect(answers(page)).to_be_visible()
    page.uncheck("#practice")


def use_files(page, folder):
    text = 'X ~ Poisson(m)\nobserve X = column("counts.csv", "calls")\nMLE(m)'
    (folder / "counts.csv").write_text("calls\n16\n18\n")
    (folder / "calls.prob").write_text(text)
    page.set_input_files("#files", [folder / "counts.csv", folder / "calls.prob"])
    expect(answers(page)).to_contain_text("17")
    with page.expect_download() as saved:
        page.click("#save")
    assert (saved.value.suggested_filename, saved.value.path().read_text()) == ("calls.prob", text)
    page.click("#show-downloads")
    with page.expect_download() as downloaded:
        page.click("#downloads [value=md]")
    assert "= 17" in downloaded.value.path().read_text("utf-8")


def change_language(page, folder):
    page.select_option("#lang", "zh")
    page.select_option("#gallery", label="掷四颗骰子")
    expect(answers(page)).to_contain_text("答：")
    expect(answers(page)).to_contain_text("671")
    page.select_option("#steps", "none")
    expect(page.locator(".step")).to_have_count(0)
