"""The node, as a camera driver and a listener on Cyclone DDS meet it."""

import itertools
import re
import signal
import subprocess
import time
from dataclasses import replace

import cv2
import numpy as np
import pytest
from conftest import COMMAND, FRAMES, run
from scipy.spatial.transform import Rotation

import bags
from dds_peer import LATCHED, Peer, packed, play, serialised, stamp_ns

M = bags.Messages("mcap")
DOMAINS = itertools.count(1)
DETECTIONS = "vision_msgs/msg/Detection3DArray"
TRIGGER = b"\0\1\0\0\0"


class Rig:
    """A node and a peer, in a domain of their own."""

    def __init__(self, log, words, prefix="/keepsight", **environment):
        self.domain, self.log, self.prefix = next(DOMAINS), log, prefix
        # The peer comes first, since it refuses any network but loopback.
        self.peer = Peer(self.domain)
        with log.open("w") as file:
            environment["ROS_DOMAIN_ID"] = str(self.domain)
            self.node = subprocess.Popen([COMMAND, "ros", *map(str, words)], env=environment, stdout=file, stderr=file)
        self.detections = self.peer.listen(f"{prefix}/detections", DETECTIONS)

    def offer(self, shots, *form, **names):
        records = list(M.camera(shots[:1], *form, **names))
        self.peer.offer_all(records)
        self.peer.wait_for_readers(name for name, _, _ in records)

    def show(self, shots, *form, **names):
        """One frame at a time, so that a busy machine drops none."""
        results = []
        for shot in shots:
            self.peer.send_all(packed(sorted(M.camera([shot], *form, **names), key=lambda record: record[0] != "/tf")))
            results += heard(self.detections, 1)
        return results

    def said(self, words):
        deadline = time.monotonic() + 30
        while words not in self.log.read_text():
            assert time.monotonic() < deadline, self.log.read_text()
            time.sleep(0.05)

    def learn(self, name, number):
        arrays = [np.array([], kind) for kind in (np.uint8, bool, np.int64, float)]
        value = M.make("rcl_interfaces/ParameterValue", 2, False, number, 0.0, "", *arrays, [])
        request = M.make("rcl_interfaces/ParameterEvent", M.header(0, "").stamp, "abc", [], [], [])
        request.new_parameters = [M.make("rcl_interfaces/Parameter", name, value)]
        # A request is one list of parameters, as an event holds after its first 16 bytes.
        data = serialised(request)
        return self.peer.call(f"{self.prefix}/learn", "rcl_interfaces/srv/SetParametersAtomically", data[:4] + data[20:])


@pytest.fixture
def start(tmp_path):
    rigs = []

    def start(*words, **options):
        rigs.append(Rig(tmp_path / f"{len(rigs)}.log", words, **options))
        return rigs[-1]

    yield start
    for rig in rigs:
        rig.node.send_signal(signal.SIGINT)
    for rig in rigs:
        try:
            assert rig.node.wait(20) == 0
        finally:
            rig.node.kill()


def heard(listener, count):
    messages = []
    while len(messages) < count:
        assert listener.wait(20), f"only {len(messages)} of {count} came"
        messages += listener.take()
    return messages


def matrix(position, turn):
    pose = np.eye(4)
    pose[:3] = np.c_[Rotation.from_quat([turn.x, turn.y, turn.z, turn.w]).as_matrix(), [position.x, position.y, position.z]]
    return pose


def poses(message):
    found = [detection.results[0].pose.pose for detection in message.detections]
    return np.array([matrix(pose.position, pose.orientation) for pose in found])


def later(shots, seconds):
    return [replace(shot, stamp_ns=shot.stamp_ns + round(seconds * 1e9)) for shot in shots]


@pytest.mark.parametrize("form", [("16UC1", "rgb8"), ("32FC1", "bgr8"), ("png", "png")])
def test_it_publishes_the_commands_results(form, start, shots, scene, track, folder_poses, tmp_path):
    rig = start("--world-frame", "odom")
    labels = rig.peer.listen("/keepsight/labels", "sensor_msgs/msg/Image")
    markers = rig.peer.listen("/keepsight/markers", "visualization_msgs/msg/MarkerArray")
    transforms = rig.peer.listen("/tf", "tf2_msgs/msg/TFMessage")
    rig.offer(shots, *form)
    results = rig.show(shots, *form)
    assert [(stamp_ns(message), message.header.frame_id) for message in results] == [(shot.stamp_ns, "odom") for shot in shots]
    wanted = folder_poses[:, -1:] @ folder_poses[:, :-1]
    np.testing.assert_allclose([poses(message) for message in results], wanted, atol=1e-4)

    links = [link for message in heard(transforms, FRAMES) for link in message.transforms][-4:]
    assert [(link.header.frame_id, link.child_frame_id) for link in links] == [("odom", f"keepsight_object_{n}") for n in range(1, 5)]
    np.testing.assert_allclose([matrix(link.transform.translation, link.transform.rotation) for link in links], wanted[-1], atol=1e-4)
    assert {marker.id for marker in heard(markers, FRAMES)[-1].markers} >= {1, 2, 3, 4}

    track(scene)
    image = heard(labels, FRAMES)[-1]
    written = cv2.imread(str(tmp_path / f"out/labels/{FRAMES - 1:06}.png"), cv2.IMREAD_UNCHANGED)
    assert image.header.frame_id == bags.OPTICAL and np.mean(image.data.view("<u2").reshape(written.shape) != written) < 1e-4


def test_at_full_rate_each_frame_is_tracked_or_counted(start, shots, folder_poses):
    rig, cycle = start(), list(itertools.islice(itertools.cycle([*range(FRAMES), *range(FRAMES - 2, 0, -1)]), 90))
    stream = [replace(shots[index], stamp_ns=round(1e9 + number * 1e9 / 30)) for number, index in enumerate(cycle)]
    rig.offer(shots)
    frames = [packed(M.camera([shot])) for shot in stream]
    results = {stamp_ns(message): poses(message) for message, _ in play(rig.peer, frames, rig.detections)}
    wanted = {shot.stamp_ns: (folder_poses[index, -1] @ folder_poses[index, :-1]) for shot, index in zip(stream, cycle, strict=True)}
    assert results
    for stamp, found in results.items():
        assert np.linalg.norm(found[:, None, :3, 3] - wanted[stamp][:, :3, 3], axis=2).min(0).max() < 0.01
    # At one stroke, these are more than any tracker keeps up with.
    burst = [later(stream[-1:], number / 30)[0] for number in range(1, 41)]
    frames = [packed(M.camera(burst))]
    answered = len(list(play(rig.peer, frames, rig.detections)))
    rig.show(later(burst[-1:], 0.1))
    rig.node.send_signal(signal.SIGINT)
    rig.said("Tracked")
    counts = re.findall(r"(\d+) (?:frames|depth images? (?:had to be dropped|went missing))", rig.log.read_text().split("Tracked")[1])
    assert answered and sum(map(int, counts)) == len(stream) + len(burst) + 1, rig.log.read_text()


def test_it_goes_on_after_ctrl_z(start, shots):
    rig = start()
    rig.offer(shots)
    before = rig.show(shots[:2])[-1]
    rig.node.send_signal(signal.SIGSTOP)
    time.sleep(0.2)
    rig.node.send_signal(signal.SIGCONT)
    for shot in (later(shots[1:2], number / 5)[0] for number in range(1, 100)):
        rig.peer.send_all(packed(M.camera([shot])))
        if rig.detections.wait(0.2) and (after := rig.detections.take()):
            break
    np.testing.assert_allclose(poses(after[0])[:, :3, 3], poses(before)[:, :3, 3], atol=0.003)


def test_names_follow_the_namespace_and_remapping(start, shots):
    rules = ["__ns:=/left", "__node:=eyes", "depth:=/b/aligned_depth_to_color/image_raw", "/tf:=/left/tf"]
    rig = start("--ros-args", *itertools.chain(*(("-r", rule) for rule in rules)), prefix="/left/eyes", ROS_LOCALHOST_ONLY="1")
    unposed = [replace(shot, world_from_camera=None) for shot in shots]
    transforms = rig.peer.listen("/left/tf", "tf2_msgs/msg/TFMessage")
    graph = rig.peer.listen("ros_discovery_info", "rmw_dds_common/msg/ParticipantEntitiesInfo", LATCHED)
    rig.peer.offer_all(M.camera(unposed[:1], name="/a"))
    rig.offer(unposed, name="/b")
    assert rig.show(unposed[:2], name="/b")[-1].header.frame_id == "left/eyes_world"
    links = {link.child_frame_id: link.header.frame_id for link in heard(transforms, 1)[0].transforms}
    assert links["left/eyes_world"] == bags.OPTICAL and links["left/eyes_object_1"] == "left/eyes_world"
    assert b"/left\0" in graph.raw()[-1]
    assert not rig.peer.writers["/a/color/image_raw"].get_publication_matched_status().current_count


def test_it_says_what_is_missing_and_outlives_the_camera(start, shots):
    rig = start()
    stranger = Peer(next(DOMAINS))
    stranger.offer_all(M.camera(shots[:1]))
    rig.said(f"waiting for a camera: domain {rig.domain}")
    rig.offer(shots)
    before = rig.show(later(shots, 100))[-1]
    rig.said("/camera/color/image_raw is silent")
    rig.peer.send("/camera/color/image_raw", b"\0\1\0\0not an image")

    rig.peer.writers.clear()
    rig.offer(shots)
    after = rig.show([replace(shots[-1], stamp_ns=shot.stamp_ns) for shot in shots[:3]])[-1]
    assert stamp_ns(after) == shots[2].stamp_ns and [found.id for found in after.detections] == ["1", "2", "3", "4"]
    np.testing.assert_allclose(poses(after)[:, :3, 3], poses(before)[:, :3, 3], atol=0.003)


def test_it_learns_and_forgets_when_asked(start, shots, tmp_path):
    library = tmp_path / "things.ksl"
    rig = start("--library", library)
    next_views = rig.peer.listen("/keepsight/next_view", "geometry_msgs/msg/PoseStamped")
    rig.offer(shots)
    rig.show(shots)
    done, words = rig.learn("ghost", 99)
    assert not done and "99" in words and not library.exists()
    assert rig.learn("tasse à café", 1)[0] and rig.learn("other", 2)[0] and not rig.learn("other", 3)[0]
    assert all(name in run("library", library).stdout for name in ("tasse à café", "other"))
    named = rig.show([replace(shot, stamp_ns=at.stamp_ns) for shot, at in zip(shots[::-1], later(shots, 1), strict=True)])
    # For what has no name yet, it proposes to swing about it, so that it keeps its place in the image.
    view = heard(next_views, 1)[-1]
    proposed, places = matrix(view.pose.position, view.pose.orientation), poses(named[-1])[:, :, 3].T
    slips = [np.linalg.norm((np.linalg.inv(proposed) - np.linalg.inv(shot.world_from_camera)) @ places, axis=0).min() for shot in shots]
    assert view.header.frame_id == "odom" and min(slips) < 0.03 and np.linalg.norm(proposed - shots[0].world_from_camera) > 0.2
    assert named[-1].detections[0].results[0].hypothesis.class_id == "tasse à café"

    assert rig.peer.call("/keepsight/reset", "std_srvs/srv/Trigger", TRIGGER)[0]
    empty = [replace(shot, millimetres=np.full_like(shot.millimetres, 1000)) for shot in later(shots[:1], 2)]
    assert rig.show(empty)[0].detections == []


def test_without_services_nothing_takes_calls(start, shots):
    rig = start("--no-services")
    rig.peer.offer("rq/keepsight/resetRequest", "std_srvs/srv/Trigger_Request")
    rig.offer(shots)
    assert rig.show(shots[:1]) and not rig.peer.writers["rq/keepsight/resetRequest"].get_publication_matched_status().current_count


@pytest.mark.parametrize(
    ("words", "variables", "cause"), [(["--backend", "gpu"], {}, "Vulkan driver"), ([], {"ROS_DOMAIN_ID": "233"}, "232")]
)
def test_it_refuses_to_start_with_what_cannot_work(words, variables, cause):
    Peer(next(DOMAINS))
    assert cause in run("ros", *words, code=1, timeout=30, env={"VK_DRIVER_FILES": "/nonexistent.json"} | variables).stderr
