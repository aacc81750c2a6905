from __future__ import annotations

import json
import math
import os
import pathlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from . import _core
from ._convert import Path, Pick, Unit, coloured, metres_in, to_json, whole
from ._core import Frame
from ._errors import InputError
from ._frames import Camera, Intake
from ._results import Belief, Model, belief
from ._settings import IdentifySettings

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from ._settings import Reading


def focus(pick: Pick | None, workspace: Sequence[float] | None) -> dict[str, Any]:
    return {"pick": whole(pick), "workspace": workspace}


@dataclass(frozen=True)
class Library:
    """A file of learned objects. It is created by the first `learn`, and each change is on disk when it returns."""

    path: Path

    def __fspath__(self) -> str:
        return os.fspath(self.path)

    def __iter__(self) -> Iterator[str]:
        return iter(self.sizes())

    def __len__(self) -> int:
        return len(self.sizes())

    def sizes(self) -> dict[str, list[float]]:
        """The sides of each object's box, by name."""
        return dict(_core.Library(self).objects()) if os.path.lexists(self) else {}

    def learn(
        self,
        *sources: Path | Model,
        name: str | None = None,
        replace: bool = False,
        unit: Unit | None = None,
        spacing_deg: float | None = None,
        pick: Pick | None = None,
        workspace: Sequence[float] | None = None,
        **reading: Unpack[Reading],
    ) -> str:
        """Adds one object, from one of `Tracker.models()` or from any number of meshes, recordings and model files.

        The first source sets the model's frame, and its stem is the name unless one is given. Returns the name.
        """
        paths = [source for source in sources if not isinstance(source, Model)]
        if paths and len(paths) == len(sources):
            name, spacing = pathlib.Path(paths[0]).stem if name is None else name, spacing_deg and math.radians(spacing_deg)
            options = {"metres_per_unit": metres_in(unit), "reading": reading, "focus": focus(pick, workspace), "spacing": spacing}
            _core.Library(self).learn(name, paths, to_json(options), replace)
        elif len(sources) == 1 and isinstance(model := sources[0], Model) and name is not None:
            (vertices, colours), (normals, _) = coloured(model.vertices, model.colours), coloured(model.normals, model.colours)
            _core.Library(self).learn_model(name, _core.Model(vertices, normals, colours, model.seen_from.tolist()), replace)
        else:
            raise InputError("give one or more paths, or else one Model and a name")
        return name

    def remove(self, name: str) -> None:
        _core.Library(self).remove(name)

    def rename(self, name: str, new_name: str) -> None:
        _core.Library(self).rename(name, new_name)

    def report(self, page: Path) -> None:
        """Writes an HTML page of the objects, and of which can be confused from where."""
        _core.Library(self).report(page)

    def confusion(self) -> list[dict[str, Any]]:
        """The published method's confusion matrix, with a row for each stored view."""
        return list(json.loads(_core.Library(self).confusion()))


class Identifier:
    """Names one still object from a series of views, and says where to look next.

    The object is the one that a view's mask marks, or else the one that stands on the support. Among several, `pick` or
    `workspace` says which. `camera` is needed for arrays. Further keywords are fields of `IdentifySettings`.
    """

    def __init__(
        self,
        library: Path,
        camera: Camera | None = None,
        settings: IdentifySettings | None = None,
        *,
        pick: Pick | None = None,
        workspace: Sequence[float] | None = None,
        threads: int | None = None,
        **changes: Any,
    ) -> None:
        self.camera, self.settings, self._intake = camera, replace(settings or IdentifySettings(), **changes), Intake(camera)
        self._core = _core.Identifier(_core.Library(library), to_json(self.settings._nested()), to_json(focus(pick, workspace)), threads)

    def __repr__(self) -> str:
        return f"<Identifier with {self.settings}>"

    def step(
        self,
        depth: Frame | ArrayLike,
        rgb: ArrayLike | None = None,
        *,
        mask: ArrayLike | None = None,
        world_from_camera: ArrayLike | None = None,
    ) -> Belief:
        """Takes the next view, as `Tracker.step` takes a frame. One that cannot be used changes no probability."""
        return belief(self._core.step(self._intake.frame(depth, rgb, mask, None, world_from_camera)))
