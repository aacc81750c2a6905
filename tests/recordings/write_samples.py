"""Writes the tiny recordings that the Rust property tests and the fuzzers start from: write_samples.py FOLDER

In frame n the depth at column x and row y is 1000 + 10 x + y + n millimetres, but for a hole at the first pixel. The
colour is (10 x, 20 y, n), and the camera is at x = n / 100.
"""

import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
import open3d as o3d

import bags

rows, columns = np.indices((6, 8))
shots = []
for n in range(4):
    pose, depth = np.eye(4), np.where(rows + columns, 1000 + 10 * columns + rows + n, 0).astype(np.uint16)
    pose[0, 3], rgb = n / 100, np.dstack([10 * columns, 20 * rows, np.full_like(rows, n)]).astype(np.uint8)
    shots.append(bags.Shot(bags.START_NS + n * 33_000_000, depth, rgb, np.array([[9, 0, 3.5], [0, 9, 2.5], [0, 0, 1]]), pose))

out = Path(sys.argv[1])
with tempfile.TemporaryDirectory() as scratch:
    for container, depth_encoding, colour in [
        ("mcap-loose", "rvl", "bgr8"),
        ("mcap-zstd", "png", "png"),
        ("mcap-lz4", "32FC1", "rgba8"),
        ("db3", "16UC1", "rgb8"),
        ("bag", "rvl", "rgb8"),
        ("bag-lz4", "16UC1", "png"),
        ("bag-bz2", "16UC1", "bgr8"),
    ]:
        path = bags.write(Path(scratch), container, bags.Messages(container).camera(shots, depth_encoding, colour), container)
        shutil.copy(next(path.glob("*.db3")) if path.is_dir() else path, out)
    made = bags.Messages("bag")
    records = [("/points", shot.stamp_ns, made.cloud(made.header(shot.stamp_ns, "cloud"), shot, np.eye(3))) for shot in shots]
    records += [("/tf", shot.stamp_ns, made.tf(shot.stamp_ns, "odom", "cloud", shot.world_from_camera)) for shot in shots]
    shutil.copy(bags.write(Path(scratch), "bag", records, "cloud"), out)

cloud = o3d.geometry.PointCloud(o3d.utility.Vector3dVector(np.dstack([columns / 100, rows / 100, np.ones_like(rows)]).reshape(-1, 3)))
for name in "binary.pcd", "compressed.pcd", "binary.ply":
    o3d.io.write_point_cloud(str(out / name), cloud.paint_uniform_color([1, 0, 0]), compressed=name.startswith("compressed"))
