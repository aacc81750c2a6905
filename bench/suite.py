"""Runs a keepsight binary on one family of checks and prints a table, then the summary as one JSON line."""

import argparse
import hashlib
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.transform import Rotation

from score import FRAMES_TO_FIND, area, overlap, score

HERE = Path(__file__).resolve().parent
TRACKING = ["push", "twins", "apart", "stack", "roam", "turn", "fast", "hide", "swap", "orbit", "crowd"]
FRAMES_UNTIL_APART = 90
PUBLISHED_OBJECTS = {
    "push": "mustard_bottle cracker_box mug",
    "twins": "tomato_soup_can tomato_soup_can bowl",
    "apart": "potted_meat_can sugar_box f_cups",
    "roam": "foam_brick master_chef_can cracker_box banana",
    "stack": "tomato_soup_can wood_block mustard_bottle mug",
    "turn": "sugar_box power_drill",
    "fast": "mustard_bottle banana",
    "hide": "potted_meat_can j_cups apple",
    "swap": "master_chef_can rubiks_cube sugar_box",
    "orbit": "mug power_drill cracker_box pear",
}
NO_VISIBLE_TURN = {"CupEcoOrange", "EdekaRedBowl"}


def keepsight(args: argparse.Namespace, *words: str | Path) -> Path:
    """Runs one command with a fresh result folder, which it returns."""
    out = Path(tempfile.mkdtemp(dir=args.scratch)) / "result"
    command = [*args.binary.split(), words[1], out] if args.peer else [args.binary, *words, "--out", out]
    subprocess.run([*command, *args.extra], check=True, capture_output=True, text=True)
    return out


def learn(args: argparse.Namespace, sources: dict[str, list[Path]]) -> Path:
    library = args.scratch / "objects.ksl"
    for name, paths in sources.items():
        subprocess.run([args.binary, "learn", library, *paths, "--name", name], check=True, capture_output=True, text=True)
    return library


def mesh_sources(args: argparse.Namespace) -> dict[str, list[Path]]:
    return {path.parent.name: [path] for path in sorted(args.meshes.glob("*/textured.obj"))}


def lines(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_text().splitlines()]


def scene(args: argparse.Namespace, scenario: str, seed: int, objects: list[str], sensor: str) -> Path:
    renderer = [(HERE / f"{name}.py").read_text() for name in ("camera", "props", "scenarios", "make_scene")]
    digest = hashlib.sha256(repr((renderer, list(mesh_sources(args)), objects)).encode()).hexdigest()[:8]
    folder = args.cache / f"{scenario}-{seed}-{sensor}-{digest}"
    if not (folder / "truth/truth.npz").exists():
        subprocess.run([sys.executable, HERE / "make_scene.py", scenario, folder, "--seed", str(seed), "--sensor", sensor,
                        "--meshes", args.meshes, *(["--objects", *objects] if objects else [])], check=True)
    return folder


def summarise(rows: dict[str, dict]) -> dict:
    columns = list(next(iter(rows.values())))
    mean = {key: float(np.nanmean([row[key] for row in rows.values()])) for key in columns}
    for name, row in {"": dict(zip(columns, columns)), **rows, "mean": mean}.items():
        print(f"{name:30}", *(f"{v:>15}" if isinstance(v, str) else f"{v:15.2f}" for v in row.values()))
    return mean


def tracking_scene(args: argparse.Namespace, scenario: str) -> Path:
    objects = PUBLISHED_OBJECTS.get(scenario, "").split() if args.seed == 0 else []
    stereo = (TRACKING.index(scenario) + args.seed) % 2 if args.seed else scenario == "orbit"
    return scene(args, scenario, args.seed, objects, "stereo" if stereo else "kinect")


def tracking(args: argparse.Namespace) -> dict:
    """The eleven simulated scenes. Seed 0 has fixed objects; any other seed draws them."""
    flags: list[str | Path] = ["--library", learn(args, mesh_sources(args))] if args.name_objects else []
    flags += ["--frames", f"::{args.every}"] if args.every > 1 else []
    rows = {}
    for scenario in TRACKING:
        if args.only and scenario not in args.only:
            continue
        folder = tracking_scene(args, scenario)
        start = time.perf_counter()
        out = keepsight(args, "track", folder / "scene", *flags)
        wall_ms = 1000 * (time.perf_counter() - start) / len(lines(out / "tracks.jsonl"))
        due = FRAMES_UNTIL_APART // args.every if scenario == "apart" else FRAMES_TO_FIND
        rows[scenario] = score(folder / "truth", out, args.every, due) | {"wall_ms": wall_ms}
        del rows[scenario]["objects"]
    return summarise(rows)


def judge(beliefs: list[dict], name: str) -> dict:
    stop = next((index for index, belief in enumerate(beliefs) if belief["decision"] != "undecided"), None)
    named = beliefs[stop]["best"] if stop is not None and beliefs[stop]["decision"] == "identified" else None
    return {**{f"right_after_{n}": 100 * (beliefs[n - 1]["best"] == name) for n in (1, 3)},
            "identified": 100 * (named == name), "wrong_stop": 100 * (named not in (None, name)),
            "said_unknown": 100 * (stop is not None and named is None),
            "views_to_stop": np.nan if stop is None else stop + 1,
            "compute_ms": np.median([belief["compute_ms"] for belief in beliefs])}


def averaged(rows: list[dict]) -> dict:
    return {key: np.nanmean([row[key] for row in rows]) for key in rows[0]}


def identification(args: argparse.Namespace) -> dict:
    """Learns four meshes in five, then takes some walks round every object, the strangers too."""
    sources = mesh_sources(args)
    strangers = list(sources)[args.seed % 5::5]
    library = learn(args, {name: paths for name, paths in sources.items() if name not in strangers})
    rows = {}
    for index, name in enumerate(sources):
        walks = [scene(args, "glances", 10000 * args.seed + 100 * index + walk, [name], "stereo" if walk % 3 == 2 else "kinect")
                 for walk in range(args.walks)]
        rows[name] = averaged([judge(lines(keepsight(args, "identify", walk / "scene", "--library", library)
                                           / "beliefs.jsonl"), name) for walk in walks])
    met = [rows.pop(name) for name in strangers]
    return summarise(rows) | {"strangers_named": np.mean([row["wrong_stop"] for row in met]),
                              "strangers_unknown": np.mean([row["said_unknown"] for row in met])}


def turntables(args: argparse.Namespace) -> list[Path]:
    return sorted(path for folder in args.real for path in folder.glob("turntable/*"))


def real_identification(args: argparse.Namespace) -> dict:
    """Learns real objects from the 30 and 60 degree rings; walks the 45 degree ring in steps of 30 degrees."""
    library = learn(args, {path.name: [path / "30", path / "60"] for path in turntables(args)})
    return summarise({path.name: averaged([
        judge(lines(keepsight(args, "identify", path / "45", "--library", library, "--frames", f"{first}:{first + 19}:6")
                    / "beliefs.jsonl"), path.name) for first in range(0, 44, 3)]) for path in turntables(args)})


def real_turning(args: argparse.Namespace) -> dict:
    """Follows real objects through a whole turn, 5 degrees a frame, with no odometry."""
    rows = {}
    for path in turntables(args):
        if path.name in NO_VISIBLE_TURN or (args.only and path.name not in args.only):
            continue
        cameras = json.loads((path / "45/scene_camera.json").read_text())
        true = Rotation.from_matrix([np.reshape(camera["cam_R_w2c"], (3, 3)) for camera in cameras.values()])
        frames = lines(keepsight(args, "track", path / "45", "--ignore-odometry",
                                 "--init-mask", min(path.glob("45/masks/*"))) / "tracks.jsonl")
        if len(frames) != len(cameras):
            sys.exit(f"{len(frames)} lines in tracks.jsonl for {len(cameras)} frames")
        frames.pop()  # The table did not turn between images 71 and 72, so the last odometry is 5 degrees out.
        first: dict = next(iter(frames[0]["objects"]), {"id": None})
        errors = np.full(len(frames), 180.0)
        for index, frame in enumerate(frames):
            for entry in frame["objects"]:
                if entry["id"] == first["id"]:
                    moved = np.array(entry["camera_from_object"]) @ np.linalg.inv(first["camera_from_object"])
                    errors[index] = np.degrees((Rotation.from_matrix(moved[:3, :3]) * true[0] * true[index].inv()).magnitude())
        rows[path.name] = {"median_deg": np.median(errors), "last_deg": errors[-1]}
    return summarise(rows)


def real_discovery(args: argparse.Namespace) -> dict:
    """Finds the objects in one real frame: pixel F-measure under the best one-to-one match, and objects over 75%."""
    rows = {}
    for truth in sorted(args.real[0].glob(f"{args.only[0] if args.only else 'clutter'}/*/labels.png")):
        pixels = overlap(truth, keepsight(args, "track", truth.parent / "scene") / "labels/000000.png")
        labels, tracks = (sorted({pair[axis] for pair in pixels} - {0}) for axis in (0, 1))
        both = np.array([[pixels[label, track] for track in tracks] for label in labels]).reshape(len(labels), len(tracks))
        true_areas, found_areas = [area(pixels, 0, v) for v in labels], [area(pixels, 1, v) for v in tracks]
        f_measures = 2 * both / np.add.outer(true_areas, found_areas)
        match = linear_sum_assignment(-f_measures)
        rows[truth.parent.name] = {"f_measure": 200 * both[match].sum() / (sum(true_areas) + sum(found_areas)),
                                   "objects_found": 100 * (f_measures[match] > 0.75).sum() / len(labels)}
    return summarise(rows)


def real_desk(args: argparse.Namespace) -> dict:
    """A real moving camera: still objects must stay still in the frame of the tag board."""
    folder = args.real[0] / "desk"
    tags_from_camera = np.linalg.inv(json.loads((folder / "camera_from_tags.json").read_text()))
    out = keepsight(args, "track", folder / "scene")
    frames = [{entry["id"]: entry for entry in line["objects"] if entry.get("state") != "lost"}
              for line in lines(out / "tracks.jsonl")]
    compute_ms = np.median([line["compute_ms"] for line in lines(out / "tracks.jsonl")])
    first, rows = cv2.imread(str(out / "labels/000000.png"), cv2.IMREAD_UNCHANGED), {}
    for name, (x, y) in {"cube": (268, 330), "dragon": (505, 362)}.items():
        track = int(np.bincount(first[y - 6:y + 7, x - 6:x + 7].ravel()).argmax())
        first[first == track] = 0  # One track cannot stand for both.
        places = np.array([(pose @ frame[track]["camera_from_object"])[:3, 3]
                           for pose, frame in zip(tags_from_camera, frames) if track in frame]).reshape(-1, 3)
        drift = 1000 * np.median(np.linalg.norm(places - np.median(places, axis=0), axis=1)) if len(places) else 999
        rows[name] = {"held": 100 * len(places) / len(tags_from_camera), "median_mm": drift, "compute_ms": compute_ms}
    return summarise(rows)


def parse_with_data(parser: argparse.ArgumentParser) -> argparse.Namespace:
    parser.add_argument("--data", type=Path, required=True, help="the folder with meshes/ and real/: see README.md")
    parser.add_argument("--cache", type=Path, default=Path(tempfile.gettempdir()) / "keepsight-scenes")
    args = parser.parse_args()
    args.meshes, args.real = args.data / "meshes", [args.data / "real"]
    return args


def main() -> None:
    checks = {check.__name__.replace("_", "-"): check
              for check in (tracking, identification, real_identification, real_turning, real_discovery, real_desk)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("check", choices=checks)
    parser.add_argument("binary")
    parser.add_argument("--peer", action="store_true", help="the binary is one of peers/: called as BINARY SCENE RESULT")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", nargs="+", help="scenarios; for real-turning, objects; for real-discovery, the folder of frames")
    parser.add_argument("--every", type=int, default=1, help="track only each so-manyth frame")
    parser.add_argument("--walks", type=int, default=8, help="walks round each object, for identification")
    parser.add_argument("--name-objects", action="store_true", help="track with a library of all the meshes")
    parser.add_argument("--extra", type=str.split, default=[], help="more flags for the binary: --extra='--method jcsd'")
    args = parse_with_data(parser)
    if args.check == "tracking" and args.only and not set(args.only) <= set(TRACKING):
        parser.error(f"--only takes {' '.join(TRACKING)}")
    with tempfile.TemporaryDirectory() as scratch:
        args.scratch = Path(scratch)
        try:
            print(json.dumps(checks[args.check](args)))
        except subprocess.CalledProcessError as failure:
            sys.exit(f"{' '.join(map(str, failure.cmd))} failed: {(failure.stderr or '').strip()}")


if __name__ == "__main__":
    main()
