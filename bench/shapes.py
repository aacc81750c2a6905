"""The identification paper's objects, and recordings of them through the Kinect model."""

import json
from pathlib import Path

import cv2
import numpy as np
import trimesh

from camera import Body, Intrinsics, Mesh, capture

LENS = Intrinsics(200, 200, 525.0)
CENTRE = np.array([0, 0, 0.08])


def _at(shape: trimesh.Trimesh, x: float, y: float, z: float) -> trimesh.Trimesh:
    return shape.apply_translation((x, y, z))


def _vessel(bottom: float, top: float, height: float) -> trimesh.Trimesh:
    return trimesh.creation.revolve([(0, 0), (bottom, 0), (top, height), (top - 0.005, height), (bottom - 0.005, 0.01), (0, 0.01)], sections=64)


def _handle(x: float, z: float) -> trimesh.Trimesh:
    arc = [(x + 0.03 * np.cos(angle), 0, z + 0.028 * np.sin(angle)) for angle in np.linspace(-1.57, 1.57, 40)]
    return trimesh.util.concatenate([_at(trimesh.creation.icosphere(1, 0.007), *point) for point in arc])


def shape(name: str) -> trimesh.Trimesh:
    """A box, cup, cylinder, castle, mug or glass, with its middle at CENTRE. A handle points along x."""
    parts = {
        "box": lambda: [trimesh.creation.box((0.14, 0.08, 0.1))],
        "cup": lambda: [_vessel(0.035, 0.05, 0.09), _handle(0.044, 0.05)],
        "cylinder": lambda: [trimesh.creation.cylinder(0.04, 0.15, sections=64)],
        "castle": lambda: [trimesh.creation.box((0.12, 0.09, 0.07)), _at(trimesh.creation.cone(0.03, 0.06), 0.01, 0, 0.035),
                           *(_at(trimesh.creation.cylinder(0.018, 0.11), x, y, 0.02) for x in (-0.06, 0.06) for y in (-0.045, 0.045))],
        "glass": lambda: [_vessel(0.042, 0.042, 0.1)],
        "mug": lambda: [_vessel(0.042, 0.042, 0.1), _handle(0.044, 0.05)],
    }[name]()
    whole = trimesh.util.concatenate(parts)
    return whole.apply_translation((0, 0, CENTRE[2] - whole.bounds[:, 2].mean()))


def record(solid: trimesh.Trimesh, cameras_from_world: list[np.ndarray], folder: Path, rng: np.random.Generator) -> list[np.ndarray]:
    """Writes a BOP folder with depth, masks and exact odometry. Returns the depth images, in metres."""
    mesh = Mesh(np.array(solid.vertices), np.array(solid.faces), np.zeros((len(solid.vertices), 2)), np.full((1, 1, 3), 200, np.uint8))
    cameras, depths = {}, []
    for name in ("depth", "masks"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    first = len(list((folder / "depth").iterdir()))
    if first:
        cameras = json.loads((folder / "scene_camera.json").read_text())
    for frame, pose in enumerate(cameras_from_world, first):
        depth, _, labels = capture([Body(mesh, np.eye(4), 1)], pose, LENS, "kinect", rng)
        cv2.imwrite(str(folder / f"depth/{frame:06}.png"), depth)
        cv2.imwrite(str(folder / f"masks/{frame:06}.png"), labels)
        cameras[str(frame)] = {"cam_K": LENS.matrix.ravel().tolist(), "depth_scale": 1.0,
                               "cam_R_w2c": pose[:3, :3].ravel().tolist(), "cam_t_w2c": (1000 * pose[:3, 3]).tolist()}
        depths.append(depth / 1000)
    (folder / "scene_camera.json").write_text(json.dumps(cameras))
    return depths
