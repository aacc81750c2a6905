"""Home-made folders, clouds, limits and runs that are cut short."""

import json
import resource
import signal
import struct
import subprocess
import time

import cv2
import numpy as np
import open3d as o3d
import pytest
from conftest import COMMAND, info, lines, poses, refusal, run

import bags


def save(path, pixels):
    path.parent.mkdir(parents=True, exist_ok=True)
    np.save(path, pixels) if path.suffix == ".npy" else cv2.imwrite(str(path), pixels)


@pytest.mark.parametrize(
    ("depth", "colour", "kind"),
    [
        ("DEPTH/{n}.png", "Images/{n}.png", "u2"),
        ("frame-{n:06}.depth.png", "frame-{n:06}.color.png", "u2"),
        ("depth_raw/{n}.npy", "rgb_images/img_{n}.png", ">u2"),
        ("depths/cam0_{n}.npy", "colors/cam0_{n:04}.png", "i4"),
        ("depth/{t:.6f}.npy", "rgb/{late:.6f}.png", "f4"),
    ],
)
def test_folders_as_people_save_them(depth, colour, kind, scene, shots, track, tmp_path):
    folder = tmp_path / "mine"
    for number, shot in enumerate(shots, 7):
        names = {"n": number, "t": shot.stamp_ns / 1e9, "late": shot.stamp_ns / 1e9 + 0.004}
        save(
            folder / depth.format(**names),
            shot.millimetres.astype(kind) * np.float32(0.001) if kind == "f4" else shot.millimetres.astype(kind),
        )
        save(folder / colour.format(**names), shot.rgb[..., ::-1])
        save(folder / f"depth_vis/{number}.png", shot.rgb)
    o3d.io.write_pinhole_camera_intrinsic(
        str(folder / "camera_intrinsic.json"), o3d.camera.PinholeCameraIntrinsic(640, 480, shots[0].matrix)
    )
    # These frames' times round differently from the scene's, which moves the poses a little.
    np.testing.assert_allclose(poses(track(folder)), poses(track(scene, "--ignore-odometry")), atol=1e-3)


@pytest.mark.parametrize("name", ["camera.yml", "camera.json"])
def test_opencvs_calibration_files(name, shots, tmp_path):
    file = cv2.FileStorage(str(tmp_path / name), cv2.FILE_STORAGE_WRITE)
    for key, value in {
        "image_width": 640,
        "image_height": 480,
        "camera_matrix": shots[0].matrix,
        "dist_coeffs": np.array([[0.25, 0, 0, 0, -1]]),
    }.items():
        file.write(key, value)
    file.release()
    found = info(tmp_path / name)
    assert [found[key] for key in ("kind", "width", "fx", "cx", "cy", "distortion")] == [
        "camera",
        640,
        525,
        319.5,
        239.5,
        [0.25, 0, 0, 0, -1],
    ]


def cloud(shot, mask=None):
    """Every pixel's point, or those of a mask in no order."""
    rows, columns = np.indices(shot.millimetres.shape).reshape(2, -1)
    z = np.where(shot.millimetres > 0, shot.millimetres * np.float32(0.001), np.nan).reshape(-1, 1)
    points = np.column_stack([columns, rows, np.ones_like(rows)]) @ np.linalg.inv(shot.matrix).T * z
    kept = slice(None) if mask is None else np.random.default_rng(0).permutation(np.flatnonzero(mask & (shot.millimetres > 0)))
    made = o3d.geometry.PointCloud(o3d.utility.Vector3dVector(points[kept]))
    made.colors = o3d.utility.Vector3dVector(shot.rgb.reshape(-1, 3)[kept] / 255)
    return made


@pytest.mark.parametrize(
    ("extension", "options"), [("pcd", {}), ("pcd", {"write_ascii": True}), ("pcd", {"compressed": True}), ("ply", {})]
)
def test_organised_clouds_are_frames(extension, options, scene, shots, track, tmp_path):
    for number, shot in enumerate(shots[:3]):
        path = tmp_path / f"{number}.{extension}"
        o3d.io.write_point_cloud(str(path), cloud(shot), **options)
        # Open3D has no organised clouds, so the grid is added as PCL notes it.
        data = path.read_bytes().replace(b"WIDTH 307200\nHEIGHT 1", b"WIDTH 640\nHEIGHT 480", 1)
        path.write_bytes(data.replace(b"element vertex", b"obj_info num_cols 640\nobj_info num_rows 480\nelement vertex", 1))
    assert info(tmp_path / f"0.{extension}")["finite_points"] == np.count_nonzero(shots[0].millimetres)
    np.testing.assert_allclose(poses(track(tmp_path)), poses(track(scene, "--ignore-odometry", "--frames", ":3")), atol=2e-5)


@pytest.mark.parametrize("extension", ["pcd", "ply"])
def test_unorganised_clouds_are_views_of_one_object(extension, scene, shots, tmp_path):
    def view(frame, true):
        path = tmp_path / f"{true}_{frame}.{extension}"
        o3d.io.write_point_cloud(
            str(path), cloud(shots[frame], cv2.imread(str(scene / f"true_labels/{frame:06}.png"), cv2.IMREAD_UNCHANGED) == true)
        )
        return path

    for true in range(1, 5):
        run("learn", tmp_path / "all.ksl", view(0, true), "--name", true)
    for true in range(1, 5):
        run("identify", view(3, true), "--library", tmp_path / "all.ksl", "--out", tmp_path / "out")
        assert lines(tmp_path / "out/beliefs.jsonl")[0]["best"] == str(true)
    assert info(tmp_path / "all.ksl") == {"kind": "library", "objects": ["1", "2", "3", "4"]}
    o3d.io.write_point_cloud(str(tmp_path / f"moved.{extension}"), cloud(shots[0]).remove_non_finite_points().translate([0, 0, -1]))
    assert "frame of the camera" in run("describe", tmp_path / f"moved.{extension}", code=1).stderr


def limited(kind, most):
    return {"preexec_fn": lambda: (signal.signal(signal.SIGXFSZ, signal.SIG_IGN), resource.setrlimit(kind, (most, most)))}


def test_past_the_limits_the_refusal_fits_in_little_memory(tmp_path):
    ply = "ply\nformat binary_little_endian 1.0\nelement vertex 3\n" + "".join(f"property float {axis}\n" for axis in "xyz")
    accessor = {"componentType": 5126, "type": "VEC3", "count": 4 * 10**9, "bufferView": 0, "min": [0] * 3, "max": [1] * 3}
    gltf = {
        "asset": {"version": "2.0"},
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
        "accessors": [accessor],
    }
    gltf |= {"buffers": [{"byteLength": 12}], "bufferViews": [{"buffer": 0, "byteLength": 12}]}
    files = {
        "a.ply": (f"{ply}element face 90000000\nproperty list uchar int vertex_indices\nend_header\n".encode(), 3 << 30),
        "a.stl": (bytes(80) + struct.pack("<I", 60_000_000), 84 + 50 * 60_000_000),
        "a.obj": (b"v 0 0 0\n" + b"f 1 1 1 1 1 1 1 1 1 1 1 1\n" * 1_300_000, None),
        "a.gltf": (json.dumps(gltf).encode(), None),
        "a.pcd": (b"FIELDS x y z\nWIDTH 100000\nHEIGHT 100000\nDATA binary\n", 3 << 30),
    }
    for name, (start, length) in files.items():
        with (tmp_path / name).open("wb") as file:
            file.write(start)
            file.truncate(length)
        assert "limit" in run("info", tmp_path / name, code=1, **limited(resource.RLIMIT_AS, 2 << 30)).stderr
    save(tmp_path / "wide/depth/0.png", np.ones((4, 9000), np.uint16))
    assert "8192" in refusal(tmp_path / "wide")


@pytest.fixture
def long_bag(shots, tmp_path):
    there_and_back = (shots + shots[::-1]) * 20
    shots = (
        bags.Shot(bags.START_NS + number * 33_333_333, shot.millimetres, shot.rgb, shot.matrix)
        for number, shot in enumerate(there_and_back)
    )
    return bags.write(tmp_path, "mcap", bags.Messages("mcap").camera(shots))


def assert_valid_so_far(out):
    found = lines(out / "tracks.jsonl")
    assert 0 < len(found) < 320 and [line["frame"] for line in found] == list(range(len(found)))
    assert all(cv2.imread(str(out / f"labels/{line['frame']:06}.png")) is not None for line in found)
    return found


def test_ctrl_c_leaves_valid_results(long_bag, tmp_path):
    out = tmp_path / "out"
    with subprocess.Popen([COMMAND, "track", long_bag, "--out", out], stderr=subprocess.PIPE, text=True) as process:
        while not (out / "labels/000002.png").exists() and process.poll() is None:
            time.sleep(0.001)
        process.send_signal(signal.SIGINT)
        assert "interrupted" in process.communicate()[1] and process.returncode == 1
    summary = json.loads((out / "summary.json").read_text())
    assert (summary["complete"], summary["frames"]) == (False, len(assert_valid_so_far(out)))


def test_a_write_that_fails_leaves_valid_results(long_bag, tmp_path):
    errors = run("track", long_bag, "--out", tmp_path / "out", code=1, **limited(resource.RLIMIT_FSIZE, 100_000)).stderr
    assert "tracks.jsonl" in errors
    assert_valid_so_far(tmp_path / "out")
