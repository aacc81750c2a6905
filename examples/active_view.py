"""A mug with its handle hidden looks like a glass. The camera follows `next_view` in the simulator until it knows."""

import tempfile
from pathlib import Path

import numpy as np

import keepsight


def write_vessel(path: Path, handle: bool) -> Path:
    """An upright prism as OBJ, whose outline is a circle, with a ridge along y for a handle."""
    angles = np.radians(np.arange(0, 360, 5))
    radii = np.where(handle & (np.abs(angles - np.pi / 2) < 0.15), 0.08, 0.042)
    count, lines = len(angles), []
    for top in False, True:
        for angle, radius in zip(angles, radii):
            lines.append(f"v {radius * np.cos(angle)} {radius * np.sin(angle)} {top * (0.11 if radius < 0.05 else 0.06)}")
    lines.append("v 0 0 0.11")
    for at in range(1, count + 1):
        following = at % count + 1
        lines += [f"f {at} {following} {following + count} {at + count}", f"f {at + count} {following + count} {2 * count + 1}"]
    path.write_text("\n".join(lines))
    return path


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        library = keepsight.Library(folder / "kitchen.ksl")
        for name in "mug", "glass":
            library.learn(write_vessel(folder / f"{name}.obj", handle=name == "mug"))
        simulator = keepsight.Simulator(folder / "mug.obj")
        identifier = keepsight.Identifier(library, fixed_height=True)

    world_from_camera = keepsight.look_at([0, -0.8, 0.4], [0, 0, 0.05])
    for view in range(8):
        belief = identifier.step(simulator.shoot(world_from_camera, time=view).frame)
        print(f"view {view}: {belief.decision}, {belief.best} has {belief.probability:.1%}")
        if belief.next_view is None:
            break
        print(f"  going {belief.next_view.azimuth_change_deg:+.0f} degrees round it")
        world_from_camera = belief.next_view.world_from_camera


if __name__ == "__main__":
    main()
