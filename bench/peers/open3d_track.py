"""A peer: Open3D's coloured ICP, run for each cluster that stands on the table in the first frame.

An object's model is its first view and does not grow. Lengths are in metres.
"""

import argparse
import json
import os
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

import cv2
import numpy as np
import open3d as o3d
from scipy.spatial import cKDTree

registration = o3d.pipelines.registration
Cloud: TypeAlias = o3d.geometry.PointCloud
Vectors: TypeAlias = o3d.utility.Vector3dVector

MAX_RANGE, MIN_HEIGHT, MAX_HEIGHT = 1.7, 0.01, 0.5
CLUSTER_LEAF, CLUSTER_GAP, CLUSTER_POINTS = 0.005, 0.02, 50
MIN_PAIRS, MAX_JUMP = 20, 0.05


@dataclass
class Track:
    model: Cloud  # in the object's frame, whose origin is the first view's centroid
    pose: np.ndarray
    velocity: np.ndarray = field(default_factory=lambda: np.zeros(3))
    spin: np.ndarray = field(default_factory=lambda: np.zeros(3))


def transform(pose: np.ndarray, points: np.ndarray) -> np.ndarray:
    return points @ pose[:3, :3].T + pose[:3, 3]


def above_table(depth: np.ndarray, rgb: np.ndarray, k: np.ndarray) -> tuple[Cloud, np.ndarray]:
    """The points above the table and their pixels. The table is fitted in every frame: the camera may move."""
    x = ((np.arange(depth.shape[1]) - k[0, 2]) / k[0, 0]).astype(np.float32)[None, :]
    y = ((np.arange(depth.shape[0]) - k[1, 2]) / k[1, 1]).astype(np.float32)[:, None]
    near = (depth > 0) & (depth * depth * (x * x + y * y + 1) < MAX_RANGE**2)

    def points(rows: np.ndarray, columns: np.ndarray) -> Vectors:
        z = depth[rows, columns].astype(float)
        return Vectors(np.column_stack([x[0, columns] * z, y[rows, 0] * z, z]))

    rows, columns = np.nonzero(near[::10, ::10])
    plane = Cloud(points(10 * rows, 10 * columns)).segment_plane(MIN_HEIGHT, 3, 50)[0]
    a, b, c, d = (plane * np.sign(plane[3])).astype(np.float32)  # The camera is above the table.
    height = depth * (a * x + (b * y + c)) + d
    pixels = np.flatnonzero(near & (height > MIN_HEIGHT) & (height < MAX_HEIGHT))
    cloud = Cloud(points(*np.divmod(pixels, depth.shape[1])))
    cloud.colors = Vectors(rgb.reshape(-1, 3)[pixels] / 255)
    return cloud, pixels


def start_tracks(foreground: Cloud, args: argparse.Namespace) -> list[Track]:
    cloud = foreground.voxel_down_sample(CLUSTER_LEAF)
    clusters = np.array(cloud.cluster_dbscan(CLUSTER_GAP, 1))
    tracks = []
    for cluster in np.flatnonzero(np.bincount(clusters) >= CLUSTER_POINTS):
        model, pose = cloud.select_by_index(np.flatnonzero(clusters == cluster)), np.eye(4)
        pose[:3, 3] = model.get_center()
        model.translate(-pose[:3, 3])
        if args.leaf > CLUSTER_LEAF:
            model = model.voxel_down_sample(args.leaf)
        tracks.append(Track(model, pose))
    return tracks


def align(model: Cloud, seen: Cloud, args: argparse.Namespace) -> np.ndarray | None:
    """The motion that lays the model on the points seen, found from coarse to fine; None if the fit fails."""
    if len(seen.points) < MIN_PAIRS:
        return None
    seen.estimate_normals(o3d.geometry.KDTreeSearchParamHybrid(3 * args.leaf, 20))
    motion, stop = np.eye(4), registration.ICPConvergenceCriteria(1e-4, 1e-5, args.iterations)
    for distance in args.distances:
        kernel = registration.TukeyLoss(args.kernel_width * distance)
        method = registration.TransformationEstimationForColoredICP(args.geometry, kernel)
        try:
            fit = registration.registration_colored_icp(model, seen, distance, motion, method, stop)
        except RuntimeError:  # Open3D raises when it finds no pairs.
            return None
        motion = fit.transformation
    return motion if len(fit.correspondence_set) >= MIN_PAIRS and np.linalg.norm(motion[:3, 3]) < MAX_JUMP else None


def follow(track: Track, cloud: Cloud, args: argparse.Namespace) -> None:
    """Moves the track to this frame. If the fit fails, the track waits where it was."""
    pose = track.pose.copy()
    pose[:3, 3] += args.momentum * track.velocity
    pose[:3, :3] = cv2.Rodrigues(args.momentum * track.spin)[0] @ pose[:3, :3]
    track.velocity, track.spin = np.zeros(3), np.zeros(3)

    # ICP runs in the object's frame, so that its rotations are about the object and not the camera.
    margin = 1.5 * max(args.distances)
    low, high = track.model.get_min_bound(), track.model.get_max_bound()
    box = o3d.geometry.AxisAlignedBoundingBox(low - margin, high + margin)
    motion = align(track.model, Cloud(cloud).transform(np.linalg.inv(pose)).crop(box), args)
    if motion is not None:
        pose = pose @ motion
        track.velocity = (pose - track.pose)[:3, 3]
        track.spin = cv2.Rodrigues(pose[:3, :3] @ track.pose[:3, :3].T)[0].ravel()
        track.pose = pose


def label(shape: tuple[int, ...], foreground: Cloud, pixels: np.ndarray, tracks: list[Track],
          max_distance: float) -> np.ndarray:
    """Each pixel above the table takes the id of the nearest moved model."""
    models = [transform(track.pose, np.asarray(track.model.points)) for track in tracks]
    ids = np.repeat(np.arange(1, len(models) + 1), [len(model) for model in models])
    tree = cKDTree(np.concatenate(models), balanced_tree=False)
    nearest = tree.query(np.asarray(foreground.points), distance_upper_bound=max_distance)[1]
    labels = np.zeros(shape, np.uint16)
    labels.flat[pixels] = np.append(ids, 0)[nearest]  # A miss is reported as one past the last index.
    return labels


def read_image(path: Path, flags: int) -> np.ndarray:
    image = cv2.imread(str(path), flags)
    if image is None:
        raise SystemExit(f"cannot read {path}")
    return image


def clocks() -> np.ndarray:
    """Wall time and process CPU time, in milliseconds."""
    return 1000 * np.array([time.perf_counter(), time.process_time()])


def run(args: argparse.Namespace) -> None:
    cameras = json.loads((args.scene / "scene_camera.json").read_text())
    (args.result / "labels").mkdir(parents=True, exist_ok=True)
    tracks: list[Track] = []
    lines = []
    for frame in range(len(cameras)):
        camera = cameras[str(frame)]
        depth = read_image(args.scene / f"depth/{frame:06}.png", cv2.IMREAD_UNCHANGED)
        rgb = cv2.cvtColor(read_image(args.scene / f"rgb/{frame:06}.jpg", cv2.IMREAD_COLOR), cv2.COLOR_BGR2RGB)

        began = clocks()
        metres = depth * np.float32(camera["depth_scale"] / 1000)
        foreground, pixels = above_table(metres, rgb, np.reshape(camera["cam_K"], (3, 3)))
        cloud = foreground.voxel_down_sample(args.leaf)
        if frame == 0 and not (tracks := start_tracks(foreground, args)):
            raise SystemExit("nothing stands on the table in the first frame")
        tracking_began = clocks()
        if frame > 0:
            for track in tracks:
                follow(track, cloud, args)
        tracker_ms, tracker_cpu_ms = (clocks() - tracking_began) / len(tracks)
        labels = label(depth.shape, foreground, pixels, tracks, args.label_distance)
        compute_ms, cpu_ms = clocks() - began

        cv2.imwrite(str(args.result / f"labels/{frame:06}.png"), labels)
        objects = [{"id": number, "camera_from_object": track.pose.tolist()} for number, track in enumerate(tracks, 1)]
        lines.append({"frame": frame, "compute_ms": compute_ms, "cpu_ms": cpu_ms, "tracker_ms_per_object": tracker_ms,
                      "tracker_cpu_ms_per_object": tracker_cpu_ms, "objects": objects})
    (args.result / "tracks.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("scene", type=Path)
    parser.add_argument("result", type=Path)
    parser.add_argument("--leaf", type=float, default=0.005, help="voxel size")
    parser.add_argument("--distances", type=float, nargs="+", default=[0.02, 0.008], help="pair limit of each pass")
    parser.add_argument("--iterations", type=int, default=10, help="at most, in each pass")
    parser.add_argument("--kernel-width", type=float, default=0.5, help="Tukey's width, as a share of the pair limit")
    parser.add_argument("--geometry", type=float, default=0.99, help="weight of shape against colour")
    parser.add_argument("--momentum", type=float, default=0.7, help="share of the last velocity that is kept")
    parser.add_argument("--label-distance", type=float, default=0.015, help="from a pixel to its model, at most")
    args = parser.parse_args()
    o3d.utility.set_verbosity_level(o3d.utility.VerbosityLevel.Error)
    o3d.utility.set_max_threads(int(os.environ.get("OMP_NUM_THREADS", "0")))
    o3d.utility.random.seed(0)
    run(args)


if __name__ == "__main__":
    main()
