from __future__ import annotations

from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._convert import Path, Pose, Unit, metres_in, numbers, to_json
from ._core import Frame

Script: TypeAlias = Literal["handle", "orbit", "errand", "fetch"]


class Shot(NamedTuple):
    """One simulated frame, with true odometry, and its truth."""

    frame: Frame
    labels: NDArray[np.uint16]
    """Things count from 1, and a hand is 65535."""
    camera_from_things: list[Pose]


class Simulator:
    """A Kinect before a table with up to 12 meshes on it; without any, a carton, a can, a mug and a bottle.

    The table is the world's plane z = 0.
    """

    def __init__(self, *meshes: Path, unit: Unit | None = None, width: int = 640, seed: int = 0) -> None:
        self._core = _core.Simulation(meshes, metres_in(unit), width, seed)

    def shoot(self, world_from_camera: ArrayLike | None = None, *, time: float = 0.0, script: Script | None = None) -> Shot:
        """The view of still things, or of a moment of a script, from a pose or else the script's own. `time` chooses the noise."""
        return Shot(*self._core.shoot(script and to_json(script), time, numbers(world_from_camera)))

    def write(self, out: Path, *, script: Script = "handle", count: int = 240, odometry: bool = False) -> None:
        """What `keepsight simulate` writes: a BOP scene with its truth, at 30 frames a second."""
        self._core.write(out, to_json(script), count, odometry)


def look_at(eye: ArrayLike, target: ArrayLike = (0, 0, 0)) -> Pose:
    """`world_from_camera` of a camera at `eye` that looks at `target`, with the world's z axis upwards in its image."""
    return _core.look_at(np.asarray(eye, float).tolist(), np.asarray(target, float).tolist())
