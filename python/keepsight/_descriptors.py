"""The two papers' descriptors, by themselves."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._convert import Pick, coloured, to_json
from ._core import Frame
from ._errors import InputError
from ._frames import Camera, Intake
from ._naming import focus


class Jcsd:
    """A Joint Color-Spatial Descriptor: the density of an object's points over space and eight colour ranges.

    `points` are in the object's frame. `densities` is indexed by x, y, z and range, and its first node is at `origin`.
    """

    def __init__(self, points: ArrayLike, colours: ArrayLike | None = None) -> None:
        self._given = coloured(points, colours)
        self._core = _core.Jcsd(*self._given)
        cell, origin, shape, densities = self._core.grid()
        self.cell: float = cell
        self.origin: NDArray[np.float64] = np.array(origin)
        self.densities: NDArray[np.float32] = densities.reshape(*shape[::-1], 8).transpose(2, 1, 0, 3)

    def __reduce__(self) -> tuple[type[Jcsd], tuple[object, ...]]:
        return Jcsd, self._given

    def __repr__(self) -> str:
        return f"<Jcsd of {'x'.join(map(str, self.densities.shape[:3]))} nodes, {1e3 * self.cell:.0f} mm apart>"

    def score(self, points: ArrayLike, colours: ArrayLike | None, poses: ArrayLike, *, threads: int | None = None) -> NDArray[np.float64]:
        """For each `camera_from_object` among `poses`, the sum of the likelihoods of points in the camera's frame."""
        array = np.ascontiguousarray(poses, float)
        if array.shape[-2:] != (4, 4):
            raise InputError(f"poses have the shape {array.shape}; it must end in (4, 4)")
        return np.reshape(self._core.score(*coloured(points, colours), array.reshape(-1, 16), threads), array.shape[:-2])


@dataclass(eq=False, kw_only=True)
class Description:
    """One view's heat-kernel descriptor. The published method gives `pvhk`, and the default one the rest."""

    compute_ms: float = field(repr=False)
    pvhk: NDArray[np.float64] | None = None
    """The boundary's 32 temperatures."""
    profile: NDArray[np.float64] | None = None
    """Their logarithms, from where the first harmonic is warmest."""
    eigenvalues: NDArray[np.float64] | None = None
    area: float | None = None
    extents: NDArray[np.float64] | None = None
    colour_ranges: NDArray[np.float64] | None = None
    heat: NDArray[np.float64] | None = field(default=None, repr=False)
    """Each vertex's x, y and z, and its temperature at three times."""


def describe(
    depth: Frame | ArrayLike,
    rgb: ArrayLike | None = None,
    *,
    camera: Camera | None = None,
    mask: ArrayLike | None = None,
    method: Literal["verified", "pvhk"] = "verified",
    heat: bool = False,
    pick: Pick | None = None,
    workspace: Sequence[float] | None = None,
) -> Description:
    """The Partial View Heat Kernel of the object that `mask` or `pick` marks, or else of the one on the support."""
    frame = Intake(camera).frame(depth, rgb, mask, None, None)
    fields = json.loads(_core.Describer(to_json(method), to_json(focus(pick, workspace)), heat).step(frame))
    return Description(**fields | {name: np.array(value) for name, value in fields.items() if isinstance(value, list)})
