"""A ROS 2 camera and listener on PyPI's cyclonedds, which shares no code with keepsight's DDS.

DDS multicasts, so this refuses to start in a network that holds anything but loopback. `bench/isolated` makes one.
"""

import socket
import struct
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

from cyclonedds._clayer import ddspy_take, ddspy_write
from cyclonedds.core import Policy, Qos, ReadCondition, SampleState, WaitSet
from cyclonedds.domain import Domain, DomainParticipant
from cyclonedds.idl import make_idl_struct, types
from cyclonedds.pub import DataWriter
from cyclonedds.sub import DataReader
from cyclonedds.topic import Topic
from cyclonedds.util import duration
from rosbags.typesys import get_types_from_msg

from bags import ROS2, Record

# As vision_msgs 4 defines them.
for name, fields in {
    "ObjectHypothesis": "string class_id\nfloat64 score",
    "ObjectHypothesisWithPose": "ObjectHypothesis hypothesis\ngeometry_msgs/PoseWithCovariance pose",
    "BoundingBox3D": "geometry_msgs/Pose center\ngeometry_msgs/Vector3 size",
    "Detection3D": "std_msgs/Header header\nObjectHypothesisWithPose[] results\nBoundingBox3D bbox\nstring id",
    "Detection3DArray": "std_msgs/Header header\nDetection3D[] detections",
}.items():
    ROS2.register(get_types_from_msg(fields, f"vision_msgs/msg/{name}"))

CONFIG = """<CycloneDDS><Domain><General><Interfaces><NetworkInterface name="lo"/></Interfaces></General>
<Discovery><ParticipantIndex>auto</ParticipantIndex><Peers><Peer address="127.0.0.1"/></Peers></Discovery>
<Internal><SocketReceiveBufferSize max="8MB"/></Internal></Domain></CycloneDDS>"""
RELIABLE = Qos(Policy.Reliability.Reliable(duration(seconds=1)), Policy.History.KeepLast(1000))
LATCHED = Qos(Policy.Durability.TransientLocal, base=RELIABLE)
SENSOR = Qos(Policy.Reliability.BestEffort, Policy.History.KeepLast(5))
CDR_V1 = Policy.DataRepresentation(use_cdrv0_representation=True, use_xcdrv2_representation=False)


@cache
def domain(number: int) -> Domain:
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        raise SystemExit("this opens DDS; start it through bench/isolated")
    return Domain(number, CONFIG)


@cache
def opaque(type_name: str) -> Any:
    """A type of that name with one number. Messages pass as bytes, since Python takes too long over an image's."""
    package, own = type_name.rsplit("/", 1)
    return make_idl_struct("Opaque", f"{package.replace('/', '::')}::dds_::{own}_", {"first": types.uint8})


def serialised(message: Any) -> bytes:
    return bytes(ROS2.serialize_cdr(message, message.__msgtype__))


def packed(records: Iterable[Record]) -> list[tuple[str, bytes]]:
    return [(name, serialised(message)) for name, _, message in records]


@dataclass
class Listener:
    participant: DomainParticipant
    reader: DataReader
    type_name: str

    def raw(self) -> list[bytes]:
        return [data for data, info in ddspy_take(self.reader._ref, SampleState.NotRead, 1000) if info.valid_data]

    def take(self) -> list[Any]:
        return [ROS2.deserialize_cdr(data, self.type_name) for data in self.raw()]

    def wait(self, seconds: float) -> bool:
        waiting = WaitSet(self.participant)
        waiting.attach(ReadCondition(self.reader, SampleState.NotRead))
        return bool(waiting.wait(duration(seconds=seconds)))


class Peer:
    def __init__(self, number: int = 0) -> None:
        domain(number)
        self.participant = DomainParticipant(number)
        self.writers: dict[str, DataWriter] = {}

    def topic(self, name: str, type_name: str) -> Topic:
        """`name` is a topic's, or with no leading slash DDS's own."""
        return Topic(self.participant, f"rt{name}" if name.startswith("/") else name, opaque(type_name))

    def listen(self, name: str, type_name: str, qos: Qos = RELIABLE) -> Listener:
        return Listener(self.participant, DataReader(self.participant, self.topic(name, type_name), Qos(CDR_V1, base=qos)), type_name)

    def offer(self, name: str, type_name: str, qos: Qos = SENSOR) -> None:
        if name not in self.writers:
            self.writers[name] = DataWriter(self.participant, self.topic(name, type_name), Qos(CDR_V1, base=qos))

    def send(self, name: str, data: bytes) -> None:
        assert ddspy_write(self.writers[name]._ref, data + bytes(-len(data) % 4)) == 0

    def send_all(self, messages: Iterable[tuple[str, bytes]]) -> None:
        for name, data in messages:
            self.send(name, data)

    def offer_all(self, records: Iterable[Record]) -> None:
        for name, _, message in records:
            self.offer(name, message.__msgtype__, LATCHED if name.endswith("_static") else SENSOR)

    def wait_for_readers(self, names: Iterable[str], seconds: float = 30) -> None:
        deadline = time.monotonic() + seconds
        for name in names:
            while not self.writers[name].get_publication_matched_status().current_count:
                assert time.monotonic() < deadline, f"nothing subscribes to {name}"
                time.sleep(0.02)
        # The other side may learn of the match a moment later.
        time.sleep(0.3)

    def call(self, service: str, type_name: str, request: bytes) -> tuple[bool, str]:
        """As ROS on Cyclone DDS calls a service: with the caller's identity before the request's fields."""
        replies, name, identity = (
            self.listen(f"rr{service}Reply", f"{type_name}_Response"),
            f"rq{service}Request",
            struct.pack("<Qq", 77, time.time_ns()),
        )
        self.offer(name, f"{type_name}_Request", RELIABLE)
        self.wait_for_readers([name])
        self.send(name, request[:4] + identity + request[4:])
        while replies.wait(60):
            for reply in replies.raw():
                if reply[4:20] == identity:
                    return bool(reply[20]), reply[28 : 27 + struct.unpack_from("<I", reply, 24)[0]].decode()
        raise TimeoutError(f"{service} did not reply")


def stamp_ns(message: Any) -> int:
    return int(message.header.stamp.sec * 10**9 + message.header.stamp.nanosec)


def play(peer: Peer, frames: list[list[tuple[str, bytes]]], detections: Listener, fps: float = 30) -> Iterator[tuple[Any, float]]:
    """Sends each frame's messages on time. Gives each result, with the seconds since the start at which it came."""
    start, waiting = time.perf_counter(), WaitSet(peer.participant)
    waiting.attach(ReadCondition(detections.reader, SampleState.NotRead))
    for number, messages in enumerate(frames, 1):
        peer.send_all(messages)
        until = start + number / fps + (1 if number == len(frames) else 0)
        while (left := until - time.perf_counter()) > 0:
            if waiting.wait(duration(seconds=left)):
                now = time.perf_counter() - start
                yield from ((message, now) for message in detections.take())
