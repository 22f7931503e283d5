import shutil
from dataclasses import replace

import pytest
from playwright.sync_api import sync_playwright

from showhand.client import connect
from tests.commands import Commands
from tests.factories import EXAMPLES, carrying

MARKUP = "</script><img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def soil(tmp_path_factory):
    return Commands(tmp_path_factory.mktemp("soil")).json("demo")


@pytest.fixture
def page():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium) as browser:
        page, trouble = browser.new_page(), []
        page.on("pageerror", lambda error: trouble.append(error))
        page.on("request", lambda request: request.is_navigation_request() or trouble.append(request.url))
        yield page
        assert trouble == []


def test_three_whole_recordings_give_two_skills_that_solve_ten_tasks(soil):
    assert len(soil["demonstrations"]) == 3
    assert [skill["name"] for skill in soil["skills"]] == ["scoop", "pour"]
    assert [(task["solved"], task["run"]["status"]) for task in soil["tasks"]] == [(True, "succeeded")] * 10
    assert soil["tasks"][5]["findings"] == ["bowl holds 3 lime, 10 sand"]


def test_the_report_shows_cuts_and_skills_and_animates_with_no_network(soil, page):
    def picture_at(seconds):
        page.locator("#clock").fill(str(seconds))
        page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
        return page.evaluate("document.getElementById('view').toDataURL()")

    page.goto(f"file://{soil['report']}")
    assert page.inner_text("h1") == "soil: 10 of 10 tasks solved"
    assert [plot.locator("line").count() > 5 for plot in page.locator("svg").all()] == [True] * 3
    assert "The load stays level." in page.locator(".skill", has_text="pour").inner_text()
    page.get_by_role("button", name="Watch").nth(5).click()
    assert page.input_value("#which") == "Task: 10S+3L"
    page.get_by_role("button", name="Pause").click()
    assert picture_at(2) != picture_at(5) != picture_at(2) == picture_at(2)


def test_a_failed_task_exits_1_and_names_stay_text_in_the_report(showhand, page):
    lesson = (EXAMPLES / "stacking.yaml").read_text().replace("another tower", MARKUP).replace("tower", f"1{MARKUP}")
    (showhand.folder / "odd.yaml").write_text(lesson.replace("in(can, bin) and on(blue, green)", "on(red, 2, 0)"))
    assert "2 of 3 solved" in showhand("demo", "odd.yaml", status=1).stdout
    page.goto((showhand.folder / "showhand-report.html").as_uri())
    assert page.locator("img").count() == 0
    assert MARKUP in page.inner_text("table") and "no plan" in page.inner_text("table")


def test_the_demo_gives_the_coachs_scores_and_advice(soil, page):
    assert soil["coach"]["scores"] == {"abstraction": 1, "binary": 0, "perfect": 0}
    assert soil["coach"]["repaired_scores"] == {"abstraction": 10, "binary": 1, "perfect": 1}
    page.goto(f"file://{soil['report']}")
    assert "It touches three objects, so it fails if sand_pot, bowl or lime_pot moves." in page.inner_text("#coach")


def test_the_coach_reviews_what_people_stored_and_replays_its_failure(showhand, page):
    assert "nothing to coach" in showhand.error("coach")
    with connect("", home=showhand.home, port=0) as lab:
        shown, _ = lab.add(replace(carrying(), name=MARKUP), replace(carrying(), by_robot=True))
    learned = showhand.json("learn", shown.id)
    assert learned["notes"][0].startswith("cut 1 of 1 sub-task again")
    coaching = showhand.json("coach", "--replay", "failure.html")
    assert coaching["skills"] == [{"id": skill["id"], "name": skill["name"]} for skill in learned["skills"]]
    assert [review["name"] for review in coaching["sub_tasks"]] == [MARKUP]
    page.goto((showhand.folder / "failure.html").as_uri())
    assert page.locator("img").count() == 0 and MARKUP in page.inner_text("body")
    assert page.locator(".rehearsal h3 span").all_inner_texts() == ["failed", "solved"]
    page.get_by_role("button", name="Watch").last.click()
    assert page.input_value("#which") == "Repaired"
