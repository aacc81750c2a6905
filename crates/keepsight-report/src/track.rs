//! The page of `keepsight track`.

mod series;

use crate::page::{base64, page, pose_rows, short};
use crate::reel::Reel;
use keepsight_core::{Frame, FrameResult, Id, Image, Mesh, Model, ObjectResult, Paint, colour};
use keepsight_io::{Still, Summary, encode_jpeg};
use serde::Serialize;
use serde_json::{Value, json};
use series::Series;

/// The video has up to 15 pictures a second, of this size and quality, and fewer once they would pass these bytes.
const PERIOD_NS: i64 = 60_000_000;
const SIDE: usize = 640;
const QUALITY: u8 = 72;
const VIDEO_BYTES: usize = 22_000_000;
/// What the page can draw at the video's rate, over all models.
const MAX_TRIANGLES: usize = 90_000;

/// Gathers a run's page, frame by frame.
pub struct TrackReport {
    pictures: Reel,
    series: Series,
    first_ns: Option<i64>,
    due_ns: i64,
}

impl Default for TrackReport {
    fn default() -> Self {
        Self { pictures: Reel::new(VIDEO_BYTES), series: Series::default(), first_ns: None, due_ns: i64::MIN }
    }
}

impl TrackReport {
    /// Takes the next frame and its result.
    pub fn add(&mut self, frame: &Frame, result: &FrameResult) {
        self.series.add(result);
        let first_ns = *self.first_ns.get_or_insert(result.stamp_ns);
        if result.stamp_ns >= self.due_ns {
            self.due_ns = result.stamp_ns.saturating_add(PERIOD_NS);
            self.pictures.offer(|| picture(frame, result, result.stamp_ns.abs_diff(first_ns) as f64 / 1e9));
        }
    }

    /// The page. `title` names the input.
    pub fn page(&self, title: &str, summary: &Summary, models: &[Model]) -> String {
        #[derive(Serialize)]
        struct Data<'a> {
            title: &'a str,
            summary: &'a Summary,
            colours: Vec<[u8; 3]>,
            pictures: &'a Reel,
            bins: &'a Series,
            models: Vec<Value>,
        }
        let meshes = Vec::from_iter(models.iter().map(Model::mesh));
        let is_too_fine = meshes.iter().map(|mesh| mesh.triangles.len()).sum::<usize>() > MAX_TRIANGLES;
        // A cube holds about three triangles of a slanted surface.
        let cell = (3.0 * meshes.iter().map(Mesh::area).sum::<f32>() / MAX_TRIANGLES as f32).sqrt();
        let models = models
            .iter()
            .zip(meshes)
            .map(|(model, mesh)| packed(model.id, &if is_too_fine { mesh.coarsened(cell) } else { mesh }));
        let colours = summary.objects.iter().map(|object| colour::of_id(object.id)).collect();
        let scripts = [
            include_str!("../assets/poses.js"),
            include_str!("../assets/video.js"),
            include_str!("../assets/space.js"),
            include_str!("../assets/timeline.js"),
            include_str!("../assets/track.js"),
        ];
        let data =
            Data { title, summary, colours, pictures: &self.pictures, bins: &self.series, models: models.collect() };
        page(include_str!("../assets/track.html"), &scripts, &data)
    }
}

fn picture(frame: &Frame, result: &FrameResult, seconds: f64) -> Value {
    let Still { camera, picture, labels } = Still::of(frame, result, SIDE);
    let object = |object: &ObjectResult| {
        json!({
            "id": object.id,
            "state": object.state,
            "pose": pose_rows(&object.camera_from_object),
            "box": pose_rows(&object.object_from_box),
            "size": object.size.map(short),
            "held": object.held,
            "touching": object.touching,
            "confidence": short(object.confidence),
            "fit": object.fitting_distance.map(short),
            "name": object.identity.as_ref().map(|identity| (&identity.name, short(identity.probability))),
        })
    };
    json!({
        "frame": result.frame,
        "time": short(seconds),
        "size": [camera.width, camera.height],
        "lens": ([camera.fx, camera.fy, camera.cx, camera.cy].map(short)),
        "jpeg": base64(encode_jpeg(&picture, QUALITY)),
        "labels": base64(runs(&labels)),
        "camera": pose_rows(&result.world_from_camera),
        "objects": Vec::from_iter(result.objects.iter().map(object)),
    })
}

/// Each run of one label as that label and its length, in 16 bits each.
fn runs(labels: &Image<Id>) -> Vec<u8> {
    let runs = labels.pixels().chunks(u16::MAX.into()).flat_map(|piece| piece.chunk_by(|a, b| a == b));
    runs.flat_map(|run| [run[0], run.len() as u16]).flat_map(u16::to_le_bytes).collect()
}

fn packed(id: Id, mesh: &Mesh) -> Value {
    let colours = if let Paint::Vertices(colours) = &mesh.paint { colours.as_flattened() } else { &[] };
    json!({
        "id": id,
        "vertices": base64(Vec::from_iter(mesh.vertices.iter().flatten().flat_map(|value| value.to_le_bytes()))),
        "colours": base64(colours),
        "triangles": base64(Vec::from_iter(mesh.triangles.as_flattened().iter().flat_map(|corner| corner.to_le_bytes()))),
    })
}
