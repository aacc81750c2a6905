"""The pages, in a real browser."""

import json
import os
import re
import shutil

import cv2
import numpy as np
import pytest
import trimesh
from conftest import lines, run
from playwright.sync_api import expect, sync_playwright

HOSTILE = ["<img src=x onerror=alert(1)>", "../x", "</script><!-- \"'&amp;"]


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=os.environ.get("CHROMIUM") or shutil.which("chromium"))


@pytest.fixture(params=[(1280, "light"), (375, "dark")])
def visit(request, browser):
    """Opens a page on a laptop and on a phone. Any complaint, dialog, request or sideways overflow fails the test."""
    width, scheme = request.param
    page, faults = browser.new_page(viewport={"width": width, "height": 900}, color_scheme=scheme, offline=True), []
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(error))
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda request: request.is_navigation_request() or faults.append(request.url))

    def visit(path):
        page.goto(path.as_uri())
        expect(page.locator("#line")).not_to_be_empty()
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.evaluate("[...document.images].every((image) => image.src.startsWith('data:'))")
        return page

    yield visit
    page.close()
    assert faults == []


@pytest.fixture(scope="module")
def kitchen(tmp_path_factory):
    """A mug, a glass of the same size and a carton, with names that would do harm as markup or paths."""
    folder = tmp_path_factory.mktemp("kitchen")
    glass, carton = trimesh.creation.cylinder(0.042, 0.11, sections=48), trimesh.creation.box([0.06, 0.13, 0.17])
    mug = trimesh.util.concatenate([glass, trimesh.creation.box([0.018, 0.05, 0.06]).apply_translation([0, 0.06, 0])])
    for number, (mesh, name) in enumerate(zip([mug, glass, carton], HOSTILE)):
        mesh.export(folder / f"{number}.stl")
        run("learn", folder / "all.ksl", folder / f"{number}.stl", "--name", name)
    run("simulate", folder / "2.stl", folder / "0.stl", "--out", folder / "handled", "--count", 70)
    run("simulate", folder / "0.stl", "--out", folder / "walk", "--script", "orbit", "--odometry", "--count", 150, "--width", 480)
    run("track", folder / "handled", "--library", folder / "all.ksl", "--out", folder / "tracked", "--mcap", folder / "tracked/run.mcap")
    return folder


def pixels(canvas):
    return cv2.imdecode(np.frombuffer(canvas.screenshot(), np.uint8), cv2.IMREAD_COLOR)[..., ::-1].astype(int)


def test_the_tracking_page_plays_scrubs_and_selects(kitchen, visit):
    page, results = visit(kitchen / "tracked/report.html"), lines(kitchen / "tracked/tracks.jsonl")
    expect(page.locator("#line")).to_contain_text("2 objects in 70 frames")
    expect(page.locator("#clock")).to_have_text("frame 0 · 0.00 s")
    before = pixels(page.locator("#space"))
    page.keyboard.press("Space")
    expect(page.locator("#play")).to_have_text("Pause")
    expect(page.locator("#clock")).to_have_text("frame 68 · 2.27 s", timeout=20_000)
    expect(page.locator("#play")).to_have_text("Play")
    assert (np.abs(pixels(page.locator("#space")) - before).max(2) > 40).mean() > 0.01

    page.locator("#scrub").fill("31")
    page.locator("#scrub").press("ArrowLeft")
    expect(page.locator("#clock")).to_have_text("frame 60 · 2.00 s")
    carton = next(o for o in results[60]["objects"] if o["held"])
    labels = cv2.imread(str(kitchen / "tracked/labels/000060.png"), cv2.IMREAD_UNCHANGED)
    video = page.locator("#video")
    for layer in "poses", "names":
        page.locator(f"#{layer}").uncheck()
    tinted = pixels(video)
    page.locator("#masks").uncheck()
    plain, size = pixels(video), tinted.shape[1::-1]
    assert np.abs(plain - cv2.resize(cv2.imread(str(kitchen / "handled/rgb/000060.jpg"))[..., ::-1], size)).mean() < 6
    assert ((np.abs(tinted - plain).max(2) > 12) == (cv2.resize(labels, size, interpolation=cv2.INTER_NEAREST) > 0)).mean() > 0.99

    y, x = np.unravel_index(cv2.distanceTransform((labels == carton["id"]).astype(np.uint8), cv2.DIST_L2, 3).argmax(), labels.shape)
    video.click(position={"x": x * size[0] / 640, "y": y * size[1] / 480})
    expect(page.locator("#details")).to_contain_text(f"{carton['id']} {HOSTILE[2]}: tracked · held")
    expect(page.locator("#details")).to_contain_text(f"{carton['camera_from_object'][2][3]:.3f} m in the camera")
    expect(page.locator("[aria-pressed=true]")).to_have_text(f"{carton['id']} {HOSTILE[2]}")
    first_held = next(line["frame"] for line in results if any(o["held"] for o in line["objects"]))
    expect(page.locator("#lanes svg:not(.dim) .held")).to_have_attribute("d", re.compile(f"^M{first_held} "))

    page.locator("[aria-pressed=false]").press("Enter")
    expect(page.locator("#details strong")).to_contain_text(str(3 - carton["id"]))
    page.locator("#plots svg").first.click(position={"x": 1, "y": 9})
    expect(page.locator("#clock")).to_contain_text("frame 0 ")
    expect(page.locator("#settings")).to_contain_text("particles100")


def test_a_run_that_found_nothing_and_ended_early_says_so(tmp_path, visit):
    folder = tmp_path / HOSTILE[0]
    (folder / "depth").mkdir(parents=True)
    cv2.imwrite(str(folder / "depth/0.png"), np.full((48, 64), 900, np.uint16))
    (folder / "depth/1.png").write_text("broken")
    (folder / "cam_K.txt").write_text("50 0 32 0 50 24 0 0 1")
    run("track", folder, "--out", tmp_path / "out", code=1)
    page = visit(tmp_path / "out/report.html")
    expect(page.locator("h1")).to_have_text(HOSTILE[0])
    expect(page.locator("#warnings li")).to_contain_text([f"{HOSTILE[0]}/depth/1.png", "only depth"])
    page.locator("#play").click()
    expect(page.locator("#clock")).to_have_text("frame 0 · 0.00 s")


@pytest.mark.parametrize("method", ["verified", "pvhk"])
def test_the_identification_page_shows_each_view(method, kitchen, visit, tmp_path):
    run("identify", kitchen / "walk", "--frames", "::29", "--library", kitchen / "all.ksl", "--method", method, "--out", tmp_path)
    page, beliefs = visit(tmp_path / "report.html"), lines(tmp_path / "beliefs.jsonl")
    expect(page.locator(".view")).to_have_count(len(beliefs))
    for view, belief in zip(page.locator(".view").all(), beliefs):
        view.scroll_into_view_if_needed()
        expect(view.locator("h2")).to_contain_text(belief["best"])
        assert view.locator("img").evaluate_all("(images) => images.map((image) => image.naturalWidth > 9)") == [True] * 4
        assert view.locator(".chance circle").count() > 0
        assert view.locator(".next").count() == (belief["next_view"] is not None)
    if method == "verified":
        # The handle is hidden at first.
        expect(page.locator(".view").first).to_contain_text(f"Go {abs(beliefs[0]['next_view']['azimuth_change_deg']):.0f}°")
        expect(page.locator("#line")).to_contain_text(f"It is {HOSTILE[0]}")


def test_the_library_page_says_what_can_be_confused(kitchen, visit):
    run("library", kitchen / "all.ksl", "--report")
    page = visit(kitchen / "all.html")
    expect(page.locator("#objects h3")).to_have_text(HOSTILE)
    expect(page.locator("#objects img")).to_have_count(12)
    listed = page.locator("#confusions li").all_inner_texts()
    assert len(listed) == 2 and not any(HOSTILE[2] in line for line in listed)
    # The handle points along y, so the mug hides it from a camera at azimuth 270.
    arcs = re.findall(r"(\d+) to (\d+)", next(line for line in listed if line.startswith(HOSTILE[0])).split("azimuth")[1])
    assert any((270 - int(start)) % 360 < (int(end) - int(start)) % 360 for start, end in arcs)
    page.get_by_role("button", name=HOSTILE[1]).click()
    assert page.locator("#isomap g:not(.dim) circle").count() > 20 and page.locator("#isomap g.dim").count() == 2


def test_names_never_become_paths_and_no_file_of_the_users_is_replaced(kitchen, tmp_path):
    assert not list(kitchen.parent.rglob("x*"))
    assert HOSTILE[2] in [o["name"] for o in json.loads((kitchen / "tracked/summary.json").read_text())["objects"]]
    mine = tmp_path / "mine.html"
    mine.write_text("mine")
    assert "in the way" in run("library", kitchen / "all.ksl", "--report", mine, code=1).stderr
    assert "in the way" in run("track", kitchen / "handled", "--out", tmp_path / "out", "--mcap", mine, code=1).stderr
    assert mine.read_text() == "mine" and not (tmp_path / "out").exists()
    for flags, has_report in ([], True), (["--no-report"], False):
        run("track", kitchen / "handled", "--frames", ":2", "--out", tmp_path / "out", *flags)
        assert (tmp_path / "out/report.html").exists() == has_report
