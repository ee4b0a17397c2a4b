import pytest

from tests.report.chromium import chromium


@pytest.fixture(scope="module")
def browser():
    """Playwright holds an event loop while it is open, so it must not outlive these tests."""
    with chromium() as browser:
        yield browser


@pytest.fixture
def show(browser, tmp_path):
    """Open a plan's report. The test fails on any console message, error or request."""
    context = browser.new_context(
        viewport={"width": 1360, "height": 800},
        timezone_id="Pacific/Auckland",
        permissions=["clipboard-read", "clipboard-write"],
    )
    context.set_default_timeout(15_000)
    page = context.new_page()
    report = tmp_path / "report.html"
    noise = []
    page.on("console", lambda message: noise.append(message.text))
    page.on("pageerror", lambda error: noise.append(error.stack))
    page.on("request", lambda request: noise.append(request.url))

    def show(plan_or_html):
        html = plan_or_html if isinstance(plan_or_html, str) else plan_or_html.to_html()
        report.write_text(html, encoding="utf-8")
        page.goto(report.as_uri())
        return page

    yield show
    context.close()
    assert set(noise) == {report.as_uri()}
