"""One scene in every container and encoding, and bags as they go wrong."""

import json
import shlex
import shutil
import sqlite3
from dataclasses import replace

import numpy as np
import pytest
import trimesh
from conftest import FRAMES, info, lines, poses, refusal, run
from scipy.spatial.transform import Rotation

import bags
from bags import OPTICAL, Messages

M = Messages("mcap")
ENCODINGS = [
    ("16UC1", "rgb8"),
    ("mono16", "bgr8"),
    ("32FC1", "rgba8"),
    ("16UC1-big-padded", "bgra8"),
    ("png", "png"),
    ("rvl", "8UC3"),
    ("bare-png", "png"),
]


def pose(turn=(0, 0, 0), shift=(0, 0, 0)):
    return np.vstack([np.column_stack([Rotation.from_rotvec(turn).as_matrix(), shift]), [0, 0, 0, 1]])


def unposed(shots):
    return [replace(shot, world_from_camera=None) for shot in shots]


def assert_same(found, wanted):
    np.testing.assert_allclose(poses(found), wanted, atol=2e-5)


@pytest.mark.parametrize(
    ("container", "encodings"),
    [(container, ENCODINGS[0]) for container in bags.CONTAINERS]
    + [(kind, pair) for kind in ("mcap", "db3", "bag") for pair in ENCODINGS[1:]],
)
def test_a_lossless_bag_gives_the_poses_of_its_folder(container, encodings, shots, folder_poses, track, tmp_path):
    found = track(bags.write(tmp_path, container, Messages(container).camera(shots, *encodings)))
    assert_same(found, folder_poses)
    assert [line["stamp_ns"] for line in found] == [shot.stamp_ns for shot in shots]
    summary = json.loads((tmp_path / "out/summary.json").read_text())
    assert (summary["world_frame"], summary["camera_frame"], summary["warnings"]) == ("odom", OPTICAL, [])


@pytest.mark.parametrize("colour", ["jpeg", "yuyv", "uyvy", "bayer_grbg8", "bayer_rggb8", "bayer_bggr8"])
def test_lossy_encodings_give_the_same_places_and_colours(colour, scene, shots, folder_poses, track, tmp_path):
    def paint():
        return [trimesh.load(tmp_path / f"out/models/{id}.ply").visual.vertex_colors[:, :3].mean(0) for id in range(1, 5)]

    track(scene)
    wanted, found = paint(), poses(track(bags.write(tmp_path, "mcap", M.camera(shots, "inverse-png", colour))))
    np.testing.assert_allclose(found[..., 3], folder_poses[..., 3], atol=0.002)
    np.testing.assert_allclose(paint(), wanted, atol=5)


@pytest.mark.parametrize("axes", [np.eye(3), np.array([[0, 0, 1], [-1, 0, 0], [0, -1, 0]])])
@pytest.mark.parametrize("container", ["mcap-zstd", "bag"])
def test_organised_clouds_are_frames(container, axes, shots, folder_poses, track, tmp_path):
    made, camera_from_cloud = Messages(container), pose(Rotation.from_matrix(axes.T).as_rotvec())
    records = []
    for shot in shots:
        records.append(("/points", shot.stamp_ns, made.cloud(made.header(shot.stamp_ns, "/cloud"), shot, axes)))
        records.append(("/tf", shot.stamp_ns, made.tf(shot.stamp_ns, "/odom", "cloud", shot.world_from_camera @ camera_from_cloud)))
    assert_same(track(bags.write(tmp_path, container, records)), folder_poses)


@pytest.mark.parametrize("container", ["mcap-lz4", "db3", "bag"])
def test_a_recording_in_parts_and_out_of_order_is_one(container, shots, folder_poses, track, tmp_path):
    records, folder = list(Messages(container).camera(shots)), tmp_path / "büro run? 100%"
    folder.mkdir()
    for number, part in (9, records[:12]), (10, records[12:]):
        path = bags.write(tmp_path, container, sorted(part, key=lambda record: record[0]), f"run_{number}")
        shutil.move(next(path.glob("*.db3")) if path.is_dir() else path, folder)
    before = sorted(folder.iterdir())
    assert_same(track(folder), folder_poses)
    assert [line["stamp_ns"] for line in track(folder, "--frames=-5::2")] == [shot.stamp_ns for shot in shots[-5::2]]
    assert sorted(folder.iterdir()) == before
    shutil.copy(before[0], folder / f"other{before[0].suffix}")
    assert "several recordings" in refusal(folder)


def test_odometry_is_interpolated_along_the_chain(shots, track, tmp_path):
    mount, map_from_odom = pose((0.3, -1, 0.2), (0.1, 0, 0.9)), pose((0, 0, 2), (500_000, 7, 0))

    def base(stamp_ns):
        seconds = (stamp_ns - bags.START_NS) / 1e9
        return pose((0, 0, 0.4 * seconds), (0.2 * seconds, 0, 0))

    records = list(M.camera(unposed(shots)))
    # The poses are at 11 Hz, and come a quarter of a second late.
    records += [("/tf", at + 250_000_000, M.tf(at, "odom", "base", base(at))) for at in bags.START_NS + 90_000_000 * np.arange(-1, 5)]
    records += [
        ("/tf_static", bags.START_NS, M.tf(0, *link))
        for link in [("base", OPTICAL, mount), ("map", "odom", map_from_odom), ("arm", "tool", mount)]
    ]
    path = bags.write(tmp_path, "mcap", sorted(records, key=lambda record: record[1]))
    wanted = np.array([base(shot.stamp_ns) @ mount for shot in shots])
    np.testing.assert_allclose([line["world_from_camera"] for line in track(path, "--world-frame", "odom")], wanted, atol=1e-7)
    np.testing.assert_allclose([line["world_from_camera"] for line in track(path)], map_from_odom @ wanted, rtol=0, atol=1e-7)
    assert '"map"' in run("track", path, "--out", tmp_path / "out").stderr
    np.testing.assert_allclose(track(path, "--ignore-odometry")[0]["world_from_camera"], np.eye(4))
    assert all(name in refusal(path, "--world-frame", "arm") for name in ("map", "odom", "base", "tool", OPTICAL))


@pytest.mark.parametrize("topic", ["/tf", "/tf_static"])
def test_a_drivers_fixed_frames_do_not_hold_a_carried_camera_still(topic, shots, track, tmp_path):
    mount = pose((1, -1, 1), (0, 0.015, 0))
    records = [(topic, shot.stamp_ns, M.tf(shot.stamp_ns, "camera_link", OPTICAL, mount)) for shot in shots] + list(
        M.camera(unposed(shots))
    )
    found = np.array([line["world_from_camera"] for line in track(bags.write(tmp_path, "mcap", records))])
    moved = np.linalg.inv(shots[0].world_from_camera) @ shots[-1].world_from_camera
    assert np.linalg.norm(moved[:3, 3]) > 0.02
    np.testing.assert_allclose(found[[0, -1]], [mount, mount @ moved], atol=0.005)


def test_drops_are_counted(shots, folder_poses, track, tmp_path):
    def is_dropped(topic, now):
        frame = round((now - bags.START_NS) * 30 / 1e9)
        return (topic == "/camera/color/image_raw" and frame in (0, 3, 4)) or ("camera_info" in topic and frame != 5)

    # Colour is stamped 4 ms after its depth, and is logged three frames late.
    late = [replace(shot, stamp_ns=shot.stamp_ns + 4_000_000) for shot in shots]
    records = [record for record in M.camera(shots) if "/color/" not in record[0] and not is_dropped(*record[:2])]
    records += [
        (topic, now + 100_000_000, message) for topic, now, message in M.camera(late) if "/color/" in topic and not is_dropped(topic, now)
    ]
    path = bags.write(tmp_path, "mcap", records)
    found = track(path)
    np.testing.assert_allclose(poses(found)[..., 3], folder_poses[..., 3], atol=0.002)
    assert {o["state"] for line in found for o in line["objects"]} == {"tracked"}
    assert "3 depth images had no colour" in run("track", path, "--out", tmp_path / "out").stderr
    assert "3 depth images had no colour" in json.loads((tmp_path / "out/summary.json").read_text())["warnings"][0]

    records = [record for record in M.camera(shots) if record[0] != "/tf" or record[1] < shots[2].stamp_ns]
    found = info(bags.write(tmp_path, "mcap", records), "--verify")
    assert found["frames"] == 5 and "3 depth images had no pose" in found["warnings"][0]


def test_topics_choose_themselves_or_print_their_flags(shots, tmp_path):
    shot, header = shots[0], M.header(shots[0].stamp_ns, "other")
    extras = [
        ("/camera/depth/image_rect_raw", M.depth(header, shot.millimetres, "16UC1")),
        ("/camera/ir/image_raw", M.depth(header, shot.millimetres, "mono16")),
        ("/camera/infra1/image_rect_raw", M.colour(header, shot.rgb, "mono8")),
        ("/camera/depth/colorized", M.colour(header, shot.rgb, "rgb8")),
        ("/camera/depth/color/points", M.cloud(header, shot, np.eye(3))),
        ("/webcam/image_raw", M.colour(header, shot.rgb, "rgb8")),
    ]
    records = [*M.camera([shot]), *M.camera([shot], "png", "jpeg"), *[(topic, shot.stamp_ns, message) for topic, message in extras]]
    path = bags.write(tmp_path, "mcap", records)
    found = info(path)
    assert (found["depth"], found["colour"]) == ("/camera/aligned_depth_to_color/image_raw", "/camera/color/image_raw")
    assert [found[key] for key in ("kind", "frames", "width", "height", "fx", "cy")] == ["stream", 1, 640, 480, 525, 239.5]
    assert found["median_depth"] == pytest.approx(np.median(shot.millimetres[shot.millimetres > 0]) / 1000, abs=0.002)
    assert "--depth-info-topic" in refusal(path, "--depth-topic", "/camera/depth/image_rect_raw")
    assert "--colour-topic /webcam/image_raw" in refusal(path, "--colour-topic", "/typo")

    path = bags.write(tmp_path, "mcap", [*M.camera([shot], name="/head/camera"), *M.camera([shot], name="/wrist/camera")])
    choices = [shlex.split(line) for line in refusal(path).splitlines() if line.startswith("  --")]
    assert [info(path, *flags)["colour"] for flags in choices] == [f"/{name}/camera/color/image_raw" for name in ("head", "wrist")]


def test_what_is_not_depth_in_metres_is_refused_with_the_mend(shots, tmp_path):
    def with_depth(pixels, encoding):
        records = [
            (topic, now, M.image(m.header, pixels, encoding) if "depth_to_color/image" in topic else m)
            for topic, now, m in M.camera(shots[:1])
        ]
        return bags.write(tmp_path, "mcap", records)

    millimetres = shots[0].millimetres
    assert "16UC1" in refusal(with_depth((millimetres // 16).astype(np.uint8), "mono8"))
    assert "--depth-scale" in refusal(with_depth(millimetres * 10, "16UC1"))
    path = with_depth(millimetres.astype(np.float32), "32FC1")
    assert "--depth-scale" in refusal(path)
    assert 0.5 < info(path, "--depth-scale", 0.001)["median_depth"] < 2
    assert "--camera" in refusal(bags.write(tmp_path, "mcap", M.camera([replace(shots[0], matrix=np.zeros((3, 3)))])))


@pytest.mark.parametrize("container", ["mcap", "mcap-zstd", "mcap-lz4", "mcap-loose", "db3", "db3-file", "bag", "bag-lz4", "bag-bz2"])
def test_a_cut_recording_gives_its_whole_frames(container, shots, folder_poses, tmp_path):
    path = bags.write(tmp_path, container, Messages(container).camera(shots))
    file = next(path.glob("*.db3*")) if path.is_dir() else path
    # In the colour image of the sixth frame, which is the larger part of each.
    file.write_bytes(file.read_bytes()[: int(file.stat().st_size * 5.7 / FRAMES)])
    assert "cut off" in run("track", path, "--out", tmp_path / "out").stderr
    found = lines(tmp_path / "out/tracks.jsonl")
    assert len(found) == info(path)["frames"] == 6
    assert_same(found[:5], folder_poses[:5])


def test_the_log_that_sqlite_left_in_a_crash_is_read(shots, tmp_path):
    file = next(bags.write(tmp_path, "db3", M.camera(shots[:2])).glob("*.db3"))
    rest = sqlite3.connect(next(bags.write(tmp_path, "db3", M.camera(shots[2:]), "rest").glob("*.db3")))
    recorder = sqlite3.connect(file)
    recorder.executescript("PRAGMA journal_mode=WAL; PRAGMA wal_autocheckpoint=0")
    recorder.executemany(
        "INSERT INTO messages (topic_id, timestamp, data) VALUES (?, ?, ?)", rest.execute("SELECT topic_id, timestamp, data FROM messages")
    )
    recorder.commit()
    assert info(shutil.copytree(file.parent, tmp_path / "crashed"), "--verify")["frames"] == FRAMES


def test_damage_in_the_middle_stops_the_run_and_keeps_the_results(shots, folder_poses, tmp_path):
    path = bags.write(tmp_path, "mcap", M.camera(unposed(shots)))
    data = bytearray(path.read_bytes())
    data[int(len(data) * 5.2 / FRAMES)] ^= 1
    path.write_bytes(data)
    assert "checksum" in run("track", path, "--out", tmp_path / "out", code=1).stderr
    assert len(lines(tmp_path / "out/tracks.jsonl")) == 5
