"""Two cameras and real lenses, in the RealSense SDK's files, in bags and in folders."""

import json
from dataclasses import replace

import cv2
import numpy as np
import pytest
from conftest import info, poses, record_with_realsense, refusal
from scipy.spatial.transform import Rotation

import bags

M = bags.Messages("mcap")
DEPTH_MATRIX, DEPTH_SHAPE = np.array([[400.0, 0, 290], [0, 402, 195], [0, 0, 1]]), (400, 600)
# Only a turn, since a simulated view cannot be moved sideways. The Rust tests cover the shift.
COLOUR_FROM_DEPTH = np.eye(4)
COLOUR_FROM_DEPTH[:3, :3] = Rotation.from_rotvec([0.03, -0.05, 0.1]).as_matrix()


def seen_by(shot, matrix, shape, distortion=(0,) * 5, turn=None, is_fisheye=False):
    """The depth and the colour that another camera in the same place takes, by OpenCV's lens models."""
    pixels = np.dstack(np.indices(shape)[::-1]).reshape(-1, 1, 2).astype(float)
    flat = (cv2.fisheye if is_fisheye else cv2).undistortPoints(pixels, matrix, np.array(distortion, float)).reshape(*shape, 2)
    rays = np.dstack([flat, np.ones(shape)]) @ (np.eye(3) if turn is None else turn).T
    places = (rays / rays[..., 2:] @ shot.matrix.T)[..., :2].astype(np.float32)
    depth = cv2.remap(shot.millimetres, places, None, cv2.INTER_NEAREST) / rays[..., 2]
    return depth.round().astype(np.uint16), cv2.remap(shot.rgb, places, None, cv2.INTER_LINEAR)


def unregistered(shot):
    return seen_by(shot, DEPTH_MATRIX, DEPTH_SHAPE, turn=COLOUR_FROM_DEPTH[:3, :3])[0]


def assert_true_labels(out, scene, frames):
    for frame in 0, frames - 1:
        found, truth = (
            cv2.imread(str(folder / f"{frame:06}.png"), cv2.IMREAD_UNCHANGED) for folder in (out / "labels", scene / "true_labels")
        )
        for true in range(1, 5):
            own = found == np.bincount(found[truth == true])[1:].argmax() + 1
            assert (own & (truth == true)).sum() > 0.75 * (own | (truth == true)).sum()
            assert np.linalg.norm(np.argwhere(own).mean(0) - np.argwhere(truth == true).mean(0)) < 3


@pytest.mark.parametrize(("name", "compress"), [("a.bag", False), ("a.bag", True), ("a.db3", False), ("a.db3", True)])
def test_the_sdks_files_give_the_poses_of_their_folder(name, compress, scene, shots, track, tmp_path):
    found = track(record_with_realsense(tmp_path / name, shots, compress))
    # The SDK stamps the frames itself, so the folder's images are named for those times.
    folder = tmp_path / "folder"
    for kind in "depth", "rgb":
        (folder / kind).mkdir(parents=True)
        for line in found:
            (folder / f"{kind}/{bags.START_NS + line['stamp_ns']}.png").symlink_to(scene / f"{kind}/{line['frame']:06}.png")
    assert len(found) == len(shots)
    np.testing.assert_allclose(poses(found), poses(track(folder, "--camera", scene / "scene_camera.json")), atol=2e-5)


@pytest.mark.parametrize("name", ["a.bag", "a.db3"])
def test_the_sdks_depth_is_registered(name, scene, shots, track, tmp_path):
    changes = {
        "depth": [4 * unregistered(shot) for shot in shots[:3]],
        "depth_matrix": DEPTH_MATRIX,
        "colour_from_depth": COLOUR_FROM_DEPTH.copy(),
    }
    changes |= {"form": "yuyv", "colour": [cv2.cvtColor(shot.rgb, cv2.COLOR_RGB2YUV_YUYV) for shot in shots[:3]]}
    changes["colour_from_depth"][:3, 3] = 0.0003, -0.0002, 0.0001
    path = record_with_realsense(tmp_path / name, shots[:3], True, **changes)
    track(path)
    assert_true_labels(tmp_path / "out", scene, 3)
    np.testing.assert_allclose(info(path)["depth_camera"]["colour_from_depth"], changes["colour_from_depth"], atol=1e-5)
    assert info(path, "--verify")["warnings"] == []


def test_a_bags_depth_is_registered_through_tf(scene, shots, track, tmp_path):
    records = [record for record in M.camera(shots) if "aligned" not in record[0]]
    for shot in shots:
        header = M.header(shot.stamp_ns, "depth_optical")
        records.append(("/camera/depth/image_rect_raw", shot.stamp_ns, M.depth(header, unregistered(shot), "16UC1")))
        # A rectified image follows P, and not K and D.
        lens = M.info(header, DEPTH_SHAPE, DEPTH_MATRIX, [0.3, 0, 0, 0, 0])
        records.append(("/camera/depth/camera_info", shot.stamp_ns, replace(lens, k=lens.k * [1.2, 1, 1, 1, 1.2, 1, 1, 1, 1])))
    assert all(words in refusal(bags.write(tmp_path, "mcap", records)) for words in ("depth_optical", "--camera", "--colour-topic none"))
    track(
        bags.write(
            tmp_path, "mcap", [*records, ("/tf_static", shots[4].stamp_ns, M.tf(0, bags.OPTICAL, "depth_optical", COLOUR_FROM_DEPTH))]
        )
    )
    assert_true_labels(tmp_path / "out", scene, len(shots))


@pytest.mark.parametrize(
    ("model", "distortion"),
    [
        ("plumb_bob", [-0.3, 0.1, 0.02, -0.03, 0]),
        ("rational_polynomial", [0.5, 0.1, 0, 0, 0, 0.9, 0.1, 0]),
        ("equidistant", [-0.1, 0.02, 0, 0]),
    ],
)
def test_lens_distortion_is_taken_out(model, distortion, scene, shots, track, tmp_path):
    shot, header = shots[0], M.header(shots[0].stamp_ns, "camera")
    depth, rgb = seen_by(shot, shot.matrix, shot.rgb.shape[:2], distortion, is_fisheye=model == "equidistant")
    lens = M.info(header, rgb.shape, shot.matrix, distortion, model)
    records = [("/depth", M.depth(header, depth, "16UC1")), ("/rgb", M.colour(header, rgb, "rgb8")), ("/camera_info", lens)]
    track(bags.write(tmp_path, "mcap", [(topic, 1, message) for topic, message in records]), "--overlay")
    assert_true_labels(tmp_path / "out", scene, 1)
    table = np.s_[380:440, 100:540]
    assert np.abs(cv2.imread(str(tmp_path / "out/overlays/000000.jpg"))[table][..., ::-1] - shot.rgb[table].astype(int)).mean() < 4


def test_a_folder_with_two_cameras(scene, shots, track, tmp_path):
    folder = tmp_path / "prise été"
    (folder / "Depth Maps").mkdir(parents=True)
    (folder / "Color").mkdir()
    for number, shot in enumerate(shots, 7):
        np.save(folder / f"Depth Maps/d{number}.npy", np.asfortranarray(unregistered(shot) / 1000))
        cv2.imencode(".png", shot.rgb[..., ::-1])[1].tofile(folder / f"Color/{number}.PNG")
    for name in "Color/Thumbs.db", "Color/preview.png", "Depth Maps/.DS_Store", "notes.txt":
        (folder / name).write_text("stray")
    np.savetxt(folder / "intrinsics.txt", shots[0].matrix)
    assert "both cameras" in refusal(folder)
    both = {"color": {"K": shots[0].matrix.tolist()}, "depth": {"K": DEPTH_MATRIX.tolist()}, "color_from_depth": COLOUR_FROM_DEPTH.tolist()}
    (folder / "intrinsics.txt").write_text(json.dumps(both))
    assert len(track(folder)) == len(shots)
    assert_true_labels(tmp_path / "out", scene, len(shots))
