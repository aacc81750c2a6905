"""What the Python package adds to a frame: the wall time of `Tracker.step`, beside the command's compute time."""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

import keepsight

ROUNDS = 9


def stepping_ms(calls: Iterable[dict], camera: keepsight.Camera | None = None) -> float:
    tracker, seconds = keepsight.Tracker(camera, threads=1), []
    for call in calls:
        start = time.perf_counter()
        tracker.step(**call)
        seconds.append(time.perf_counter() - start)
    return 1e3 * float(np.mean(seconds))


def frames(scene: Path) -> Iterator[dict]:
    return ({"depth": frame} for frame in keepsight.open(scene, threads=1))


def arrays(scene: Path) -> Iterator[dict]:
    for frame in keepsight.open(scene, threads=1):
        yield {"depth": np.round(1e3 * frame.depth).astype(np.uint16), "rgb": frame.rgb, "world_from_camera": frame.world_from_camera}


def command_ms(scene: Path) -> float:
    with tempfile.TemporaryDirectory() as out:
        words = ["track", str(scene), "--out", out, "--threads", "1", "--no-report"]
        subprocess.run([sys.executable, "-m", "keepsight", *words], check=True, capture_output=True)
        return float(json.loads(Path(out, "summary.json").read_text())["mean_compute_ms"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenes", type=Path, nargs="+")
    print("| Scene | Command, ms | Frames as they are read | Arrays | Frames all read before |\n" + "|---" * 5 + "|")
    for scene in parser.parse_args().scenes:
        facts, held = keepsight.info(scene), list(frames(scene))
        camera = keepsight.Camera(*(facts[name] for name in ("width", "height", "fx", "fy", "cx", "cy")))
        rounds = [
            (command_ms(scene), stepping_ms(frames(scene)), stepping_ms(arrays(scene), camera), stepping_ms(held)) for _ in range(ROUNDS)
        ]
        command, *steps = np.median(rounds, axis=0)
        print(f"| {scene.parent.name} | {command:.2f} | " + " | ".join(f"{step / command:.2f}" for step in steps) + " |")


if __name__ == "__main__":
    main()
