"""The result files, in the tools that users open them with."""

import json

import cv2
import numpy as np
import open3d as o3d
import pytest
import trimesh
from conftest import lines, poses, run
from evo.tools.file_interface import read_tum_trajectory_file
from PIL import Image
from rosbags.highlevel import AnyReader
from rosbags.typesys import get_types_from_msg
from scipy.spatial.transform import Rotation

import bags

SIZE = [0.07, 0.11, 0.16]


@pytest.fixture(scope="module")
def turned(tmp_path_factory):
    """A hand turns a printed box right round."""
    folder = tmp_path_factory.mktemp("turned")
    box = trimesh.creation.box(SIZE).subdivide_to_size(0.015)
    box.visual.vertex_colors = np.random.default_rng(0).integers(0, 255, (len(box.vertices), 3)) * [0.3, 1, 1]
    box.export(folder / "box.ply")
    run("simulate", folder / "box.ply", "--out", folder / "scene", "--count", 170)
    run("learn", folder / "box.ksl", folder / "box.ply")
    run("track", folder / "scene", "--library", folder / "box.ksl", "--out", folder / "out", "--mcap", folder / "run.mcap", "--gif")
    return folder


def matrix(shift, turn):
    rotation = Rotation.from_quat([turn.x, turn.y, turn.z, turn.w]).as_matrix()
    return np.vstack([np.column_stack([rotation, [shift.x, shift.y, shift.z]]), [0, 0, 0, 1]])


def test_the_mesh_lies_on_the_true_surface_and_has_no_underside(turned):
    mesh, other = trimesh.load(turned / "out/models/1.ply", process=False), o3d.io.read_triangle_mesh(str(turned / "out/models/1.ply"))
    assert len(other.triangles) == len(mesh.faces) > 5000 and other.has_vertex_colors() and other.is_edge_manifold()
    truth = json.loads((turned / "scene/scene_gt.json").read_text())["0"][0]
    camera_from_box = np.vstack(
        [np.column_stack([np.reshape(truth["cam_R_m2c"], (3, 3)), np.divide(truth["cam_t_m2c"], 1000)]), [0, 0, 0, 1]]
    )
    mesh.apply_transform(np.linalg.inv(camera_from_box) @ poses(lines(turned / "out/tracks.jsonl")[:1])[0, 0])
    distances = np.abs((np.abs(mesh.triangles_center) - np.divide(SIZE, 2)).max(1))
    # A finger would stand 15 mm proud.
    assert distances.mean() < 0.0015 and distances.max() < 0.008
    assert mesh.area_faces[(mesh.face_normals[:, 2] < -0.9) & (mesh.triangles_center[:, 2] < 0)].sum() < 0.02 * SIZE[0] * SIZE[1]
    sides = 2 * (SIZE[0] + SIZE[1]) * SIZE[2]
    (summary,) = json.loads((turned / "out/summary.json").read_text())["objects"]
    assert summary["area"] == pytest.approx(mesh.area, rel=1e-3) and 0.75 * sides < mesh.area < sides + SIZE[0] * SIZE[1]
    assert 0.6 < summary["coverage"] < 0.9


def test_learn_takes_the_mesh_and_its_points_alone(turned, tmp_path):
    data = (turned / "out/models/1.ply").read_bytes()
    (tmp_path / "points.ply").write_bytes(data[: data.index(b"element face")] + data[data.index(b"end_header") :])
    told = [
        run("learn", tmp_path / "a.ksl", source).stdout.split(":")[1] for source in (turned / "out/models/1.ply", tmp_path / "points.ply")
    ]
    assert told[0] == told[1] and "in colour" in told[0]


def test_evo_reads_the_trajectory(turned):
    path, results = read_tum_trajectory_file(turned / "out/trajectories/1.txt"), lines(turned / "out/tracks.jsonl")
    assert path.check()[0]
    np.testing.assert_allclose(path.timestamps, [line["time"] for line in results])
    np.testing.assert_allclose(path.poses_se3, poses(results)[:, 1] @ poses(results)[:, 0], atol=1e-6)


def test_the_moving_picture_lasts_as_long_as_the_run(turned):
    with Image.open(turned / "out/animation.gif") as gif:
        assert gif.n_frames * gif.info["duration"] == pytest.approx(170 / 30 * 1000, rel=0.03)
        gif.seek(gif.n_frames - 1)
        last = cv2.resize(cv2.imread(str(turned / "scene/rgb/000168.jpg"))[..., ::-1], gif.size)
        assert np.median(np.abs(np.array(gif.convert("RGB")) - last.astype(int))) < 6


def test_rosbags_decodes_every_message_and_they_agree_with_the_results(turned):
    results, heard = lines(turned / "out/tracks.jsonl"), {}
    with AnyReader([turned / "run.mcap"]) as reader:
        for connection in reader.connections:
            for name, fields in get_types_from_msg(connection.msgdef.data, connection.msgtype).items():
                assert name.startswith("vision_msgs") or fields[1] == bags.ROS2.fielddefs[name][1]
        for connection, _, raw in reader.messages():
            heard.setdefault(connection.topic, []).append(reader.deserialize(raw, connection.msgtype))
    assert [len(messages) for messages in heard.values()] == [len(results)] * 9

    line, last = results[-1], {topic: messages[-1] for topic, messages in heard.items()}
    (box,), (detection,), world_from_camera = line["objects"], last["/keepsight/detections"].detections, np.array(line["world_from_camera"])
    assert (detection.id, detection.header.stamp.sec * 10**9 + detection.header.stamp.nanosec) == ("1", line["stamp_ns"])
    assert [result.hypothesis.class_id for result in detection.results] == ["box", ""]
    found = [result.pose.pose for result in detection.results] + [detection.bbox.center, last["/keepsight/markers"].markers[1].pose]
    camera_from_box = np.array(box["camera_from_object"]) @ box["object_from_box"]
    wanted = [box["identity"]["camera_from_model"], box["camera_from_object"], camera_from_box, camera_from_box]
    np.testing.assert_allclose([matrix(pose.position, pose.orientation) for pose in found], world_from_camera @ wanted, atol=1e-6)
    links = {
        (one.header.frame_id, one.child_frame_id): matrix(one.transform.translation, one.transform.rotation)
        for one in last["/tf"].transforms
    }
    np.testing.assert_allclose(links["first_camera", "object_1"], links["first_camera", "camera"] @ box["camera_from_object"], atol=1e-6)

    labels = cv2.imread(str(turned / f"out/labels/{line['frame']:06}.png"), cv2.IMREAD_UNCHANGED)
    assert np.array_equal(last["/keepsight/labels"].data.view("<u2").reshape(labels.shape), labels)
    depths = last["/camera/depth/image_raw"].data.view("<u2")[labels.ravel() > 0] / 1000
    np.testing.assert_allclose(last["/keepsight/points"].data.view("<f4").reshape(-1, 5)[:, 2], depths[depths > 0], atol=1e-6)


def test_its_own_recording_can_be_read_but_not_written_over(turned, track, tmp_path):
    assert len(track(turned / "run.mcap", "--frames", ":3")[2]["objects"]) == 1
    assert "being read" in run("track", turned / "run.mcap", "--out", tmp_path, "--mcap", turned / "run.mcap", code=1).stderr
