"""Scores a result folder (tracks.jsonl and labels/) against a scene's truth. README.md defines the figures."""

import argparse
import json
from collections import Counter
from itertools import pairwise
from pathlib import Path

import cv2
import numpy as np
from scipy.spatial import cKDTree

from camera import transform
from props import BOARD, HAND

VISIBLE_PIXELS = 200
AUC_LIMIT, HELD_LIMIT = 0.10, 0.01
FRAMES_TO_FIND, FRAMES_TO_FIND_NEWCOMER = 10, 70


def overlap(truth_file: Path, result_file: Path) -> Counter:
    """Pixel counts by (true label, track id)."""
    truth = cv2.imread(str(truth_file), cv2.IMREAD_UNCHANGED).astype(np.int64)
    result = cv2.imread(str(result_file), cv2.IMREAD_UNCHANGED)
    if result is None:
        raise SystemExit(f"cannot read {result_file}")
    pairs = (truth << 16 | result).ravel()
    keys, counts = np.unique(pairs[pairs > 0], return_counts=True)
    return Counter({(int(key >> 16), int(key & 0xFFFF)): int(count) for key, count in zip(keys, counts)})


def area(pixels: Counter, axis: int, value: int | None) -> int:
    return sum(count for pair, count in pixels.items() if pair[axis] == value)


def iou(pixels: Counter, label: int, track: int | None) -> float:
    both = pixels[label, track]
    return both / max(1, area(pixels, 0, label) + area(pixels, 1, track) - both)


def owner(pixels: Counter, label: int) -> int | None:
    return next((track for true, track in pixels if true == label and track and iou(pixels, label, track) > 0.5), None)


def first_covered(overlaps: list[Counter], track: int | None) -> int | None:
    return next((label for pixels in overlaps for label, other in pixels
                 if other == track and 0 < label < BOARD and iou(pixels, label, track) > 0.5), None)


def score_object(label: int, points: np.ndarray, true_poses: np.ndarray, frames: list[dict],
                 overlaps: list[Counter], frames_to_find: int) -> dict | None:
    """An object is scored on the first track that covers it and has not covered another object before."""
    areas = np.array([area(pixels, 0, label) for pixels in overlaps])
    visible = np.flatnonzero(areas >= max(VISIBLE_PIXELS, 0.25 * areas.max()))
    if len(visible) == 0:
        return None
    owners = {frame: track for frame in visible if (track := owner(overlaps[frame], label)) in frames[frame]}
    found, track = next(((frame, track) for frame, track in owners.items() if first_covered(overlaps, track) == label),
                        (len(frames), None))
    due = visible[0] + (FRAMES_TO_FIND_NEWCOMER if visible[0] else frames_to_find)
    scored = visible[visible >= min(found, due, visible[-1])]

    # The tracker chooses its own object frame: fix it against the true one where the object is first found.
    if track:
        tracked_from_true = np.linalg.inv(frames[found][track]["camera_from_object"]) @ true_poses[found]
    tree, sample = cKDTree(points), points[:500]
    errors = np.full((len(scored), 4), np.inf)
    for row, frame in enumerate(scored):
        if frame >= found and track in frames[frame]:
            error = np.linalg.inv(true_poses[frame]) @ frames[frame][track]["camera_from_object"] @ tracked_from_true
            placed = transform(error, sample)
            errors[row] = (np.linalg.norm(placed - sample, axis=1).mean(), tree.query(placed)[0].mean(),
                           np.linalg.norm(error[:3, 3]), np.arccos(np.clip((np.trace(error[:3, :3]) - 1) / 2, -1, 1)))
    add_auc, adds_auc = 100 * np.clip(1 - errors[:, :2] / AUC_LIMIT, 0, 1).mean(axis=0)
    sequence = list(owners.values())
    claimed = np.array([frames[frame].get(track, {"state": "lost"}).get("state", "tracked") == "tracked" for frame in scored])
    close = errors[:, 1] < HELD_LIMIT
    labelled = sum(areas[frame] - overlaps[frame][label, 0] for frame in scored)
    last: dict = next((frames[frame][track] for frame in scored[::-1] if track in frames[frame]), {})
    return {
        "moves": bool(np.ptp(true_poses, axis=0).max() > 1e-6),
        "add_auc": add_auc,
        "adds_auc": adds_auc,
        "median_mm": min(999.0, 1000 * np.median(errors[:, 2])),
        "median_deg": min(180.0, np.degrees(np.median(errors[:, 3]))),
        "held": 100 * np.mean(close & claimed & [owners.get(frame) == track for frame in scored]),
        "silently_wrong": 100 * np.mean(~close & claimed & (scored >= found)),
        "iou": 100 * np.mean([iou(overlaps[frame], label, track) for frame in scored]),
        "label_accuracy": 100 * sum(overlaps[frame][label, track] for frame in scored) / max(1, labelled),
        "id_switches": sum(a != b for a, b in pairwise(sequence)),
        "identity": (last.get("identity") or {}).get("name"),
    }


def score(truth_folder: Path, result_folder: Path, every: int = 1, frames_to_find: int = FRAMES_TO_FIND) -> dict:
    """`every` says that the tracker was given only each so-manyth frame."""
    truth = np.load(truth_folder / "truth.npz")
    poses = truth["camera_from_things"][::every]
    lines = [json.loads(line) for line in (result_folder / "tracks.jsonl").read_text().splitlines()]
    if len(lines) != len(poses):
        raise SystemExit(f"{len(lines)} lines in tracks.jsonl for {len(poses)} frames")
    frames = [{entry["id"]: entry for entry in line["objects"]} for line in lines]
    if not all(np.isfinite(np.array(entry["camera_from_object"], float)).all() for frame in frames for entry in frame.values()):
        raise SystemExit("a pose in tracks.jsonl is not finite")
    overlaps = [overlap(truth_folder / f"labels/{frame * every:06}.png", result_folder / f"labels/{frame:06}.png")
                for frame in range(len(frames))]
    objects = [{"name": str(name), **figures} for index, name in enumerate(truth["names"])
               if (figures := score_object(index + 1, truth["points"][index], poses[:, index], frames, overlaps,
                                           frames_to_find))]
    on_nothing = Counter(track for pixels in overlaps for (label, track), count in pixels.items()
                         if track and label in (0, HAND) and count > 0.8 * area(pixels, 1, track))
    hand_pixels = sum(area(pixels, 0, HAND) for pixels in overlaps)
    moving = [entry for entry in objects if entry["moves"]]
    return {
        **{key: np.mean([entry[key] for entry in moving]) for key in ("add_auc", "adds_auc")},
        **{key: np.median([entry[key] for entry in moving]) for key in ("median_mm", "median_deg")},
        "still_deg": max((entry["median_deg"] for entry in objects if not entry["moves"]), default=0.0),
        **{key: np.mean([entry[key] for entry in objects]) for key in ("held", "silently_wrong", "iou", "label_accuracy")},
        "id_switches": sum(entry["id_switches"] for entry in objects),
        "ghosts": sum(count >= 10 for count in on_nothing.values()),
        "hand_labelled": 100 * (hand_pixels - sum(pixels[HAND, 0] for pixels in overlaps)) / max(1, hand_pixels),
        "named_right": 100 * np.mean([entry["identity"] == entry["name"] for entry in objects]),
        "compute_ms": np.median([line["compute_ms"] for line in lines]),
        "objects": objects,
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("truth", type=Path)
    parser.add_argument("result", type=Path)
    args = parser.parse_args()
    print(json.dumps(score(args.truth, args.result), indent=1))
