//! The page of `keepsight identify`.

use crate::page::{page, short};
use crate::portraits::{heat_map, photo};
use crate::reel::Reel;
use keepsight_core::{Belief, Insight, Pose, Study};
use serde::Serialize;
use serde_json::{Value, json};

/// About 400 views.
const BYTES: usize = 8_000_000;
/// The likeliest objects and bearings that a view shows.
const OBJECTS: usize = 6;
const BEARINGS: usize = 150;

/// Gathers an identification's page, view by view.
pub struct IdentifyReport {
    views: Reel,
    /// The view that first settled it, and the latest. The reel may have neither.
    decided: Option<Value>,
    last: Value,
}

impl Default for IdentifyReport {
    fn default() -> Self {
        Self { views: Reel::new(BYTES), decided: None, last: Value::Null }
    }
}

impl IdentifyReport {
    /// Takes the belief after the next view, and that frame's odometry. `insight` is only asked for if it is shown.
    pub fn add(&mut self, belief: &Belief, world_from_camera: Option<&Pose>, insight: impl Fn() -> Option<Insight>) {
        self.views.offer(|| view(belief, world_from_camera, insight()));
        self.last = view(belief, None, None);
        if self.decided.is_none() && belief.decision != keepsight_core::Decision::Undecided {
            self.decided = Some(view(belief, world_from_camera, insight()));
        }
    }

    /// The page. `title` names the input, and `summary` is the content of `summary.json`.
    pub fn page(&self, title: &str, summary: &Value) -> String {
        #[derive(Serialize)]
        struct Data<'a> {
            title: &'a str,
            summary: &'a Value,
            views: &'a Reel,
            decided: &'a Option<Value>,
            last: &'a Value,
        }
        let data = Data { title, summary, views: &self.views, decided: &self.decided, last: &self.last };
        page(include_str!("../assets/identify.html"), &[include_str!("../assets/identify.js")], &data)
    }
}

fn view(belief: &Belief, world_from_camera: Option<&Pose>, insight: Option<Insight>) -> Value {
    let mut likeliest =
        Vec::from_iter(belief.probabilities.iter().map(|(name, probability)| (name, short(*probability))));
    likeliest.sort_by(|a, b| b.1.total_cmp(&a.1));
    likeliest.truncate(OBJECTS);
    let shown = insight.map(|Insight { seen, stored, mut bearings, world_from_spot }| {
        let study = |study: Study| json!({"photo": photo(&study.portrait), "heat": heat_map(&study.heat), "profile": Vec::from_iter(study.profile.into_iter().map(short))});
        let place = |pose: &Pose| <[f64; 3]>::from(pose.translation.vector).map(short);
        bearings.sort_by(|a, b| b.2.total_cmp(&a.2));
        bearings.truncate(BEARINGS);
        json!({
            "seen": study(seen),
            "stored": stored.map(study),
            "bearings": bearings,
            "spot": crate::page::pose_rows(&world_from_spot),
            "eye": place(&world_from_camera.copied().unwrap_or_default()),
            "has_odometry": world_from_camera.is_some(),
            "next_eye": belief.next_view.map(|next| place(&next.world_from_camera)),
        })
    });
    json!({
        "frame": belief.frame,
        "best": belief.best,
        "probability": short(belief.probability),
        "decision": belief.decision,
        "likeliest": likeliest,
        "unknown": short(belief.unknown_probability),
        "next": belief.next_view.map(|next| [next.azimuth_change_deg, next.elevation_change_deg]),
        "skipped": belief.skipped,
        "shown": shown,
    })
}
