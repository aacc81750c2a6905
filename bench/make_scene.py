"""Renders one scenario to OUT/scene (what a camera gives, in BOP layout) and OUT/truth."""

import argparse
import json
from pathlib import Path

import cv2
import numpy as np

import props
from camera import Body, Intrinsics, capture
from scenarios import SCENARIOS, moved


def write_scene(scenario: str, things: list[props.Thing], out: Path, rng: np.random.Generator, sensor: str,
                lens: Intrinsics, hand_colour: tuple[int, int, int]) -> None:
    moments, room = SCENARIOS[scenario][0](things, rng), props.room(rng)
    for folder in ("scene/rgb", "scene/depth", "truth/labels"):
        (out / folder).mkdir(parents=True, exist_ok=True)
    cameras, drift, earlier_colour = {}, np.eye(4), None
    for frame, moment in enumerate(moments):
        bodies = [Body(thing.mesh, pose, label)
                  for label, (thing, pose) in enumerate(zip(things, moment.world_from_things), 1)]
        for other in moment.others:
            if other.label == props.HAND:
                other.mesh.texture[:] = hand_colour
        depth, colour, labels = capture(bodies + moment.others + room, moment.camera_from_world, lens, sensor, rng)
        if sensor == "stereo" and scenario != "glances":  # Its colour also lags, and its exposure wanders.
            lagged = colour if earlier_colour is None else 0.7 * colour + 0.3 * earlier_colour
            earlier_colour, colour = colour, (lagged * (1 + 0.15 * np.sin(frame / 14))).clip(0, 255).astype(np.uint8)
        cv2.imwrite(str(out / f"scene/depth/{frame:06}.png"), depth)
        cv2.imwrite(str(out / f"scene/rgb/{frame:06}.jpg"), colour[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 92])
        cv2.imwrite(str(out / f"truth/labels/{frame:06}.png"), labels)
        cameras[frame] = {"cam_K": lens.matrix.ravel().tolist(), "depth_scale": 1.0}
        if scenario == "glances":  # Odometry, which drifts by about 2 degrees and 5 mm a step.
            drift = moved(drift, rng.normal(0, 0.005, 3) * (1, 1, 0), rng.normal(0, 2))
            odometry = moment.camera_from_world @ drift
            cameras[frame] |= {"cam_R_w2c": odometry[:3, :3].ravel().tolist(),
                               "cam_t_w2c": (1000 * odometry[:3, 3]).tolist()}
    (out / "scene/scene_camera.json").write_text(json.dumps(cameras))
    np.savez(out / "truth/truth.npz", names=[thing.name for thing in things],
             points=[thing.points for thing in things],
             camera_from_things=[[m.camera_from_world @ pose for pose in m.world_from_things] for m in moments])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenario", choices=SCENARIOS)
    parser.add_argument("out", type=Path)
    parser.add_argument("--meshes", type=Path, required=True)
    parser.add_argument("--objects", nargs="+", help="mesh folder names; drawn by the seed if left out")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--sensor", choices=["kinect", "stereo"], default="kinect")
    parser.add_argument("--size", type=int, nargs=2, default=[640, 480], metavar=("WIDTH", "HEIGHT"))
    args = parser.parse_args()

    rng = np.random.default_rng([args.seed, *args.scenario.encode()])
    available = sorted(path.parent.name for path in args.meshes.glob("*/textured.obj"))
    count = SCENARIOS[args.scenario][1]
    names = args.objects or rng.choice(available, count, replace=count > len(available))
    things = [props.load_thing(args.meshes / name) for name in names]
    write_scene(args.scenario, things, args.out, rng, args.sensor, Intrinsics(args.size[0], args.size[1], 525 * args.size[1] / 480),
                props.HAND_COLOURS[args.seed % len(props.HAND_COLOURS)])


if __name__ == "__main__":
    main()
