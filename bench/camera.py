"""A simulated RGB-D camera: a z-buffer renderer and two sensor noise models."""

from dataclasses import dataclass

import cv2
import numba
import numpy as np

LIGHT = np.array([0.3, -0.4, 0.866])


@dataclass(frozen=True)
class Intrinsics:
    width: int
    height: int
    focal: float

    @property
    def matrix(self) -> np.ndarray:
        cx, cy = (self.width - 1) / 2, (self.height - 1) / 2
        return np.array([[self.focal, 0, cx], [0, self.focal, cy], [0, 0, 1]])


@dataclass
class Mesh:
    vertices: np.ndarray
    faces: np.ndarray
    uv: np.ndarray
    texture: np.ndarray


@dataclass
class Body:
    mesh: Mesh
    world_from_mesh: np.ndarray
    label: int


def transform(pose: np.ndarray, points: np.ndarray) -> np.ndarray:
    return points @ pose[:3, :3].T + pose[:3, 3]


@numba.njit(cache=True, fastmath=True)
def _rasterise(points: np.ndarray, faces: np.ndarray, uv: np.ndarray, texture: np.ndarray, label: int, focal: float,
               light: np.ndarray, depth: np.ndarray, colour: np.ndarray, labels: np.ndarray, facing: np.ndarray,
               shade: bool) -> None:
    height, width = depth.shape
    cx, cy = (width - 1) / 2, (height - 1) / 2
    for a, b, c in faces:
        za, zb, zc = points[a, 2], points[b, 2], points[c, 2]
        if min(za, zb, zc) < 0.05:
            continue
        xa, ya = focal * points[a, 0] / za + cx, focal * points[a, 1] / za + cy
        xb, yb = focal * points[b, 0] / zb + cx, focal * points[b, 1] / zb + cy
        xc, yc = focal * points[c, 0] / zc + cx, focal * points[c, 1] / zc + cy
        area = (xb - xa) * (yc - ya) - (xc - xa) * (yb - ya)
        x0, x1 = max(0, int(np.ceil(min(xa, xb, xc)))), min(width - 1, int(np.floor(max(xa, xb, xc))))
        y0, y1 = max(0, int(np.ceil(min(ya, yb, yc)))), min(height - 1, int(np.floor(max(ya, yb, yc))))
        if abs(area) < 1e-12 or x0 > x1 or y0 > y1:
            continue
        normal = np.cross(points[b] - points[a], points[c] - points[a])
        normal /= np.sqrt((normal**2).sum()) + 1e-30
        offset = (normal * points[a]).sum()
        lit = 0.55 + 0.5 * max(0.0, -np.sign(offset) * (normal * light).sum())
        for y in range(y0, y1 + 1):
            for x in range(x0, x1 + 1):
                wa = ((xb - x) * (yc - y) - (xc - x) * (yb - y)) / area
                wb = ((xc - x) * (ya - y) - (xa - x) * (yc - y)) / area
                wc = 1 - wa - wb
                if min(wa, wb, wc) < -1e-9:
                    continue
                z = 1 / (wa / za + wb / zb + wc / zc)
                if z >= depth[y, x]:
                    continue
                depth[y, x] = z
                if not shade:
                    continue
                u = z * (wa * uv[a, 0] / za + wb * uv[b, 0] / zb + wc * uv[c, 0] / zc)
                v = z * (wa * uv[a, 1] / za + wb * uv[b, 1] / zb + wc * uv[c, 1] / zc)
                row = int((1 - v) % 1 * (texture.shape[0] - 1) + 0.5)
                column = int(u % 1 * (texture.shape[1] - 1) + 0.5)
                for channel in range(3):
                    colour[y, x, channel] = lit * texture[row, column, channel]
                labels[y, x] = label
                ray = np.sqrt(((x - cx) / focal) ** 2 + ((y - cy) / focal) ** 2 + 1)
                facing[y, x] = abs(offset) / (z * ray)


def render(bodies: list[Body], camera_from_world: np.ndarray, lens: Intrinsics, shade: bool = True) -> tuple[np.ndarray, ...]:
    """Exact depth (m), colour, body labels and the cosine of the viewing angle."""
    size = (lens.height, lens.width)
    depth = np.full(size, 50.0, np.float32)
    colour = np.zeros((*size, 3), np.float32)
    labels, facing = np.zeros(size, np.uint8), np.zeros(size, np.float32)
    light = camera_from_world[:3, :3] @ LIGHT
    for body in bodies:
        mesh = body.mesh
        points = transform(camera_from_world @ body.world_from_mesh, mesh.vertices)
        _rasterise(points, mesh.faces, mesh.uv, mesh.texture, body.label, lens.focal, light,
                   depth, colour, labels, facing, shade)
    return depth, colour, labels, facing


def _smooth_noise(rng: np.random.Generator, size: tuple[int, int], pixels: int) -> np.ndarray:
    coarse = rng.standard_normal((size[0] // pixels + 2, size[1] // pixels + 2), np.float32)
    field = cv2.resize(coarse, size[::-1], interpolation=cv2.INTER_LINEAR)
    return field / field.std()


def capture(bodies: list[Body], camera_from_world: np.ndarray, lens: Intrinsics, sensor: str,
            rng: np.random.Generator) -> tuple[np.ndarray, ...]:
    """What the sensor reports (depth in mm, RGB) and the true label of each depth pixel.

    `kinect` follows Khoshelham and Elberink (2012): disparity in steps of 1/8 pixel.
    `stereo` is a cheaper active stereo camera: wavy surfaces, smeared edges and colour two pixels out of register.
    """
    depth, colour, labels, facing = render(bodies, camera_from_world, lens)
    size = depth.shape
    baseline = 0.075 if sensor == "kinect" else 0.05
    projector = camera_from_world.copy()
    projector[0, 3] -= baseline
    projector_depth = render(bodies, projector, lens, shade=False)[0]
    x, y = np.meshgrid(np.arange(size[1], dtype=np.float32), np.arange(size[0], dtype=np.float32))
    seen = cv2.remap(projector_depth, x - lens.focal * baseline / depth, y, cv2.INTER_NEAREST,
                     borderValue=50.0)
    valid = (seen > depth - 0.02) & (depth < 6) & (facing + 0.05 * _smooth_noise(rng, size, 4) > 0.2)

    x_jitter, y_jitter = (axis + 0.6 * _smooth_noise(rng, size, 3) for axis in (x, y))
    depth, labels, valid = (
        cv2.remap(image, x_jitter, y_jitter, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE)
        for image in (depth, labels, valid.astype(np.uint8)))
    if sensor == "kinect":
        disparity = 43.5 / depth + 0.05 * _smooth_noise(rng, size, 2)
        depth = 43.5 / np.maximum(np.round(disparity * 8) / 8, 1e-3)
    else:
        disparity = cv2.GaussianBlur(32.0 / depth, (5, 5), 0.9)
        disparity += 0.07 * _smooth_noise(rng, size, 14) + 0.03 * _smooth_noise(rng, size, 3)
        depth = 32.0 / np.maximum(disparity, 1e-3)
        colour = np.roll(colour, (-1, 2), axis=(0, 1))
    depth_mm = np.where(valid > 0, np.round(depth * 1000).clip(0, 65535), 0).astype(np.uint16)

    colour = cv2.GaussianBlur(colour, (3, 3), 0.7) * rng.normal(1, 0.01)
    colour += 2.5 * rng.standard_normal(colour.shape, np.float32)
    return depth_mm, colour.clip(0, 255).astype(np.uint8), np.where(depth_mm > 0, labels, 0)
