"""What happens in each scene. A scenario turns objects and a random source into a list of moments."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

import props
from camera import Body, transform
from props import Thing

Rng = np.random.Generator


@dataclass
class Moment:
    world_from_things: list[np.ndarray]
    camera_from_world: np.ndarray
    others: list[Body] = field(default_factory=list)


def ease(frame: int, start: int, end: int) -> float:
    t = min(1.0, max(0.0, (frame - start) / (end - start)))
    return t * t * (3 - 2 * t)


def moved(pose: np.ndarray, shift: ArrayLike = (0, 0, 0), yaw: float = 0, tilt: float = 0) -> np.ndarray:
    result = pose.copy()
    result[:3, :3] = Rotation.from_euler("zy", [yaw, tilt], degrees=True).as_matrix() @ pose[:3, :3]
    result[:3, 3] += shift
    return result


def standing(thing: Thing, x: float, y: float, rng: Rng) -> np.ndarray:
    return moved(np.eye(4), (x, y, thing.size[2] / 2), yaw=rng.uniform(0, 360))


def looking(azimuth: float, elevation: float, distance: float, roll: float = 0) -> np.ndarray:
    turn = Rotation.from_euler("zxz", [roll, -90 - elevation, azimuth], degrees=True).as_matrix()
    world_from_camera = np.eye(4)
    world_from_camera[:3, :3] = turn
    world_from_camera[:3, 3] = np.array([0, 0, 0.08]) - distance * turn[:, 2]
    return np.linalg.inv(world_from_camera)


def tripod(rng: Rng) -> np.ndarray:
    return looking(rng.uniform(-8, 8), rng.uniform(32, 46), rng.uniform(0.85, 0.95), rng.uniform(-3, 3))


def held(things: list[Thing], poses: list[np.ndarray], index: int, reach: float) -> list[Body]:
    return [props.hand(things[index], poses[index], reach)] if reach > 0 else []


def gap_along(things: list[Thing], poses: list[np.ndarray], a: int, b: int, direction: ArrayLike) -> np.ndarray:
    moving, still = (transform(poses[i], things[i].points) for i in (a, b))
    return props.travel_to_contact(moving, still, np.array(direction, float)) * np.array(direction)


def push(things: list[Thing], rng: Rng) -> list[Moment]:
    """A hand pushes one object into another, then both along the table, and lets go."""
    start = [standing(t, x, y, rng) for t, (x, y) in zip(things, [(0.24, -0.05), (-0.04, -0.05), (-0.25, 0.24)])]
    contact, camera, moments = gap_along(things, start, 0, 1, (-1, 0, 0)), tripod(rng), []
    for frame in range(150):
        together = ease(frame, 75, 115) * np.array([-0.1, -0.04, 0])
        poses = [moved(start[0], ease(frame, 35, 75) * contact + together), moved(start[1], together), start[2]]
        reach = ease(frame, 10, 35) - ease(frame, 115, 140)
        moments.append(Moment(poses, camera, held(things, poses, 0, reach)))
    return moments


def twins(things: list[Thing], rng: Rng) -> list[Moment]:
    """As `push`, with two copies of one object: colour cannot tell them apart."""
    things[1] = things[0]
    return push(things, rng)


def apart(things: list[Thing], rng: Rng) -> list[Moment]:
    """`push` backwards: two objects touch from the first frame, move as one, and only then part."""
    return push(things, rng)[::-1]


def stack(things: list[Thing], rng: Rng) -> list[Moment]:
    """Of four objects, one is put on top of a second, and a third is turned and set against them."""
    things[:2] = sorted(things[:2], key=lambda thing: thing.radius)
    places = [(0.27, -0.14), (-0.04, -0.05), (0.25, 0.2), (-0.32, 0.16)]
    start = [standing(t, x, y, rng) for t, (x, y) in zip(things, places)]
    over = start[1][:3, 3] - start[0][:3, 3]
    over[2] = things[1].size[2] + 0.05
    drop = gap_along(things, [moved(start[0], over, yaw=60), start[1]], 0, 1, (0, 0, -1))
    towards = (start[1] - start[2])[:3, 3] * (1, 1, 0)
    towards /= np.linalg.norm(towards)
    ends = [moved(start[0], over + drop, yaw=60), start[1], moved(start[2], yaw=-45)]
    surfaces = [transform(pose, thing.points) for pose, thing in zip(ends, things)]
    slide = props.travel_to_contact(surfaces[2], np.concatenate(surfaces[:2]), towards) * towards
    camera, moments = tripod(rng), []
    for frame in range(240):
        path = over * [*[ease(frame, 55, 90)] * 2, ease(frame, 30, 60)] + ease(frame, 90, 105) * drop
        poses = [moved(start[0], path, yaw=60 * ease(frame, 40, 90)), start[1],
                 moved(start[2], ease(frame, 170, 205) * slide, yaw=-45 * ease(frame, 150, 175)), start[3]]
        hands = held(things, poses, 0, ease(frame, 8, 30) - ease(frame, 105, 125))
        hands += held(things, poses, 2, ease(frame, 128, 150) - ease(frame, 205, 228))
        moments.append(Moment(poses, camera, hands))
    return moments


def roam(things: list[Thing], rng: Rng) -> list[Moment]:
    """`stack`, seen by a hand-held camera."""
    moments = stack(things, rng)
    for frame, moment in enumerate(moments):
        moment.camera_from_world = looking(25 * np.sin(frame / 38) + 0.5 * np.sin(frame / 2.5), 40 + 7 * np.sin(frame / 23),
                                           1 + 0.08 * np.sin(frame / 31), 4 * np.sin(frame / 13))
    return moments


def turn(things: list[Thing], rng: Rng) -> list[Moment]:
    """One object is lifted, tilted, turned right round and put back: drift shows at the end."""
    start, camera, moments = [standing(things[0], 0.05, -0.08, rng), standing(things[1], -0.28, 0.15, rng)], tripod(rng), []
    for frame in range(240):
        lift = 0.12 * (ease(frame, 30, 55) - ease(frame, 195, 215))
        spin = ease(frame, 45, 200)
        poses = [moved(start[0], (0, 0, lift), 360 * spin, 30 * np.sin(2 * np.pi * spin)), start[1]]
        reach = ease(frame, 8, 30) - ease(frame, 215, 235)
        moments.append(Moment(poses, camera, held(things, poses, 0, reach)))
    return moments


def fast(things: list[Thing], rng: Rng) -> list[Moment]:
    """One object is shaken at up to 1.1 m/s and 300 degrees a second."""
    start, camera, moments = [standing(things[0], 0.05, -0.1, rng), standing(things[1], -0.25, 0.25, rng)], tripod(rng), []
    for frame in range(150):
        swing, t = ease(frame, 40, 60) - ease(frame, 125, 145), frame / 30
        shift = (0.17 * swing * np.sin(6.3 * t), 0.05 * swing * np.sin(4 * t), 0.1 * ease(frame, 28, 45))
        poses = [moved(start[0], shift, 45 * swing * np.sin(6 * t), 25 * swing * np.sin(5 * t)), start[1]]
        moments.append(Moment(poses, camera, held(things, poses, 0, ease(frame, 8, 28))))
    return moments


def hide(things: list[Thing], rng: Rng) -> list[Moment]:
    """A board hides one object, which moves 6 cm and turns 25 degrees while it is hidden."""
    start = [standing(t, x, y, rng) for t, (x, y) in zip(things, [(0, 0), (-0.32, 0.1), (0.3, 0.2)])]
    camera, moments = looking(rng.uniform(-3, 3), rng.uniform(24, 30), 0.92), []
    for frame in range(150):
        change = ease(frame, 62, 82)
        poses = [moved(start[0], change * np.array([0.04, 0.045, 0]), 25 * change), *start[1:]]
        x = 0.7 - 0.7 * ease(frame, 12, 55) - 0.7 * ease(frame, 90, 130)
        moments.append(Moment(poses, camera, [props.board(moved(np.eye(4), (x, -0.24, 0.21)))]))
    return moments


def swap(things: list[Thing], rng: Rng) -> list[Moment]:
    """A hand carries one object out of view, brings a new one, then brings the first one back."""
    start = [standing(t, x, y, rng) for t, (x, y) in zip(things, [(0.22, -0.12), (-0.3, 0.15), (-0.08, -0.12)])]
    camera, moments = tripod(rng), []

    def carried(pose: np.ndarray, away: float, shift: ArrayLike = (0, 0, 0), yaw: float = 0) -> np.ndarray:
        return moved(pose, np.array([1.1 * away, 0, 0.2 * min(1, 5 * away)]) + shift, yaw)

    for frame in range(270):
        back = frame > 150
        away = ease(frame, 28, 75) - ease(frame, 170, 225)
        poses = [carried(start[0], away, (0, 0.2 * back, 0), 40 * back), start[1],
                 carried(start[2], 1 - ease(frame, 75, 130))]
        hands = held(things, poses, 0, ease(frame, 8, 28) - ease(frame, 228, 250))
        moments.append(Moment(poses, camera, hands + held(things, poses, 2, 1 - ease(frame, 133, 158))))
    return moments


def orbit(things: list[Thing], rng: Rng) -> list[Moment]:
    """A shaky camera goes half way round four still objects."""
    places = [(-0.17, -0.16), (0.18, -0.14), (0.16, 0.17), (-0.16, 0.18)]
    poses, first = [standing(t, x, y, rng) for t, (x, y) in zip(things, places)], rng.uniform(0, 360)
    return [Moment(poses, looking(first + 180 * ease(frame, 0, 180) + 0.6 * np.sin(frame / 3),
                                  42 + 8 * np.sin(frame / 25), 0.95 + 0.08 * np.sin(frame / 17),
                                  4 * np.sin(frame / 11))) for frame in range(180)]


def crowd(things: list[Thing], rng: Rng) -> list[Moment]:
    """Twelve objects, all sliding and turning at once: the load test."""
    start = [standing(t, 0.26 * (i % 4 - 1.5), 0.26 * (i // 4 - 1), rng) for i, t in enumerate(things)]
    phases, camera = rng.uniform(0, 6.3, len(things)), looking(0, 58, 1.2)
    return [Moment([moved(pose, 0.025 * ease(frame, 5, 25) * np.array([np.sin(frame / 9 + p), np.cos(frame / 11 + p), 0]),
                          30 * ease(frame, 5, 25) * np.sin(frame / 15 + p)) for pose, p in zip(start, phases)], camera)
            for frame in range(120)]


def glances(things: list[Thing], rng: Rng) -> list[Moment]:
    """Eight separate looks at one object, 25 to 60 degrees apart: the input of identification."""
    poses = [standing(things[0], rng.uniform(-0.05, 0.05), rng.uniform(-0.05, 0.05), rng)]
    azimuths = rng.uniform(0, 360) + np.cumsum(rng.uniform(25, 60, 8))
    return [Moment(poses, looking(azimuth, rng.uniform(30, 55), rng.uniform(0.7, 1.2), rng.uniform(-5, 5)))
            for azimuth in azimuths]


# name: (scenario, number of objects)
SCENARIOS: dict[str, tuple[Callable[[list[Thing], Rng], list[Moment]], int]] = {
    scenario.__name__: (scenario, count)
    for scenario, count in [(push, 3), (twins, 3), (apart, 3), (stack, 4), (roam, 4), (turn, 2), (fast, 2), (hide, 3),
                            (swap, 3), (orbit, 4), (crowd, 12), (glances, 1)]
}
