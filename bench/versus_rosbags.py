"""Reading a recording beside rosbags with OpenCV, in one run: time a frame, and memory at ten times the length.

Both sides give each frame as depth in metres and RGB. keepsight's time is that of its whole process; the peer's leaves
out Python's start and its imports."""

import argparse
import itertools
import json
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from rosbags.highlevel import AnyReader

import bags

CASES = [
    ("mcapdir", "16UC1", "bgr8"),
    ("mcap-zstd", "16UC1", "bgr8"),
    ("mcapdir", "png", "jpeg"),
    ("db3", "16UC1", "bgr8"),
    ("db3", "png", "jpeg"),
    ("bag", "16UC1", "bgr8"),
    ("bag-lz4", "16UC1", "bgr8"),
    ("bag-bz2", "16UC1", "bgr8"),
]


def read_with_peer(path: Path) -> int:
    frames = 0
    with AnyReader([path], default_typestore=bags.ROS2) as reader:
        for connection, _, raw in reader.messages():
            message, topic = reader.deserialize(raw, connection.msgtype), connection.topic
            fields = vars(message)
            if "image" not in topic:
                continue
            if "format" in fields:
                pixels = cv2.imdecode(fields["data"][12 if "depth" in topic else 0 :], cv2.IMREAD_UNCHANGED)
            else:
                pixels = fields["data"].view(np.uint16 if "depth" in topic else np.uint8).reshape(fields["height"], fields["width"], -1)
            if "depth" in topic:
                frames += np.multiply(pixels, 0.001, dtype=np.float32).size > 0
            else:
                cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB)
    return frames


def read_with_keepsight(command: list[str], path: Path) -> int:
    return int(json.loads(subprocess.check_output([*command, "info", "--json", "--verify", path]))["frames"])


def peak_megabytes(command: str, path: Path) -> float:
    measured = subprocess.run(["time", "--format=%M", command, "info", "--verify", path], capture_output=True, check=True)
    return int(measured.stderr.split()[-1]) / 1024


def milliseconds_a_frame(readers: list[Callable[[Path], int]], path: Path, frames: int) -> np.ndarray:
    """The least of several rounds, in each of which every reader takes its turn."""
    times = np.zeros((3, len(readers)))
    for place in np.ndindex(times.shape):
        start = time.perf_counter()
        assert readers[place[1]](path) == frames
        times[place] = 1e3 * (time.perf_counter() - start) / frames
    return np.asarray(times.min(0))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("keepsight")
    parser.add_argument("scene", type=Path, help="a BOP scene")
    parser.add_argument("--frames", type=int, default=400)
    flags = parser.parse_args()
    shots = bags.read_scene(flags.scene)
    readers: list[Callable[[Path], int]] = [
        read_with_peer,
        partial(read_with_keepsight, [flags.keepsight]),
        partial(read_with_keepsight, [flags.keepsight, "--threads=1"]),
    ]
    print(
        "| Container | Images | rosbags, ms | keepsight, ms | Times as fast | On one thread | MB at a tenth, and in full |\n"
        + "|---" * 7
        + "|"
    )
    for container, depth, colour in CASES:
        with tempfile.TemporaryDirectory() as scratch:
            frames, paths = flags.frames // (4 if "bz2" in container else 1), []
            for count in frames // 10, frames:
                stamped = (replace(shot, stamp_ns=bags.START_NS + n * 33_333_333) for n, shot in zip(range(count), itertools.cycle(shots)))
                paths.append(bags.write(Path(scratch), container, bags.Messages(container).camera(stamped, depth, colour), str(count)))
            peer, own, alone = milliseconds_a_frame(readers, paths[1], frames)
            memory = (
                ", ".join(f"{peak_megabytes(flags.keepsight, path):.0f}" for path in paths) if shutil.which("time") else "needs GNU time"
            )
            print(
                f"| {container} | {depth}, {colour} | {peer:.2f} | {own:.2f} | {peer / own:.1f} | {peer / alone:.1f} | {memory} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
