"""The identification paper's experiments, as pictures in OUT and figures on standard output."""

import argparse
import json
import tempfile
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from scipy.cluster.vq import kmeans2, vq
from scipy.sparse.csgraph import minimum_spanning_tree, shortest_path
from scipy.spatial import Delaunay
from scipy.spatial.distance import cdist

from scenarios import looking
from shapes import LENS, record, shape
from versus_pcl import measured_points
from versus_pcl_descriptors import describe_with_pcl, identify, run

AZIMUTHS = 2.0 * np.arange(1, 181)
RING = [looking(azimuth, 45, 1.0) for azimuth in AZIMUTHS]
FOUR, PAIR = ["box", "cup", "cylinder", "castle"], ["mug", "glass"]
HIDDEN_HANDLE = -90.0  # The azimuth from which the mug's handle is straight behind it.
NEIGHBOURS, WORDS, ACTIVE_RUNS = 10, 32, 40


def describe(args: argparse.Namespace, name: str, *flags: str) -> list[dict]:
    return [json.loads(line) for line in run(args.keepsight, "describe", args.scratch / name, "--method", "pvhk", *flags).splitlines()]


def isomap(descriptors: np.ndarray) -> np.ndarray:
    """Two dimensions that keep distances along the neighbour graph, whose pieces are joined where they are closest."""
    distances = cdist(descriptors, descriptors) + 1e-9
    near = distances <= np.sort(distances)[:, [NEIGHBOURS]]
    squares = shortest_path(np.where(near | (minimum_spanning_tree(distances).toarray() > 0), distances, 0), directed=False) ** 2
    centred = squares - squares.mean(0) - squares.mean(1)[:, None] + squares.mean()
    values, vectors = np.linalg.eigh(-centred / 2)
    return vectors[:, [-1, -2]] * np.sqrt(values[[-1, -2]])


def si_hks(depth: np.ndarray) -> np.ndarray:
    """Bronstein and Kokkinos's scale-invariant heat kernel signature at each vertex of a coarse mesh of the view."""
    mask = (depth > 0) & (np.indices(depth.shape) % 3 == 0).all(0)
    points, pixels = measured_points(depth, mask, LENS.matrix), np.argwhere(mask)
    a, b = np.concatenate([Delaunay(pixels).simplices[:, pair] for pair in ([0, 1], [1, 2], [2, 0])]).T
    weights = np.zeros((len(points), len(points)))
    weights[a, b] = weights[b, a] = 1 / ((points[a] - points[b]) ** 2).sum(1)
    values, vectors = np.linalg.eigh(np.diag(weights.sum(1)) - weights)
    signature = vectors[:, :100] ** 2 @ np.exp(-np.outer(values[:100].clip(0), 2.0 ** np.arange(-18, -3, 0.25)))
    return np.abs(np.fft.rfft(np.diff(np.log(signature))))[:, :6]


def bags_of_features(depths: list[np.ndarray]) -> np.ndarray:
    signatures = [si_hks(depth) for depth in depths]
    words = kmeans2(np.concatenate(signatures)[::20], WORDS, minit="++", rng=0)[0]
    return np.array([np.bincount(vq(each, words)[0], minlength=WORDS) / len(each) for each in signatures])


def draw_rings(axes: plt.Axes, places: np.ndarray, names: list[str]) -> None:
    for name, ring in zip(names, np.split(places, len(names))):
        axes.plot(*ring.T, ".-", markersize=3, linewidth=0.5, label=name)
    axes.set(xticks=[], yticks=[])


def heat_spreading(args: argparse.Namespace) -> None:
    heat = np.array(describe(args, "castle", "--heat", "--frames=14:15")[0]["heat"])
    figure, panels = plt.subplots(1, 3, figsize=(11, 3.4), layout="constrained")
    for axes, column, time in zip(panels, (3, 4, 5), (0.1, 0.3, 1)):
        figure.colorbar(axes.scatter(heat[:, 0], -heat[:, 1], c=heat[:, column], cmap="coolwarm", marker="s", s=90))
        axes.set(title=f"t = {time} / λ₂", aspect="equal", xticks=[], yticks=[])
    figure.savefig(args.out / "heat.png")


def representations(args: argparse.Namespace, depths: dict[str, list[np.ndarray]]) -> None:
    views = [depth for name in FOUR for depth in depths[name]]
    rows = describe_with_pcl(args.pcl_describe, [measured_points(depth, depth > 0, LENS.matrix) for depth in views], args.scratch)
    descriptors = {"PVHK": np.array([line["pvhk"] for name in FOUR for line in describe(args, name)]),
                   **{method: np.array([row["values"][0] for row in rows if row["name"] == method]) for method in ("VFH", "ESF")},
                   "SI-HKS": bags_of_features(views)}
    objects = np.repeat(np.arange(len(FOUR)), len(RING))
    figure, panels = plt.subplots(2, 2, figsize=(10, 8), layout="constrained")
    print("descriptor  separation %  roughness %")
    for axes, (method, values) in zip(panels.ravel(), descriptors.items()):
        places = isomap(values)
        # The share of a view's ten nearest that show its own object; a step of 2 degrees against the map's whole spread.
        separation = (objects[np.argsort(cdist(places, places))[:, 1:NEIGHBOURS + 1]] == objects[:, None]).mean()
        steps = np.linalg.norm(np.diff(places.reshape(len(FOUR), -1, 2), axis=1), axis=2)
        print(f"{method:10} {100 * separation:13.1f} {100 * steps.mean() / np.linalg.norm(places.std(0)):12.1f}")
        draw_rings(axes, places, FOUR)
        axes.set_title(method)
    panels[0, 0].legend()
    figure.savefig(args.out / "isomaps.png")


def mug_against_glass(args: argparse.Namespace, rng: np.random.Generator) -> None:
    library, states = args.scratch / "rings.ksl", len(PAIR) * len(RING)
    for name in PAIR:
        run(args.keepsight, "learn", library, args.scratch / name, "--spacing-deg", "0.5")
    confusion = np.zeros((states, states))
    for state, line in enumerate(run(args.keepsight, "library", library, "--confusion").splitlines()):
        for other, share in json.loads(line)["taken_for"]:
            confusion[state, other] = share
    places = isomap(np.array([line["pvhk"] for name in PAIR for line in describe(args, name)]))
    figure, (left, right) = plt.subplots(1, 2, figsize=(10, 4.6), layout="constrained")
    left.imshow(confusion**0.5, cmap="Greys")
    left.set(title="Confusion: mug, then glass", xlabel="taken for state", ylabel="true state")
    draw_rings(right, places, PAIR)
    right.legend()
    figure.savefig(args.out / "confusion.png")

    azimuths = HIDDEN_HANDLE + 2.0 * np.arange(45)
    record(shape("mug"), [looking(azimuth, 45, 1.0) for azimuth in azimuths], args.scratch / "walk", rng)
    runs = [identify(args, args.scratch / "walk", library, "--method", "pvhk", "--filter", "sir", "--particles", "60", "--seed", str(seed))
            for seed in range(20)]
    stops = [next((belief for belief in beliefs if belief["decision"] != "undecided"), None) for beliefs in runs]
    for name in PAIR:
        views = [stop["frame"] + 1 for stop in stops if stop and stop["best"] == name]
        print(f"The paper's filter on the mug, in steps of 2 degrees: {len(views)} of 20 runs say {name}"
              + (f", after a median of {np.median(views):.0f} views" if views else ""))
    shown = runs[0][:stops[0]["frame"] + 1] if stops[0] else runs[0]
    figure, panels = plt.subplots(-(-len(shown) // 6), 6, figsize=(15, 2.5 * -(-len(shown) // 6)), layout="constrained")
    for axes in panels.ravel()[len(shown):]:
        axes.remove()
    for axes, belief, azimuth in zip(panels.ravel(), shown, azimuths):
        draw_rings(axes, places, PAIR)
        axes.plot(*places[[each * len(RING) + view for each, view in belief["particles"]]].T, "gx")
        axes.plot(*places[np.argmin(np.abs(AZIMUTHS - azimuth % 360))], "ks")
        axes.set_title(f"view {belief['frame'] + 1}: mug {belief['probabilities'].get('mug', 0):.2f}")
    figure.savefig(args.out / "particles.png")


def following_next_view(args: argparse.Namespace, rng: np.random.Generator) -> None:
    library = args.scratch / "meshes.ksl"
    for name in PAIR:
        shape(name).export(args.scratch / f"{name}.stl")
        run(args.keepsight, "learn", library, args.scratch / f"{name}.stl")
    for name in PAIR:
        counts, right = [], 0
        for attempt in range(ACTIVE_RUNS // 2):
            folder, pose = args.scratch / f"{name}{attempt}", looking(HIDDEN_HANDLE + rng.uniform(-15, 15), rng.uniform(25, 45), 1.0)
            for _ in range(8):
                record(shape(name), [pose], folder, rng)
                belief = identify(args, folder, library, "--fixed-height")[-1]
                if belief["next_view"] is None:
                    break
                pose = np.linalg.inv(belief["next_view"]["world_from_camera"])
            counts.append(belief["frame"] + 1)
            right += belief["decision"] == "identified" and belief["best"] == name
        print(f"The default on the {name}, following next_view: right in {right} of {len(counts)} runs,"
              f" in {np.mean(counts):.2f} views on average and never under {min(counts)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("keepsight")
    parser.add_argument("pcl_describe")
    parser.add_argument("out", type=Path)
    args, rng = parser.parse_args(), np.random.default_rng(0)
    args.out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        args.scratch = Path(scratch)
        depths = {name: record(shape(name), RING, args.scratch / name, rng) for name in FOUR + PAIR}
        following_next_view(args, rng)
        heat_spreading(args)
        mug_against_glass(args, rng)
        representations(args, depths)


if __name__ == "__main__":
    main()
