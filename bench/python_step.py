"""What the Python package adds to a frame: the wall time of `Tracker.step`, beside the command's compute time."""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import keepsight

ROUNDS = 5


def stepping_ms(calls: list[dict], camera: keepsight.Camera | None) -> float:
    tracker, start = keepsight.Tracker(camera, threads=1), time.perf_counter()
    for call in calls:
        tracker.step(**call)
    return 1e3 * (time.perf_counter() - start) / len(calls)


def command_ms(scene: Path) -> float:
    with tempfile.TemporaryDirectory() as out:
        words = ["track", str(scene), "--out", out, "--threads", "1", "--no-report"]
        subprocess.run([sys.executable, "-m", "keepsight", *words], check=True, capture_output=True)
        return float(json.loads(Path(out, "summary.json").read_text())["mean_compute_ms"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenes", type=Path, nargs="+")
    print("| Scene | Command, ms | With frames | With arrays |\n" + "|---" * 4 + "|")
    for scene in parser.parse_args().scenes:
        frames, facts = list(keepsight.open(scene)), keepsight.info(scene)
        camera = keepsight.Camera(*(facts[name] for name in ("width", "height", "fx", "fy", "cx", "cy")))
        arrays = [
            {"depth": np.round(1e3 * own.depth).astype(np.uint16), "rgb": np.array(own.rgb), "world_from_camera": own.world_from_camera}
            for own in frames
        ]
        rounds = [
            (command_ms(scene), stepping_ms([{"depth": own} for own in frames], None), stepping_ms(arrays, camera)) for _ in range(ROUNDS)
        ]
        command, with_frames, with_arrays = np.median(rounds, axis=0)
        print(f"| {scene.parent.name} | {command:.2f} | {with_frames / command:.2f} times | {with_arrays / command:.2f} times |")


if __name__ == "__main__":
    main()
