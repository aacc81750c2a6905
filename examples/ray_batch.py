"""Tracks many recordings across a Ray cluster, into one table: ray_batch.py OUT RECORDING... [--library FILE]

Every machine needs keepsight, and the same paths. A recording whose result is complete is not tracked again, so the same
command takes up a batch that was cut short.
"""

import argparse
import csv
import hashlib
import json
import sys
from pathlib import Path

import numpy as np
import ray

import keepsight


def result_folder(out: Path, recording: Path) -> Path:
    """Recordings in different folders often have the same name."""
    return out / f"{recording.stem}-{hashlib.sha256(bytes(recording)).hexdigest()[:8]}"


def is_complete(folder: Path) -> bool:
    try:
        return bool(json.loads((folder / "summary.json").read_text())["complete"])
    except (OSError, ValueError):
        return False


@ray.remote
def track(recording: Path, folder: Path, library: Path | None) -> None:
    keepsight.track(recording, folder, library=library, threads=1)


def rows(recording: Path, folder: Path) -> list[list[object]]:
    """Each tracked object's place in the world, under the name that it had in the end."""
    names = {found["id"]: found["name"] or "" for found in json.loads((folder / "summary.json").read_text())["objects"]}
    with (folder / "tracks.jsonl").open() as lines:
        return sorted(
            [
                recording,
                names[found["id"]],
                line["time"],
                found["id"],
                *np.dot(line["world_from_camera"], found["camera_from_object"])[:3, 3].round(5),
            ]
            for line in map(json.loads, lines)
            for found in line["objects"]
            if found["state"] == "tracked"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=lambda text: Path(text).resolve())
    parser.add_argument("recordings", type=lambda text: Path(text).resolve(), nargs="+")
    parser.add_argument("--library", type=lambda text: Path(text).resolve())
    args = parser.parse_args()

    ray.init()  # RAY_ADDRESS names the cluster. Without it, Ray starts one on this machine.
    folders = {recording: result_folder(args.out, recording) for recording in sorted(args.recordings)}
    tasks = {recording: track.remote(recording, folder, args.library) for recording, folder in folders.items() if not is_complete(folder)}
    for recording, task in tasks.items():
        try:
            ray.get(task)
        except ray.exceptions.RayError as error:
            print(f"failed: {recording}: {getattr(error, 'cause', error)}", file=sys.stderr)

    done = {recording: folder for recording, folder in folders.items() if is_complete(folder)}
    args.out.mkdir(parents=True, exist_ok=True)
    with (args.out / "objects.csv").open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["recording", "name", "time", "id", "x", "y", "z"])
        for recording, folder in done.items():
            table.writerows(rows(recording, folder))
    print(f"{len(done)} of {len(folders)} recordings are in {args.out / 'objects.csv'}; {len(folders) - len(tasks)} were done already")
    sys.exit(len(done) < len(folders))


if __name__ == "__main__":
    main()
