"""Tracks live with a RealSense camera, or from one of its recordings: realsense.py [RECORDING] [--library FILE]"""

import argparse
from dataclasses import replace

import numpy as np
import pyrealsense2 as rs

import keepsight


def camera_of(stream: rs.stream_profile) -> keepsight.Camera:
    lens = stream.as_video_stream_profile().get_intrinsics()
    return keepsight.Camera(lens.width, lens.height, lens.fx, lens.fy, lens.ppx, lens.ppy, distortion=lens.coeffs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recording", nargs="?")
    parser.add_argument("--library")
    args = parser.parse_args()

    pipeline, config = rs.pipeline(), rs.config()
    if args.recording:
        config.enable_device_from_file(args.recording, repeat_playback=False)
    else:
        config.enable_stream(rs.stream.depth, 640, 480, rs.format.z16, 30)
        config.enable_stream(rs.stream.color, 640, 480, rs.format.rgb8, 30)
    profile = pipeline.start(config)

    # keepsight registers the depth itself, so there is no rs.align here.
    depth, colour = profile.get_stream(rs.stream.depth), profile.get_stream(rs.stream.color)
    extrinsics, colour_from_depth = depth.get_extrinsics_to(colour), np.eye(4)
    colour_from_depth[:3] = np.column_stack([np.reshape(extrinsics.rotation, (3, 3)).T, extrinsics.translation])
    scale = profile.get_device().query_sensors()[0].get_option(rs.option.depth_units)
    camera = replace(camera_of(colour), depth_scale=scale, depth_camera=camera_of(depth), colour_from_depth=colour_from_depth)

    tracker = keepsight.Tracker(camera, library=args.library)
    try:
        while (waited := pipeline.try_wait_for_frames(3000))[0]:
            images = [np.asarray(frame.get_data()) for frame in (waited[1].get_depth_frame(), waited[1].get_color_frame())]
            print(tracker.step(images[0], images[1], time=waited[1].get_timestamp() / 1000).objects)
    finally:
        pipeline.stop()


if __name__ == "__main__":
    main()
