"""Records frames through the RealSense SDK's software camera: realsense_writer.py FRAMES.npz OUT COMPRESS"""

import sys
import time

import numpy as np
import pyrealsense2 as rs

given, device = np.load(sys.argv[1]), rs.software_device()
streams = []
for number, (name, kind, form) in enumerate(
    [("depth", rs.stream.depth, rs.format.z16), ("colour", rs.stream.color, getattr(rs.format, str(given["form"])))]
):
    pictures, lens, stream = given[name], rs.intrinsics(), rs.video_stream()
    (lens.fx, _, lens.ppx), (_, lens.fy, lens.ppy), _ = given[f"{name}_matrix"].tolist()
    lens.height, lens.width, lens.model, lens.coeffs = *pictures.shape[1:3], rs.distortion.brown_conrady, [0] * 5
    stream.type, stream.uid, stream.width, stream.height, stream.fps = kind, number, lens.width, lens.height, 30
    stream.bpp, stream.fmt, stream.intrinsics = pictures[0, 0, 0].nbytes, form, lens
    sensor = device.add_sensor(name)
    streams.append((sensor, sensor.add_video_stream(stream), pictures))
streams[0][0].add_read_only_option(rs.option.depth_units, float(given["unit"]))
extrinsics = rs.extrinsics()
extrinsics.rotation, extrinsics.translation = (
    given["colour_from_depth"][:3, :3].T.ravel().tolist(),
    given["colour_from_depth"][:3, 3].tolist(),
)
streams[0][1].register_extrinsics_to(streams[1][1], extrinsics)

recorder = rs.recorder(sys.argv[2], device, sys.argv[3] == "True")
for sensor, profile, _ in streams:
    sensor.open(profile)
    sensor.start(lambda frame: None)
for number in range(len(given["depth"])):
    for sensor, profile, pictures in streams:
        frame = rs.software_video_frame()
        frame.pixels, frame.stride, frame.bpp = pictures[number], pictures[0, 0].nbytes, pictures[0, 0, 0].nbytes
        frame.timestamp, frame.frame_number, frame.domain = 1000 + number * 1000 / 30, number, rs.timestamp_domain.hardware_clock
        frame.profile, frame.depth_units = profile.as_video_stream_profile(), float(given["unit"])
        sensor.on_video_frame(frame)
    # A .db3 is stamped by the wall clock, so the frames come far enough apart to pair on a busy machine.
    time.sleep(0.2)
for sensor, _, _ in streams:
    sensor.stop()
    sensor.close()
del recorder
