"""What comes out. All of it is plain data, and pickles."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._convert import Pose


@dataclass(eq=False, slots=True)
class Identity:
    """The object of a library that a track has been found to be."""

    name: str
    probability: float
    camera_from_model: Pose = field(repr=False)
    """The pose of the mesh or model that it was learned from, in that source's own origin and axes."""


@dataclass(eq=False, slots=True, repr=False)
class TrackedObject:
    """One object in one frame."""

    id: int
    state: Literal["tracked", "occluded", "lost"]
    """Unless it is `tracked`, the pose was not measured in this frame."""
    camera_from_object: Pose
    object_from_box: Pose
    size: NDArray[np.float32]
    """The sides of the tight box round what has been seen."""
    visible_fraction: float
    confidence: float
    """A score from 0 to 1, not a probability."""
    fitting_distance: float | None
    covariance: NDArray[np.float32]
    """6x6, of a shift of its origin and then a turn about that, along the camera's axes."""
    held: bool
    touching: list[int]
    identity: Identity | None

    def __repr__(self) -> str:
        name = f" {self.identity.name!r}" if self.identity else ""
        x, y, z = self.camera_from_object[:3, 3]
        return f"<TrackedObject {self.id}{name} {self.state}{', held' * self.held} at ({x:.3f}, {y:.3f}, {z:.3f})>"


class Event(NamedTuple):
    """`part` came apart from the object `id`, or proved to be a part of it."""

    kind: Literal["split", "merge"]
    id: int
    part: int


@dataclass(eq=False, slots=True)
class FrameResult:
    """Everything found in one frame."""

    frame: int
    stamp_ns: int
    compute_ms: float = field(repr=False)
    world_from_camera: Pose = field(repr=False)
    labels: NDArray[np.uint16] = field(repr=False)
    """Each pixel's object, or 0."""
    objects: list[TrackedObject]
    """Every object found so far, by rising id."""
    events: list[Event]

    @property
    def time(self) -> float:
        return self.stamp_ns / 1e9


@dataclass(eq=False, slots=True, repr=False)
class Model:
    """The surface that has been seen of one object, in its own frame."""

    id: int
    vertices: NDArray[np.float32]
    normals: NDArray[np.float32]
    colours: NDArray[np.uint8]
    triangles: NDArray[np.uint32]
    seen_from: NDArray[np.float32]
    """The directions to the cameras that saw it."""
    coverage: float
    """The share of all directions that lay within 70 degrees of one of those."""

    def __repr__(self) -> str:
        return f"<Model of object {self.id}: {len(self.triangles)} triangles, coverage {self.coverage:.2f}>"


@dataclass(eq=False, slots=True)
class NextView:
    """Where to take the camera next."""

    azimuth_change_deg: float
    """Anticlockwise about the support's normal."""
    elevation_change_deg: float
    world_from_camera: Pose = field(repr=False)


@dataclass(eq=False, slots=True, kw_only=True)
class Belief:
    """What is believed after one more view."""

    frame: int
    best: str | None
    probability: float
    decision: Literal["undecided", "identified", "unknown"]
    probabilities: dict[str, float] = field(repr=False)
    unknown_probability: float = field(repr=False)
    camera_from_model: Pose | None = field(repr=False)
    next_view: NextView | None
    """None once it is decided, or if no view that can be reached would help."""
    skipped: str | None
    """Why this view could not be used."""
    compute_ms: float = field(repr=False)
    particles: list[list[int]] = field(default_factory=list, repr=False)
    """With `pvhk`, each particle's object and view, by their places in the library."""


def belief(record: str) -> Belief:
    fields = json.loads(record)
    if pose := fields["camera_from_model"]:
        fields["camera_from_model"] = np.array(pose)
    if view := fields["next_view"]:
        fields["next_view"] = NextView(**view | {"world_from_camera": np.array(view["world_from_camera"])})
    return Belief(**fields)
