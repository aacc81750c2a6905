//! `info`.

use crate::console::{self, counted};
use crate::flags;
use anyhow::Result;
use keepsight::{CameraInfo, DepthCameraInfo, Info, Origin, StreamInfo};

pub fn info(flags: &flags::Info) -> Result<()> {
    let info = keepsight::inspect(&flags.input, &flags.reading.options(), flags.verify)?;
    if let Info::Stream(stream) = &info {
        console::warn(&flags.input, &stream.warnings);
    }
    if flags.json {
        return console::emit(&serde_json::to_string(&info)?);
    }
    rows(&info).iter().try_for_each(|(name, value)| console::emit(&format!("{name:13} {value}")))
}

type Rows = Vec<(&'static str, String)>;

fn rows(info: &Info) -> Rows {
    let size = |[low, high]: [[f32; 3]; 2]| {
        [0, 1, 2].map(|axis| format!("{:.3}", high[axis] - low[axis])).join(" x ") + " units"
    };
    match info {
        Info::Stream(stream) => stream_rows(stream),
        Info::Cloud { points, finite_points, bbox, has_colour, read_as, .. } => vec![
            (
                "Cloud",
                format!(
                    "{}, {finite_points} finite, {} colour",
                    counted(*points, "point"),
                    if *has_colour { "in" } else { "without" }
                ),
            ),
            ("Size", size(*bbox)),
            ("Read as", read_as.clone()),
        ],
        Info::Mesh { triangles, bbox, metres_per_unit } => vec![
            ("Mesh", counted(*triangles, "triangle")),
            ("Size", size(*bbox)),
            ("Unit", metres_per_unit.map_or("not plain; `learn` needs --unit".into(), |metres| format!("{metres} m"))),
        ],
        Info::Camera { camera, depth_camera, metres_per_unit } => {
            let unit = metres_per_unit.map(|metres| ("Depth unit", format!("{metres} m")));
            camera_rows(camera, depth_camera.as_deref()).into_iter().chain(unit).collect()
        }
        Info::Library { objects } => {
            vec![("Library", counted(objects.len(), "object")), ("Names", format!("{objects:?}"))]
        }
    }
}

fn stream_rows(stream: &StreamInfo) -> Rows {
    let origin = &stream.origin;
    let median =
        stream.median_depth.map_or("has no readings".into(), |metres| format!("has a median of {metres:.3} m"));
    let unnamed = if stream.has_colour { "with the depth" } else { "none" };
    let mut rows = vec![
        ("Recording", format!("{}, {}", origin.format, counted(stream.frames, "frame"))),
        ("Depth", format!("{}, at {} m a unit; the first frame {median}", origin.depth, stream.metres_per_unit)),
        ("Colour", origin.colour.clone().unwrap_or(unnamed.into())),
        (
            "Calibration",
            if origin.calibration.is_empty() { "fitted to the points".into() } else { origin.calibration.join(", ") },
        ),
    ];
    rows.extend(camera_rows(&stream.camera, stream.depth_camera.as_ref()));
    rows.extend(origin.camera_frame.clone().map(|frame| ("Camera frame", frame)));
    rows.push(("World frame", world(origin)));
    rows
}

fn camera_rows(camera: &CameraInfo, depth: Option<&DepthCameraInfo>) -> Rows {
    let words = |CameraInfo { width, height, fx, fy, cx, cy, distortion, .. }: &CameraInfo| {
        let size = width.zip(*height).map(|(width, height)| format!("{width}x{height}, ")).unwrap_or_default();
        let bent = if distortion.is_empty() { String::new() } else { format!(", distortion {distortion:?}") };
        format!("{size}fx {fx:.2}, fy {fy:.2}, cx {cx:.2}, cy {cy:.2}{bent}")
    };
    let depth = depth.map(|DepthCameraInfo { camera, colour_from_depth: [x, y, z, _] }| {
        (
            "Depth camera",
            format!("{}; registered from {:.1} mm away", words(camera), 1e3 * x[3].hypot(y[3]).hypot(z[3])),
        )
    });
    [("Camera", words(camera))].into_iter().chain(depth).collect()
}

/// The world frame, and where the camera's motion in it comes from.
pub fn world(origin: &Origin) -> String {
    match (&origin.world_frame, origin.has_odometry) {
        (Some(frame), true) => format!("{frame:?}, with odometry from tf"),
        (Some(frame), false) => {
            format!("{frame:?} as it starts; while tf shows no motion, that is found from the images")
        }
        (None, true) => "the odometry's".into(),
        (None, false) => "the first camera's; its motion is found from the images".into(),
    }
}
