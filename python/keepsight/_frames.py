"""Cameras and recordings."""

from __future__ import annotations

import json
import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, asdict, dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._convert import Path, colour_pixels, depth_pixels, ids, numbers, to_json
from ._core import Frame
from ._errors import InputError

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from ._settings import Reading

DEFAULT_FPS = 30


@dataclass(frozen=True)
class Camera:
    """A camera's calibration, in pixels. It is the colour camera's, where there are two."""

    width: int | None
    height: int | None
    fx: float
    fy: float
    cx: float
    cy: float
    _: KW_ONLY
    depth_scale: float | None = None
    """Metres for each unit of depth. Without it, whole numbers are millimetres and floats are metres."""
    distortion: Sequence[float] = ()
    """As OpenCV orders them. It is taken out of the images, and labels are of the undistorted picture."""
    distortion_model: str = field(default="plumb_bob", repr=False)
    """Or `equidistant`, for a fisheye."""
    depth_camera: Camera | None = None
    """Where depth is not registered to colour yet."""
    colour_from_depth: ArrayLike | None = field(default=None, repr=False)

    @classmethod
    def from_matrix(cls, matrix: ArrayLike, width: int | None = None, height: int | None = None, **more: Any) -> Camera:
        """From a 3x3 camera matrix."""
        values = np.asarray(matrix, float).ravel().tolist()
        if len(values) != 9 or values[6:] != [0, 0, 1]:
            raise InputError(f"{values} is not a camera matrix; its rows are (fx, 0, cx), (0, fy, cy) and (0, 0, 1)")
        return cls(width, height, values[0], values[4], values[2], values[5], **more)

    @classmethod
    def read(cls, path: Path) -> Camera:
        """From any calibration file that the command takes."""
        found = info(path)
        if found["kind"] != "camera":
            raise InputError(f"{path} holds a {found['kind']}, and is no calibration file")

        def camera(fields: dict[str, Any], **more: Any) -> Camera:
            names = "width", "height", "fx", "fy", "cx", "cy", "distortion", "distortion_model"
            return cls(**{name: fields[name] for name in names}, **more)

        depth = found["depth_camera"]
        pair = {"depth_camera": camera(depth), "colour_from_depth": depth["colour_from_depth"]} if depth else {}
        return camera(found, depth_scale=found["metres_per_unit"], **pair)

    @property
    def matrix(self) -> np.ndarray:
        return np.array([[self.fx, 0, self.cx], [0, self.fy, self.cy], [0, 0, 1]], float)


class Intake:
    """Makes frames of one camera's arrays."""

    def __init__(self, camera: Camera | None) -> None:
        self._core, self._next_ns = None, 0.0
        if camera is not None:
            if not isinstance(camera, Camera):
                raise InputError(f"camera is a {type(camera).__name__}; give a keepsight.Camera, such as Camera.from_matrix(K)")
            own = asdict(camera) | {"depth_scale": None}
            both = {"colour": own, "depth": own["depth_camera"], "colour_from_depth": own["colour_from_depth"]}
            self._core = _core.Intake(to_json(both if camera.depth_camera else own), camera.depth_scale)

    def frame(
        self,
        depth: Frame | ArrayLike,
        rgb: ArrayLike | None,
        mask: ArrayLike | None,
        time: float | None,
        world_from_camera: ArrayLike | None,
    ) -> Frame:
        if time is not None and not (math.isfinite(time) and abs(time) < 9e9):
            raise InputError(f"time is {time}; give it in seconds")
        stamp_ns = None if time is None else round(float(time) * 1e9)
        pose, marks = numbers(world_from_camera), None if mask is None else ids(mask)
        if isinstance(depth, Frame):
            if rgb is not None:
                raise InputError("a Frame has its own colour; leave out rgb")
            return depth if stamp_ns is None and pose is None and marks is None else _core.amended(depth, marks, stamp_ns, pose)
        if self._core is None:
            raise InputError("arrays need a calibration; give a keepsight.Camera first")
        now_ns = self._next_ns if stamp_ns is None else stamp_ns
        frame = self._core.frame(depth_pixels(depth), None if rgb is None else colour_pixels(rgb), marks, round(now_ns), pose)
        self._next_ns = now_ns + 1e9 / DEFAULT_FPS
        return frame


class Recording:
    """The frames of a bag, a folder or a cloud, decoded as they are asked for. It can be gone through once."""

    def __init__(self, path: Path, *, masks: bool = False, threads: int | None = None, **reading: Unpack[Reading]) -> None:
        self._path, self._core = path, _core.Recording(path, to_json({**reading, "masks": masks}), threads)

    def __iter__(self) -> Recording:
        return self

    def __next__(self) -> Frame:
        frame = self._core.next()
        if frame is None:
            raise StopIteration
        return frame

    def __len__(self) -> int:
        """How many depth images are still to come."""
        return self._core.frames_left()

    def __repr__(self) -> str:
        return f"<Recording {str(self._path)!r}: {self.origin['format']}, {len(self)} frames left>"

    @property
    def origin(self) -> dict[str, Any]:
        """The topics or files that were chosen, and the names of the frames."""
        return dict(json.loads(self._core.origin()))

    @property
    def warnings(self) -> list[str]:
        """What was noticed on opening, and what has been lost so far."""
        return self._core.warnings()


def open(path: Path, *, masks: bool = False, threads: int | None = None, **reading: Unpack[Reading]) -> Recording:
    """Opens a recording. With `masks`, each frame has its picture in the input's `masks/` folder."""
    return Recording(path, masks=masks, threads=threads, **reading)


def info(path: Path, *, verify: bool = False, **reading: Unpack[Reading]) -> dict[str, Any]:
    """What `keepsight info --json` prints. With `verify`, every frame is decoded."""
    return dict(json.loads(_core.info(path, to_json(reading), verify)))
