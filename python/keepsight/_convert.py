"""From what callers give to what the compiled half takes."""

import json
import os
from collections.abc import Sequence
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._errors import InputError

Path: TypeAlias = str | os.PathLike[str]
Pose: TypeAlias = NDArray[np.float64]
Pick: TypeAlias = Sequence[float]
"""A pixel (x, y), or a box (left, top, right, bottom)."""
Unit: TypeAlias = Literal["m", "cm", "mm", "in"]
Pixels: TypeAlias = tuple[NDArray[np.uint8], str]


def to_json(value: object) -> str:
    def plain(other: Any) -> Any:
        if isinstance(other, slice):
            return ":".join("" if part is None else str(part) for part in (other.start, other.stop, other.step))
        return os.fspath(other) if isinstance(other, os.PathLike) else other.tolist()

    try:
        return json.dumps(value, default=plain, allow_nan=False)
    except (AttributeError, ValueError) as error:
        raise InputError(f"settings must be finite numbers, text or lists, and not all of these are: {value}") from error


def whole(pick: Pick | None) -> list[int] | None:
    return None if pick is None else [max(0, round(float(number))) for number in pick]


def metres_in(unit: Unit | None) -> float | None:
    units = {None: None, "m": 1.0, "cm": 0.01, "mm": 0.001, "in": 0.0254}
    if unit not in units:
        raise InputError(f"unit is {unit!r}; it must be m, cm, mm or in")
    return units[unit]


def numbers(pose: ArrayLike | None) -> list[float] | None:
    return None if pose is None else np.asarray(pose, float).ravel().tolist()


def _plane(name: str, image: ArrayLike) -> NDArray[Any]:
    array = np.asarray(image)
    array = array[..., 0] if array.shape[2:] == (1,) else array
    if array.ndim != 2 or array.dtype.kind not in "buif":
        raise InputError(f"{name} is {array.dtype} of shape {array.shape}; it must be numbers of shape (height, width)")
    return array


def depth_pixels(depth: ArrayLike) -> Pixels:
    array = _plane("depth", depth)
    if array.itemsize == 1:
        raise InputError(f"depth is {array.dtype}, so it is a picture of depth; give 16-bit millimetres or floats in metres")
    if array.dtype.kind != "f" and array.dtype != np.uint16:
        array = np.where((array > 0) & (array < np.uint32(1 << 16)), array, 0)
    kind, encoding = ("<f4", "32FC1") if array.dtype.kind == "f" else ("<u2", "16UC1")
    return np.ascontiguousarray(array, kind)[..., None].view(np.uint8), encoding


def levels(name: str, colours: ArrayLike) -> NDArray[np.uint8]:
    """Whole numbers from 0 to 255, or floats from 0 to 1."""
    array = np.asarray(colours)
    if array.dtype == np.uint8:
        return array
    most = 1 if array.dtype.kind == "f" else 255
    if array.dtype.kind not in "uif" or not ((array >= 0) & (array <= most)).all():
        raise InputError(f"{name} is {array.dtype} with values outside 0 to {most}; give uint8, or floats from 0 to 1")
    return np.rint(array * (255 / most)).astype(np.uint8)


def colour_pixels(rgb: ArrayLike) -> Pixels:
    array = levels("rgb", rgb)
    array = array[..., None] if array.ndim == 2 else array
    encoding = {(1,): "mono8", (3,): "rgb8", (4,): "rgba8"}.get(array.shape[2:])
    if encoding is None:
        raise InputError(f"rgb has the shape {array.shape}; it must be (height, width), with 3 or 4 channels last")
    # OpenCV's users pass bgr[..., ::-1], which NumPy would take longer to copy than a frame takes to track.
    if encoding == "rgb8" and array.strides[2] < 0:
        array, encoding = array[..., ::-1], "bgr8"
    return np.ascontiguousarray(array), encoding


def ids(mask: ArrayLike) -> NDArray[np.uint16]:
    array = _plane("mask", mask)
    converted = array.astype(np.uint16)
    if not np.array_equal(converted, array):
        raise InputError("mask must hold booleans, or whole numbers from 0 to 65535")
    return converted


def coloured(points: ArrayLike, colours: ArrayLike | None) -> tuple[NDArray[np.float32], NDArray[np.uint8]]:
    places = np.ascontiguousarray(points, np.float32)
    paints = np.full(places.shape, 180, np.uint8) if colours is None else np.ascontiguousarray(levels("colours", colours))
    if places.shape[1:] != (3,) or paints.shape != places.shape:
        raise InputError(f"points and colours have the shapes {places.shape} and {paints.shape}; both must be (count, 3)")
    return places, paints
