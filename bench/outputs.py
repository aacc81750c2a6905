"""What a run leaves behind: the mesh of the `turn` scene against the true surface, and the report of a long run."""

import argparse
import json
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import trimesh
from scipy.spatial import cKDTree

from props import load_thing
from score import overlap, owner
from suite import keepsight, lines, parse_with_data, tracking_scene

LONG_FRAMES = 10_000
# Nearer than a finger is thick.
STRAY = 0.008


def mesh_error(args: argparse.Namespace, folder: Path) -> str:
    out, truth = keepsight(args, "track", folder / "scene"), np.load(folder / "truth/truth.npz")
    track, thing = (
        owner(overlap(folder / "truth/labels/000000.png", out / "labels/000000.png"), 1),
        load_thing(args.meshes / truth["names"][0]),
    )
    pose = next(found["camera_from_object"] for found in lines(out / "tracks.jsonl")[0]["objects"] if found["id"] == track)
    mesh = trimesh.load(out / f"models/{track}.ply", process=False).apply_transform(np.linalg.inv(truth["camera_from_things"][0, 0]) @ pose)
    surface = trimesh.Trimesh(thing.mesh.vertices, thing.mesh.faces)
    distances = cKDTree(trimesh.sample.sample_surface(surface, 2_000_000, seed=0)[0]).query(mesh.sample(50_000))[0]
    stated = next(one["coverage"] for one in json.loads((out / "summary.json").read_text())["objects"] if one["id"] == track)
    figures = f"{1e3 * distances.mean():.2f} | {1e3 * distances.max():.1f} | {100 * (distances > STRAY).mean():.2f}%"
    return f"| {args.seed}, {thing.name} | {figures} | {mesh.area / surface.area:.2f} | {stated:.2f} |"


def there_and_back(scene: Path, folder: Path, frames: int) -> Path:
    """A long recording that plays a BOP scene forwards and backwards in turn."""
    for kind in "depth", "rgb":
        (folder / kind).mkdir(parents=True)
        files = sorted((scene / kind).resolve().iterdir())
        files += files[-2:0:-1]
        for frame in range(frames):
            (folder / kind / f"{frame}{files[0].suffix}").symlink_to(files[frame % len(files)])
    camera = next(iter(json.loads((scene / "scene_camera.json").read_text()).values()))
    np.savetxt(folder / "cam_K.txt", np.reshape(camera["cam_K"], (3, 3)))
    return folder


def report_cost(args: argparse.Namespace, scene: Path, frames: int) -> str:
    """On one thread, so that the report's work adds to the whole. The tracker's own time is taken off, with its noise."""
    folder, out, rest = there_and_back(scene, args.scratch / str(frames), frames), args.scratch / "long", []
    for flags in ["--no-report"], []:
        start = time.perf_counter()
        subprocess.run([args.binary, "track", folder, "--out", out, "--threads=1", *flags], check=True, capture_output=True)
        rest.append(1e3 * (time.perf_counter() - start) / frames - json.loads((out / "summary.json").read_text())["mean_compute_ms"])
    return f"| {frames} | {(out / 'report.html').stat().st_size / 1e6:.1f} | {rest[1] - rest[0]:.2f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    parser.add_argument("--keep", type=Path, help="where to keep the long run's report")
    args = parse_with_data(parser)
    with tempfile.TemporaryDirectory() as scratch:
        args.scratch, args.peer, args.extra = Path(scratch), False, []
        print("| Seed and object | Mean, mm | Most, mm | Beyond 8 mm | Share of the true area | Stated coverage |\n" + "|---" * 6 + "|")
        for seed in args.seeds:
            args.seed = seed
            folder = tracking_scene(args, "turn")
            print(mesh_error(args, folder), flush=True)
        print("\n| Frames | Report, MB | Its cost, ms a frame |\n|---|---|---|")
        for frames in 1000, LONG_FRAMES:
            print(report_cost(args, folder / "scene", frames), flush=True)
        if args.keep:
            args.keep.write_bytes((args.scratch / "long/report.html").read_bytes())


if __name__ == "__main__":
    main()
