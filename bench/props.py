"""What stands in a scene: scanned objects, the room, a hand and a board."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import trimesh
from numpy.typing import ArrayLike
from scipy.spatial import cKDTree

from camera import Body, Mesh, transform

HAND, BOARD = 254, 253
HAND_COLOURS = [(214, 160, 130), (120, 78, 56), (150, 152, 156), (60, 110, 200)]  # Skin, skin, metal, glove.


@dataclass
class Thing:
    """A scanned object, moved so that its origin is the centre of its bounding box."""

    name: str
    mesh: Mesh
    points: np.ndarray
    size: np.ndarray

    @property
    def radius(self) -> float:
        return float(np.linalg.norm(self.points[:, :2], axis=1).max())


def load_thing(folder: Path) -> Thing:
    scan = trimesh.load(folder / "textured.obj", force="mesh", process=False)
    vertices = np.array(scan.vertices) - scan.bounds.mean(axis=0)
    texture = cv2.resize(np.array(scan.visual.material.image.convert("RGB")), (512, 512),
                         interpolation=cv2.INTER_AREA)
    mesh = Mesh(vertices, np.array(scan.faces), np.array(scan.visual.uv), texture)
    points = trimesh.sample.sample_surface(trimesh.Trimesh(vertices, scan.faces), 4000, seed=0)[0]
    return Thing(folder.name, mesh, np.array(points), np.array(scan.extents))


def travel_to_contact(moving: np.ndarray, still: np.ndarray, direction: np.ndarray) -> float:
    """How far one set of surface points can move along `direction` before it meets the other."""
    tree, travel = cKDTree(still), 0.0
    while travel < 1:
        gap = tree.query(moving + travel * direction)[0].min()
        if gap < 0.002:
            return travel
        travel += gap - 0.0015
    raise ValueError("the two objects never meet")


def _painted(shape: trimesh.Trimesh, rgb: tuple[int, int, int]) -> Mesh:
    return Mesh(np.array(shape.vertices), np.array(shape.faces), np.zeros((len(shape.vertices), 2)),
                np.array([[rgb]], np.uint8))


def _sheet(corner: ArrayLike, across: ArrayLike, along: ArrayLike, rgb: ArrayLike, grain: float, rng: np.random.Generator) -> Body:
    steps = 16
    uv = np.stack(np.meshgrid(*[np.linspace(0.001, 0.999, steps + 1)] * 2), -1).reshape(-1, 2)
    vertices = np.array(corner) + uv[:, :1] * np.array(across) + uv[:, 1:] * np.array(along)
    cells = np.array([row * (steps + 1) + column for row in range(steps) for column in range(steps)])
    faces = np.concatenate([np.stack([cells, cells + 1, cells + steps + 1], 1),
                            np.stack([cells + 1, cells + steps + 2, cells + steps + 1], 1)])
    streaks = cv2.resize(rng.normal(1, grain, (96, 8)), (512, 512), interpolation=cv2.INTER_CUBIC)
    texture = (streaks[..., None] * np.array(rgb)).clip(0, 255).astype(np.uint8)
    return Body(Mesh(vertices, faces, uv, texture), np.eye(4), 0)


def room(rng: np.random.Generator) -> list[Body]:
    """A table top at z = 0, a floor below it and a wall behind it."""
    top = [(176, 138, 96), (205, 203, 196), (96, 84, 78)][rng.integers(3)]
    return [_sheet((-0.65, -0.45, 0), (1.3, 0, 0), (0, 0.9, 0), top, 0.06, rng),
            _sheet((-3, -3, -0.75), (6, 0, 0), (0, 6, 0), (110, 112, 120), 0.08, rng),
            _sheet((-3, 1.4, -0.75), (6, 0, 0), (0, 0, 3), (215, 212, 200), 0.02, rng)]


def board(pose: np.ndarray) -> Body:
    return Body(_painted(trimesh.creation.box((0.26, 0.008, 0.36)), (70, 100, 160)), pose, BOARD)


_BALL = trimesh.creation.icosphere(2)


def _limb(start: np.ndarray, end: np.ndarray, radius: float) -> trimesh.Trimesh:
    towards_end = (_BALL.vertices @ (end - start) > 0)[:, None]
    return trimesh.Trimesh(radius * _BALL.vertices + np.where(towards_end, end, start), _BALL.faces,
                           process=False)


def hand(thing: Thing, world_from_thing: np.ndarray, reach: float) -> Body:
    """An arm from the right, whose fingers are on the object's upper half when `reach` is 1."""
    surface = transform(world_from_thing, thing.points)
    low, high = surface.min(axis=0), surface.max(axis=0)
    grip = np.array([*world_from_thing[:2, 3], max(0.3 * low[2] + 0.7 * high[2], high[2] - 0.05)])
    palm = np.array([min(high[0], grip[0] + 0.06) + 0.015, grip[1], high[2] + 0.025])
    wrist = palm + (0.07, 0.01, 0.025)
    limbs = [(palm + (0, side, 0), wrist, 0.02) for side in (-0.02, 0, 0.02)]
    limbs.append((wrist, 0.5 * wrist + (0.5, 0.15, 0.2), 0.032))
    for x, side in [(-0.01, -1), (-0.025, 1), (-0.005, 1), (0.015, 1), (0.035, 1)]:
        target = grip + (x, 0.15 * side, 0)
        tip = surface[np.argmin(((surface - target) ** 2) @ (20, 1, 20))] + (0, 0.008 * side, 0)
        knuckle = np.array([(tip[0] + palm[0]) / 2, tip[1] + 0.008 * side, palm[2] - 0.005])
        limbs += [(palm, knuckle, 0.01), (knuckle, tip, 0.0085)]
    pose = np.eye(4)
    pose[:3, 3] = (1 - reach) * np.array([0.75, 0, 0.3])
    shape = trimesh.util.concatenate([_limb(*limb) for limb in limbs])
    return Body(_painted(shape, HAND_COLOURS[0]), pose, HAND)
