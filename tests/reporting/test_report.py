import nbformat
import pytest

import tide_lab as tl
from tests.widget_host import colour

pytestmark = pytest.mark.slow

HOSTILE = (
    "<script>window.ran = 1</script> <img src=x onerror='window.ran = 1'> ![x](http://127.0.0.1:9/x.png)"
)
AGENT = f"""
    @tl.tool
    def look(): return [{{"<b>left</b>": 84, "note": {HOSTILE!r}}}]
    def agent(messages):
        look()
        if messages[0]["content"] in tl.settings()["fails"]:
            return "You have $999."
        return {HOSTILE!r} + " A **$90** dinner with $84 left."
"""


def test_the_page_draws_offline_shows_what_broke_and_runs_no_ones_text(lab, make_suite, open_offline):
    questions = [
        {"question": f"Is $90 fine, {n}?", "dimensions": {"job": f"</script>{n % 2}"}} for n in range(6)
    ]
    make_suite(AGENT, questions, "[settings]\nfails = []")
    before = lab.run("shop", name="a", settings={"fails": ["Is $90 fine, 0?"]})
    after = lab.replay(before, name="b", settings={"fails": ["Is $90 fine, 1?", "Is $90 fine, 2?"]})
    path = lab.report("round_comparison", before=before, after=after)
    assert path.stat().st_size < 3e6 and path.with_suffix(".ipynb").exists()
    for width in (1200, 390):
        page = open_offline(path, width)
        page.on("console", lambda said, page=page: page.problems.append(said.text))  # warnings too
        page.reload()
        page.wait_for_function("() => document.querySelectorAll('.chart svg').length == 4")
        assert "</script>1" in page.locator(".chart").nth(2).text_content()
        assert page.locator(".pair h3").all_inner_texts() == ["s1 broken", "s2 broken"]
        text = page.locator("main").inner_text()
        assert "<script>window.ran = 1</script>" in text and "A $90 dinner with $84 left." in text
        assert "1 fixed and 2 broken" in text and "import " not in text
        assert page.locator(".ungrounded").all_inner_texts() == ["$999", "$999"]
        assert page.evaluate("() => [window.ran, document.documentElement.scrollWidth]") == [None, width]
        assert page.problems == []


def test_runs_with_no_score_still_render_and_say_why(lab):
    lab.new("shop")
    page = lab.report("round_comparison", before=lab.run("shop", name="a"), after=lab.run("shop", name="b"))
    assert "tide-lab judge a" in page.read_text()


def test_a_notebook_that_fails_leaves_its_error_and_the_earlier_page(lab):
    for folder in ("notebooks", "reports"):
        (lab.path / folder).mkdir()
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell("1 / 0")])
    nbformat.write(notebook, lab.path / "notebooks/mine.ipynb")
    (lab.path / "reports/mine.html").write_text("earlier")
    with pytest.raises(tl.TideError, match=r"ZeroDivisionError.*mine.failed.ipynb"):
        lab.report("mine")
    assert (lab.path / "reports/mine.html").read_text() == "earlier"


def test_a_chart_of_many_rows_draws_in_a_notebook_of_ones_own_in_either_theme(lab, open_offline):
    source = "import altair as alt, pandas as pd\n"
    source += "alt.Chart(pd.DataFrame({'n': range(6000)})).mark_bar().encode(y='count()')"
    nbformat.write(
        nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source)]), lab.path / "mine.ipynb"
    )
    page = open_offline(lab.report(str(lab.path / "mine.ipynb")))
    label = page.locator(".chart svg").get_by_text("6,000")
    for media, scheme, dark in (
        ("screen", "light", False),
        ("screen", "dark", True),
        ("print", "dark", False),
    ):
        page.emulate_media(media=media, color_scheme=scheme)
        paper, ink = colour(page.locator("body"), "backgroundColor"), colour(label, "fill")
        assert (max(paper) < 60, min(ink) > 200) == (dark, dark)
    assert page.problems == []
