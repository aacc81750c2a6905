"""Finds, follows, models and names the objects in front of an RGB-D camera.

    tracker = keepsight.Tracker()
    for frame in keepsight.open("kitchen.mcap"):
        for found in tracker.step(frame).objects:
            print(found.id, found.state, found.camera_from_object)

Lengths are metres and times seconds. A pose is a 4x4 matrix that is named for both its frames. The camera frame has x
right, y down and z forward. All work is done without the interpreter's lock.
"""

from ._core import Frame
from ._descriptors import Description, Jcsd, describe
from ._errors import Error, FileError, InputError
from ._frames import Camera, Recording, info, open
from ._jobs import demo, identify, track
from ._naming import Identifier, Library
from ._results import Belief, Event, FrameResult, Identity, Model, NextView, TrackedObject
from ._settings import VERSION, IdentifySettings, Settings
from ._simulator import Shot, Simulator, look_at
from ._tracking import Tracker

__version__ = VERSION
__all__ = [
    "Belief",
    "Camera",
    "Description",
    "Error",
    "Event",
    "FileError",
    "Frame",
    "FrameResult",
    "Identifier",
    "IdentifySettings",
    "Identity",
    "InputError",
    "Jcsd",
    "Library",
    "Model",
    "NextView",
    "Recording",
    "Settings",
    "Shot",
    "Simulator",
    "TrackedObject",
    "Tracker",
    "demo",
    "describe",
    "identify",
    "info",
    "look_at",
    "open",
    "track",
]
