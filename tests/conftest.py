import json
import os
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest

import bags

ROOT = Path(__file__).parents[1]
COMMAND = os.environ.get("KEEPSIGHT", ROOT / "target/release/keepsight")
# The camera starts slowly, so the first frames are left out.
RUN_UP, FRAMES = 24, 8


def run(*words, code=0, **options):
    done = subprocess.run([COMMAND, *map(str, words)], capture_output=True, text=True, check=False, **options)
    assert done.returncode == code, done.stderr
    return done


def info(*words):
    return json.loads(run("info", "--json", *words).stdout)


def refusal(*words):
    return run("info", "--verify", *words, code=1).stderr


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def poses(results):
    """Every object's pose in the camera, and then the camera's own, for each frame."""
    return np.array([[o["camera_from_object"] for o in line["objects"]] + [line["world_from_camera"]] for line in results])


@pytest.fixture
def track(tmp_path):
    def track(*words):
        run("track", *words, "--out", tmp_path / "out")
        return lines(tmp_path / "out/tracks.jsonl")

    return track


@pytest.fixture(scope="session")
def scene(tmp_path_factory):
    """A BOP scene with a moving camera and odometry. Its colour is PNG, which every decoder reads alike."""
    folder = tmp_path_factory.mktemp("scene")
    run("simulate", "--out", folder, "--script", "orbit", "--odometry", "--count", RUN_UP + FRAMES)
    for path in sorted(folder.glob("*/*.*")):
        if int(path.stem) >= RUN_UP:
            cv2.imwrite(str(path.with_name(f"{int(path.stem) - RUN_UP:06}.png")), cv2.imread(str(path), cv2.IMREAD_UNCHANGED))
        path.unlink()
    cameras = json.loads((folder / "scene_camera.json").read_text())
    (folder / "scene_camera.json").write_text(json.dumps({frame: cameras[str(frame + RUN_UP)] for frame in range(FRAMES)}))
    return folder


@pytest.fixture
def shots(scene):
    return bags.read_scene(scene)


@pytest.fixture(scope="session")
def folder_poses(scene, tmp_path_factory):
    out = tmp_path_factory.mktemp("wanted")
    run("track", scene, "--out", out)
    found = poses(lines(out / "tracks.jsonl"))
    assert found.shape == (FRAMES, 5, 4, 4)
    return found


def record_with_realsense(path, shots, compress, **changes):
    arrays = {"depth": [4 * shot.millimetres for shot in shots], "colour": [shot.rgb for shot in shots], "unit": 0.00025, "form": "rgb8"}
    arrays |= {"depth_matrix": shots[0].matrix, "colour_matrix": shots[0].matrix, "colour_from_depth": np.eye(4)}
    np.savez(path.with_suffix(".npz"), **arrays | changes)
    # The SDK now writes only .db3, so an older one writes the .bag. Both can speak DDS, and get no network.
    older = {"PYTHONPATH": str(ROOT / "target/older-realsense")} if path.suffix == ".bag" else {}
    writer = [sys.executable, ROOT / "tests/recordings/realsense_writer.py", path.with_suffix(".npz"), path, str(compress)]
    subprocess.run(["unshare", "--map-root-user", "--net", *writer], check=True, env=os.environ | older)
    return path
