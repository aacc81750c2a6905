"""The Python package, against the command and the simulator's truth."""

import _thread
import json
import multiprocessing
import pickle
import re
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest
from conftest import FRAMES, ROOT, lines, record_with_realsense, run

import keepsight

CAMERA = keepsight.Camera(640, 480, 525, 525, 319.5, 239.5)


def poses(results):
    return np.array([[found.camera_from_object for found in result.objects] + [result.world_from_camera] for result in results])


@pytest.fixture(scope="module")
def shot():
    return keepsight.Simulator().shoot()


def middle(shot, true):
    return np.argwhere(shot.labels == true).mean(0)[::-1]


def test_a_recordings_frames_give_the_commands_results(scene, track):
    recording, tracker = keepsight.open(scene), keepsight.Tracker(threads=1)
    assert len(recording) == FRAMES and "BOP" in repr(recording)
    for result, line in zip(map(tracker.step, recording), track(scene), strict=True):
        assert (result.frame, result.stamp_ns, result.time) == (line["frame"], line["stamp_ns"], line["time"])
        for found, wanted in zip(result.objects, line["objects"], strict=True):
            for name, value in wanted.items():
                is_number = isinstance(value, float) or isinstance(getattr(found, name), np.ndarray)
                assert np.allclose(getattr(found, name), value, rtol=1e-6, atol=1e-9) if is_number else getattr(found, name) == value
    assert [frame.stamp_ns for frame in keepsight.open(scene, frames=slice(-3, None, 2), fps=10)] == [500_000_000, 700_000_000]


def padded(array):
    return np.pad(array, [(0, 0), (1, 2)] + [(0, 0)] * (array.ndim - 2))[:, 1:-2]


@pytest.mark.parametrize(
    ("depth", "rgb"),
    [
        (lambda mm: mm, lambda rgb: rgb),
        (lambda mm: mm.astype(">u2"), lambda rgb: rgb[..., ::-1].copy()[..., ::-1]),
        (lambda mm: np.where(mm, mm.astype(np.int64), -1)[..., None], lambda rgb: np.dstack([rgb, rgb[..., 0]])),
        (lambda mm: np.asfortranarray(mm.astype(np.int16)), lambda rgb: rgb.astype(np.int32)),
        (lambda mm: padded(np.where(mm, mm * np.float32(0.001), np.nan)), padded),
        (lambda mm: (mm * np.float32(0.001)).astype(float), lambda rgb: rgb / 255),
    ],
)
def test_arrays_of_any_usual_kind_give_the_commands_poses(depth, rgb, shots, folder_poses):
    tracker = keepsight.Tracker(keepsight.Camera.from_matrix(shots[0].matrix))
    results = [tracker.step(depth(shot.millimetres), rgb(shot.rgb), world_from_camera=shot.world_from_camera) for shot in shots]
    np.testing.assert_allclose(poses(results), folder_poses, atol=2e-5)


def test_a_wrong_call_says_what_is_wrong_and_changes_nothing(shot, tmp_path):
    tracker, depth, rgb = keepsight.Tracker(CAMERA), shot.frame.depth, shot.frame.rgb
    for words, call in [
        ("depth_scale", lambda: tracker.step(depth * 1000)),
        ("picture of depth", lambda: tracker.step(rgb[..., 0])),
        ("shape", lambda: tracker.step(rgb, depth)),
        ("320x240", lambda: tracker.step(depth[::2, ::2])),
        ("without pixels", lambda: tracker.step(depth[:0])),
        ("channels last", lambda: tracker.step(depth, rgb.transpose(2, 0, 1))),
        ("0 to 1", lambda: tracker.step(depth, rgb.astype(float))),
        ("world_from_camera", lambda: tracker.step(depth, world_from_camera=2 * np.eye(4))),
        ("seconds", lambda: tracker.step(depth, time=time.time_ns())),
        ("mask", lambda: tracker.step(depth, mask=depth)),
        ("no frame yet", lambda: tracker.add((1, 1))),
        ("no object 9", lambda: tracker.remove(9)),
        ("Camera", lambda: keepsight.Tracker().step(depth)),
        ("from_matrix", lambda: keepsight.Tracker(np.eye(3))),
        ("particles", lambda: keepsight.Tracker(particles=0)),
        ("jcsd", lambda: keepsight.Tracker(method="icp")),
        ("depth_scal", lambda: keepsight.open(tmp_path, depth_scal=1)),
    ]:
        with pytest.raises(keepsight.InputError, match=words):
            call()
    with pytest.raises(OSError, match="nowhere.ksl"):
        keepsight.Tracker(library=tmp_path / "nowhere.ksl")
    result = tracker.step(depth, rgb, time=5)
    assert (result.frame, len(result.objects)) == (0, 4)
    with pytest.raises(ValueError, match="earlier"):
        tracker.step(depth, rgb, time=4)


def test_objects_are_picked_added_and_removed(shot):
    by_mask, by_pick = (
        keepsight.Tracker().step(shot.frame, mask=shot.labels == 2),
        (tracker := keepsight.Tracker()).step(shot.frame, picks=[middle(shot, 2)]),
    )
    for result in by_mask, by_pick:
        assert len(result.objects) == 1 and (shot.labels[result.labels == 1] == 2).mean() > 0.95
    assert tracker.add(middle(shot, 1)) == 2
    tracker.remove(1)
    assert [found.id for found in tracker.step(shot.frame, time=0.1).objects] == [2]
    blank = keepsight.Tracker(CAMERA)
    assert blank.step(np.zeros((480, 640))).objects == [] and "depth" in blank.absence()


def test_a_tracked_model_is_learned_named_and_pickled(shot, tmp_path):
    tracker, library = keepsight.Tracker(), keepsight.Library(tmp_path / "mine.ksl")
    labels = [tracker.step(keepsight.Simulator().shoot(time=frame / 30).frame) for frame in range(5)][-1].labels
    carton = pickle.loads(pickle.dumps(tracker.models()[np.bincount(labels[shot.labels == 1]).argmax()]))
    assert list(library) == [] and carton.triangles.max() == len(carton.vertices) - 1
    library.learn(carton, name="box")
    library.rename("box", "carton")
    with pytest.raises(keepsight.FileError, match="give replace"):
        library.learn(carton, name="carton")
    assert list(library) == ["carton"] and library.sizes()["carton"][2] == pytest.approx(0.15, abs=0.01)

    tracker.set_library(library)
    result = pickle.loads(pickle.dumps([tracker.step(shot.frame, time=1 + frame / 30) for frame in range(4)][-1]))
    assert [(found.id, found.identity.name) for found in result.objects if found.identity] == [(carton.id, "carton")]
    assert f"{carton.id} 'carton' tracked" in repr(result) and result.labels.shape == (480, 640)

    belief = pickle.loads(pickle.dumps(keepsight.Identifier(library, CAMERA).step(shot.frame.depth, shot.frame.rgb, mask=shot.labels == 1)))
    assert (belief.decision, belief.best) == ("identified", "carton")
    np.testing.assert_allclose(belief.camera_from_model[:3, 3], result.objects[carton.id - 1].camera_from_object[:3, 3], atol=0.005)
    library.report(tmp_path / "page.html")
    assert "carton" in (tmp_path / "page.html").read_text() and {row["object"] for row in library.confusion()} == {"carton"}
    library.remove("carton")
    assert len(library) == 0


def test_settings_are_read_and_pickled(tmp_path):
    (tmp_path / "track.toml").write_text('method = "jcsd"\nparticles = 7')
    (tmp_path / "identify.toml").write_text("confidence = 0.75\n[reach]\nrange = [0.5, 1]")
    (tmp_path / "cam_K.txt").write_text("525 0 319.5 0 525 239.5 0 0 1")
    read = [
        keepsight.Settings.read(tmp_path / "track.toml"),
        keepsight.IdentifySettings.read(tmp_path / "identify.toml"),
        keepsight.Camera.read(tmp_path / "cam_K.txt"),
    ]
    assert pickle.loads(pickle.dumps(read)) == read and read[0] == keepsight.Settings(method="jcsd", particles=7)
    assert (read[1].confidence, read[1].range) == (0.75, [0.5, 1]) and np.array_equal(read[2].matrix, CAMERA.matrix)


def test_the_two_descriptors(shot, scene):
    rows, columns = np.nonzero(shot.labels == 1)
    points = np.column_stack([columns, rows, np.ones_like(rows)]) @ np.linalg.inv(CAMERA.matrix).T * shot.frame.depth[rows, columns, None]
    colours, truth = shot.frame.rgb[rows, columns], shot.camera_from_things[0]
    descriptor = pickle.loads(pickle.dumps(keepsight.Jcsd((points - truth[:3, 3]) @ truth[:3, :3], colours)))
    hypotheses = np.repeat(truth[None], 9, 0)
    hypotheses[:, 2, 3] += np.linspace(-0.04, 0.04, 9)
    scores = descriptor.score(points, colours, hypotheses)
    assert scores.argmax() == 4 and descriptor.score(points, 255 - colours, truth) < scores[4] / 2
    heights = descriptor.origin[2] + descriptor.cell * np.flatnonzero(descriptor.densities.sum((0, 1, 3)) > 0.5)
    assert np.ptp(heights) == pytest.approx(0.15, abs=0.025)

    pixel = middle(keepsight.Tracker().step(next(keepsight.open(scene))), 1).round()
    for method, field in ("verified", "profile"), ("pvhk", "pvhk"):
        wanted = json.loads(
            run("describe", scene, "--frames", ":1", "--method", method, "--init-point", "{:.0f},{:.0f}".format(*pixel)).stdout
        )
        found = keepsight.describe(next(keepsight.open(scene)), method=method, pick=pixel, heat=True)
        np.testing.assert_allclose(getattr(found, field), wanted[field], rtol=1e-6)
        assert found.heat.shape[1] == 6


def test_whole_jobs_and_the_command(scene, tmp_path):
    summary = keepsight.track(scene, tmp_path / "out", frames=":3", settings=keepsight.Settings(seed=4), mcap=tmp_path / "run.mcap")
    assert summary == json.loads((tmp_path / "out/summary.json").read_text()) and summary["settings"]["seed"] == 4
    assert keepsight.info(tmp_path / "run.mcap")["frames"] == 3
    keepsight.Library(tmp_path / "a.ksl").learn(tmp_path / "out/models/1.ply", name="first")
    place = np.array(lines(tmp_path / "out/tracks.jsonl")[0]["objects"][0]["camera_from_object"])[:3, 3]
    belief = keepsight.identify(scene, tmp_path / "a.ksl", tmp_path / "named", pick=(CAMERA.matrix @ place / place[2])[:2], frames=":2")
    assert (belief.frame, belief.best, belief.decision) == (1, "first", "identified")
    command = Path(sys.executable).with_name("keepsight")
    assert subprocess.check_output([command, "--version"], text=True).split() == ["keepsight", keepsight.__version__]
    assert subprocess.run([command, "track"], capture_output=True, check=False).returncode == 2


def test_ctrl_c_is_raised_and_leaves_valid_results(scene, tmp_path):
    def interrupt():
        while not (tmp_path / "labels/000001.png").exists():
            time.sleep(0.005)
        _thread.interrupt_main()

    # A shell's background job starts with Ctrl-C ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # That thread can only run if the interpreter's lock is free.
    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        keepsight.track(scene, tmp_path, settings=keepsight.Settings(method="jcsd", particles=50_000), threads=1)
    assert json.loads((tmp_path / "summary.json").read_text())["frames"] == len(lines(tmp_path / "tracks.jsonl")) < FRAMES


def count_objects(scene):
    return len(keepsight.Tracker().step(next(keepsight.open(scene))).objects)


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_can_work_after_its_parent_has(scene):
    assert count_objects(scene) == 4
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(count_objects, [scene]).get(60) == 4


def test_the_active_example_goes_round_to_the_handle():
    told = subprocess.check_output([sys.executable, ROOT / "examples/active_view.py"], text=True).splitlines()
    assert "undecided" in told[0] and "identified, mug" in told[-1]


def test_the_realsense_example_follows_a_recording(shots, folder_poses, tmp_path):
    recording = record_with_realsense(tmp_path / "a.db3", shots, True)
    told = subprocess.check_output(
        ["unshare", "--map-root-user", "--net", sys.executable, ROOT / "examples/realsense.py", recording], text=True
    )
    places = np.array(re.findall(r"tracked at \((.*?), (.*?), (.*?)\)", told.splitlines()[-1]), float)
    np.testing.assert_allclose(places, folder_poses[-1, :4, :3, 3], atol=0.01)
