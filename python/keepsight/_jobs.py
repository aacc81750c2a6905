"""The command's whole jobs. Each writes a result folder, which is valid up to any error or Ctrl-C that it raises."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from . import _core
from ._convert import Path, Pick, to_json, whole
from ._naming import focus
from ._results import Belief, belief
from ._settings import IdentifySettings, Settings

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from ._settings import Reading


def track(
    input: Path,
    out: Path,
    *,
    library: Path | None = None,
    settings: Settings | None = None,
    init_mask: Path | None = None,
    picks: Sequence[Pick] = (),
    report: bool = True,
    overlay: bool = False,
    gif: bool = False,
    mcap: Path | None = None,
    threads: int | None = None,
    **reading: Unpack[Reading],
) -> dict[str, Any]:
    """Runs `keepsight track`, and returns what it wrote to `summary.json`."""
    options = {
        "settings": asdict(settings or Settings()),
        "reading": reading,
        "init_mask": init_mask,
        "picks": [whole(pick) for pick in picks],
    }
    outputs = {"report": report, "overlays": overlay, "animation": gif, "mcap": mcap, "threads": threads}
    return dict(json.loads(_core.track(input, out, None if library is None else _core.Library(library), to_json({**options, **outputs}))))


def identify(
    input: Path,
    library: Path,
    out: Path,
    *,
    settings: IdentifySettings | None = None,
    pick: Pick | None = None,
    workspace: Sequence[float] | None = None,
    report: bool = True,
    threads: int | None = None,
    **reading: Unpack[Reading],
) -> Belief:
    """Runs `keepsight identify`, and returns the last belief."""
    options = {"settings": (settings or IdentifySettings())._nested(), "reading": reading, "focus": focus(pick, workspace)}
    return belief(_core.identify(input, out, _core.Library(library), to_json({**options, "report": report, "threads": threads})))


def demo(out: Path = "keepsight-demo", *, settings: Settings | None = None) -> dict[str, Any]:
    """Runs `keepsight demo`, and returns what it wrote to `summary.json`."""
    return dict(json.loads(_core.demo(out, to_json(asdict(settings or Settings())))))
