"""Writes frames as ROS recordings, with PyPI's rosbags and mcap, which share no code with keepsight."""

import json
import struct
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from mcap.writer import CompressionType
from mcap.writer import Writer as McapWriter
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from scipy.spatial.transform import Rotation

ROS2, ROS1 = get_typestore(Stores.ROS2_JAZZY), get_typestore(Stores.ROS1_NOETIC)
ROS1.register(get_types_from_msg("geometry_msgs/TransformStamped[] transforms", "tf2_msgs/msg/TFMessage"))
CONTAINERS = ["mcap", "mcap-zstd", "mcap-lz4", "mcap-loose", "mcapdir", "db3", "db3-message", "db3-file", "bag", "bag-lz4", "bag-bz2"]
START_NS = 1_700_000_000_000_000_000
OPTICAL = "camera_color_optical_frame"

Record = tuple[str, int, Any]
"""A topic, a log time and a message."""


@dataclass
class Shot:
    stamp_ns: int
    millimetres: np.ndarray
    rgb: np.ndarray
    matrix: np.ndarray
    world_from_camera: np.ndarray | None = None


def read_scene(folder: Path) -> list[Shot]:
    """A BOP scene, at 30 frames a second."""
    shots = []
    for key, camera in sorted(json.loads((folder / "scene_camera.json").read_text()).items(), key=lambda item: int(item[0])):
        depth, colour = (cv2.imread(str(next((folder / kind).glob(f"{int(key):06}.*"))), cv2.IMREAD_UNCHANGED) for kind in ("depth", "rgb"))
        shot = Shot(START_NS + round(int(key) * 1e9 / 30), depth, colour[..., ::-1].copy(), np.reshape(camera["cam_K"], (3, 3)))
        if "cam_R_w2c" in camera:
            rows = np.column_stack([np.reshape(camera["cam_R_w2c"], (3, 3)), np.divide(camera["cam_t_w2c"], 1000)])
            shot.world_from_camera = np.linalg.inv(np.vstack([rows, [0, 0, 0, 1]]))
        shots.append(shot)
    return shots


def rvl(values: np.ndarray) -> bytes:
    flat = values.ravel().astype(np.int64)
    changes = np.flatnonzero(np.diff(np.concatenate([[False], flat != 0, [False]]))).reshape(-1, 2)
    steps = np.diff(flat[flat != 0], prepend=0)
    zigzag, numbers, done, taken = np.where(steps < 0, -2 * steps - 1, 2 * steps), [], 0, 0
    for start, end in changes:
        numbers += [[start - done, end - start], zigzag[taken : taken + end - start]]
        done, taken = end, taken + end - start
    whole = np.concatenate(numbers + ([[flat.size - done, 0]] if done < flat.size else []))[:, None] >> 3 * np.arange(9)
    nibbles = (whole[:, :-1] & 7 | 8 * (whole[:, 1:] > 0))[(whole[:, :-1] > 0) | (np.arange(8) == 0)]
    return (np.pad(nibbles, (0, -len(nibbles) % 8)).reshape(-1, 8) << 4 * np.arange(7, -1, -1)).sum(1).astype("<u4").tobytes()


class Messages:
    """Makes the messages that a container holds."""

    def __init__(self, container: str) -> None:
        self.is_ros1 = container.startswith("bag")
        self.store = ROS1 if self.is_ros1 else ROS2

    def make(self, name: str, *fields: Any) -> Any:
        return self.store.types[name.replace("/", "/msg/")](*fields)

    def header(self, stamp_ns: int, frame: str) -> Any:
        return self.make("std_msgs/Header", *[0] * self.is_ros1, self.make("builtin_interfaces/Time", *divmod(stamp_ns, 10**9)), frame)

    def image(self, header: Any, pixels: np.ndarray, encoding: str, padding: int = 0) -> Any:
        rows = np.pad(np.ascontiguousarray(pixels).view(np.uint8).reshape(len(pixels), -1), ((0, 0), (0, padding)), constant_values=77)
        return self.make(
            "sensor_msgs/Image", header, *pixels.shape[:2], encoding, pixels.dtype.byteorder == ">", rows.shape[1], rows.ravel()
        )

    def compressed(self, header: Any, form: str, data: bytes) -> Any:
        return self.make("sensor_msgs/CompressedImage", header, form, np.frombuffer(data, np.uint8))

    def depth(self, header: Any, millimetres: np.ndarray, encoding: str) -> Any:
        metres = np.where(millimetres > 0, millimetres.astype(np.float32) * np.float32(0.001), np.float32("nan"))
        garbage = struct.pack("<Iff", 0, 1e9, -7)
        match encoding:
            case "16UC1" | "mono16":
                return self.image(header, millimetres, encoding)
            case "16UC1-big-padded":
                return self.image(header, millimetres.astype(">u2"), "16UC1", padding=6)
            case "32FC1":
                return self.image(header, metres, encoding)
            case "png":
                return self.compressed(header, "16UC1; compressedDepth png", garbage + cv2.imencode(".png", millimetres)[1].tobytes())
            case "bare-png":
                return self.compressed(header, "png", cv2.imencode(".png", millimetres)[1].tobytes())
            case "rvl":
                size = struct.pack("<II", *millimetres.shape[::-1])
                return self.compressed(header, "16UC1; compressedDepth rvl", garbage + size + rvl(millimetres))
        assert encoding == "inverse-png"
        a, b = 10100.0, 1 - 10100 / 10
        values = np.nan_to_num(a / metres + b).round().astype(np.uint16)
        return self.compressed(header, "32FC1; compressedDepth", struct.pack("<Iff", 0, a, b) + cv2.imencode(".png", values)[1].tobytes())

    def colour(self, header: Any, rgb: np.ndarray, encoding: str) -> Any:
        if encoding in ("png", "jpeg"):
            return self.compressed(header, f"rgb8; {encoding} compressed bgr8", cv2.imencode(f".{encoding}", rgb[..., ::-1])[1].tobytes())
        if encoding.startswith("bayer"):
            channels = np.reshape(["rgb".index(letter) for letter in encoding[6:10]], (2, 2))
            mosaic = np.tile(channels, (rgb.shape[0] // 2, rgb.shape[1] // 2))
            return self.image(header, np.take_along_axis(rgb, mosaic[..., None], 2), encoding)
        codes = {"bgr8": "BGR", "8UC3": "BGR", "rgba8": "RGBA", "bgra8": "BGRA", "mono8": "GRAY", "yuyv": "YUV_YUYV", "uyvy": "YUV_UYVY"}
        return self.image(header, rgb if encoding == "rgb8" else cv2.cvtColor(rgb, getattr(cv2, f"COLOR_RGB2{codes[encoding]}")), encoding)

    def info(
        self, header: Any, shape: tuple[int, ...], matrix: np.ndarray, distortion: Iterable[float] = (), model: str = "plumb_bob"
    ) -> Any:
        k, p, whole = matrix.astype(float).ravel(), np.column_stack([matrix, np.zeros(3)]).ravel(), (0, 0, 0, 0, False)
        roi = self.make("sensor_msgs/RegionOfInterest", *whole)
        return self.make(
            "sensor_msgs/CameraInfo", header, *shape[:2], model, np.array(distortion, float), k, np.eye(3).ravel(), p, 0, 0, roi
        )

    def cloud(self, header: Any, shot: Shot, cloud_from_camera: np.ndarray) -> Any:
        rows, columns = np.indices(shot.millimetres.shape)
        z = np.where(shot.millimetres > 0, shot.millimetres.astype(np.float32) * np.float32(0.001), np.float32("nan"))
        points = np.zeros(z.shape, [("xyz", "<f4", 3), ("gap", "<f4"), ("bgr", "u1", 3), ("rest", "u1", 13)])
        points["xyz"] = np.dstack([columns, rows, np.ones_like(rows)]) @ np.linalg.inv(shot.matrix).T * z[..., None] @ cloud_from_camera.T
        points["bgr"] = shot.rgb[..., ::-1]
        fields = [self.make("sensor_msgs/PointField", name, at, 7, 1) for name, at in (("x", 0), ("y", 4), ("z", 8), ("rgb", 16))]
        return self.make(
            "sensor_msgs/PointCloud2", header, *z.shape, fields, False, 32, 32 * z.shape[1], points.view(np.uint8).ravel(), False
        )

    def tf(self, stamp_ns: int, parent: str, child: str, pose: np.ndarray) -> Any:
        shift = self.make("geometry_msgs/Vector3", *pose[:3, 3])
        turn = self.make("geometry_msgs/Quaternion", *Rotation.from_matrix(pose[:3, :3]).as_quat())
        one = self.make(
            "geometry_msgs/TransformStamped", self.header(stamp_ns, parent), child, self.make("geometry_msgs/Transform", shift, turn)
        )
        return self.make("tf2_msgs/TFMessage", [one])

    def camera(self, shots: Iterable[Shot], depth: str = "16UC1", colour: str = "rgb8", name: str = "/camera") -> Iterator[Record]:
        """What a driver with registered depth publishes, and the odometry where the shots have it."""
        for shot in shots:
            header, now = self.header(shot.stamp_ns, OPTICAL), shot.stamp_ns + 5_000_000
            for stream, message in (
                ("aligned_depth_to_color", self.depth(header, shot.millimetres, depth)),
                ("color", self.colour(header, shot.rgb, colour)),
            ):
                transport = "" if hasattr(message, "step") else "/compressedDepth" if "Depth" in message.format else "/compressed"
                yield f"{name}/{stream}/image_raw{transport}", now, message
                yield f"{name}/{stream}/camera_info", now, self.info(header, shot.rgb.shape, shot.matrix)
            if shot.world_from_camera is not None:
                yield "/tf", now, self.tf(shot.stamp_ns, "odom", OPTICAL, shot.world_from_camera)


def write(folder: Path, container: str, records: Iterable[Record], name: str = "run") -> Path:
    """Returns the new recording's path."""
    kind, _, packing = container.partition("-")
    if kind == "mcap":
        return write_mcap(folder / f"{name}.mcap", packing, records)
    writer: Any
    if kind == "bag":
        path, store, serialise = folder / f"{name}.bag", ROS1, ROS1.serialize_ros1
        writer = rosbag1.Writer(path)
        if packing:
            writer.set_compression(writer.CompressionFormat[packing.upper()])
    else:
        path, store, serialise = folder / name, ROS2, ROS2.serialize_cdr
        writer = rosbag2.Writer(path, version=9, storage_plugin=rosbag2.StoragePlugin["SQLITE3" if kind == "db3" else "MCAP"])
        if packing:
            writer.set_compression(rosbag2.CompressionMode[packing.upper()], rosbag2.CompressionFormat.ZSTD)
    with writer:
        connections = {}
        for topic, log_ns, message in records:
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, message.__msgtype__, typestore=store)
            writer.write(connections[topic], log_ns, serialise(message, message.__msgtype__))
    return path


def write_mcap(path: Path, packing: str, records: Iterable[Record], chunk_size: int = 1 << 20) -> Path:
    with path.open("wb") as file:
        compression = CompressionType.__members__.get(packing.upper(), CompressionType.NONE)
        writer, channels = McapWriter(file, chunk_size, compression, use_chunking=packing != "loose"), {}
        writer.start("ros2")
        for topic, log_ns, message in records:
            kind = message.__msgtype__
            if topic not in channels:
                schema = writer.register_schema(kind, "ros2msg", ROS2.generate_msgdef(kind, ros_version=2)[0].encode())
                channels[topic] = writer.register_channel(topic, "cdr", schema)
            writer.add_message(channels[topic], log_ns, bytes(ROS2.serialize_cdr(message, kind)), log_ns)
        writer.finish()
    return path
