//! Names the objects that a tracker follows. Its labels are the masks, and an object's own pose is the odometry.

use crate::belief::{Filter, MAX_LOOKS};
use crate::evidence::{CONVINCING, evidence};
use crate::identifier::MARGIN;
use crate::library::Library;
use crate::next_view::{Reach, next_view};
use crate::search::SAME_POSE;
use crate::view::{Sitting, View};
use keepsight_core::{FrameResult, Id, Identity, NextView, ObjectResult, Pose, State, Vec3, pose};
use keepsight_geometry::Scene;
use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, OnceLock};

/// The probability at which a name is given, and that below which it is taken back.
const CONFIDENCE: (f32, f32) = (0.99, 0.9);
/// A view with less of the object in it, or a less certain pose, is not used.
const MIN_VISIBLE: f32 = 0.6;
const MIN_CONFIDENCE: f32 = 0.6;
/// A view is from a new direction when it is this many radians from all before it.
const NEW_ARC: f32 = 0.3;
/// Seconds before a view that did not name the object is replaced by another from there. It doubles each time.
const FIRST_WAIT: f64 = 0.25;
const LONGEST_WAIT: f64 = 4.0;

/// Gives each of a tracker's objects its identity, at the cost of at most one view a frame.
pub struct Namer {
    library: Arc<Library>,
    enquiries: BTreeMap<Id, Enquiry>,
}

/// What is known of one object.
#[derive(Default)]
struct Enquiry {
    filter: Filter,
    /// From the object to the camera, in the object's frame, for the latest views.
    directions: VecDeque<Vec3>,
    /// When it was last looked at, and for how many seconds the same direction is then left alone.
    looked_at: Option<f64>,
    wait: f64,
    name: Option<Name>,
    /// The latest look, and the next view in the object's frame once that has been asked for.
    latest: Option<(Sitting, OnceLock<Option<NextView>>)>,
}

struct Name {
    object: usize,
    probability: f32,
    object_from_model: Pose,
    /// The evidence of the views that the pose is a mean of.
    weight: f32,
}

impl Namer {
    /// A namer that has seen nothing yet.
    pub fn new(library: Arc<Library>) -> Self {
        Self { library, enquiries: BTreeMap::new() }
    }

    /// Fills in the identities of a frame's result.
    pub fn name(&mut self, scene: &Scene, result: &mut FrameResult) {
        let (time, objects) = (result.time(), &result.objects);
        self.enquiries.retain(|id, _| objects.iter().any(|object| object.id == *id));
        let due = objects.iter().filter_map(|object| {
            let enquiry = self.enquiries.entry(object.id).or_default();
            enquiry.is_due(object, time).then_some((enquiry.looked_at.unwrap_or(f64::MIN), object))
        });
        if let Some((_, object)) = due.min_by(|a, b| a.0.total_cmp(&b.0)) {
            let mask = &result.labels.map(|id| Id::from(id == object.id));
            let (frame, support) =
                (scene.frame, scene.support_under(&object.camera_from_object.translation.vector.cast()).copied());
            self.enquiries.entry(object.id).or_default().look(
                &self.library,
                &View { frame, mask, support, colour_offset: scene.colour_offset },
                object,
                time,
            );
        }
        for object in &mut result.objects {
            object.identity =
                self.enquiries.get(&object.id).and_then(|enquiry| enquiry.name.as_ref()).map(|name| Identity {
                    name: self.library.objects[name.object].learned.name.clone(),
                    probability: name.probability,
                    camera_from_model: object.camera_from_object * name.object_from_model,
                });
        }
    }

    /// The first tracked object of `result` that is neither named nor known to be a stranger, and where to see it from.
    pub fn next_view(&self, result: &FrameResult) -> Option<(Id, NextView)> {
        result.objects.iter().filter(|object| object.state == State::Tracked && object.identity.is_none()).find_map(
            |object| {
                let Enquiry { filter, latest, .. } = self.enquiries.get(&object.id)?;
                let (sitting, advice) = latest.as_ref()?;
                let next = (*advice.get_or_init(|| {
                    let may_be_known = filter.probabilities(&self.library).values().sum::<f32>() > 1.0 - CONFIDENCE.0;
                    may_be_known
                        .then(|| next_view(&self.library, filter, sitting, &Vec3::zeros(), &Reach::default()))
                        .flatten()
                }))?;
                let world_from_camera = result.world_from_camera * object.camera_from_object * next.world_from_camera;
                Some((object.id, NextView { world_from_camera, ..next }))
            },
        )
    }
}

fn direction(object: &ObjectResult) -> Vec3 {
    object.camera_from_object.inverse().translation.vector.cast()
}

impl Enquiry {
    fn is_new(&self, direction: &Vec3) -> bool {
        self.directions.iter().all(|earlier| earlier.angle(direction) > NEW_ARC)
    }

    fn is_due(&self, object: &ObjectResult, time: f64) -> bool {
        let is_clear = object.state == State::Tracked
            && object.visible_fraction > MIN_VISIBLE
            && object.confidence > MIN_CONFIDENCE;
        let has_waited = self.name.is_none() && self.looked_at.is_none_or(|then| time - then >= self.wait);
        is_clear && (has_waited || self.is_new(&direction(object)))
    }

    fn look(&mut self, library: &Library, view: &View, object: &ObjectResult, time: f64) {
        let (direction, object_from_camera) = (direction(object), object.camera_from_object.inverse());
        let is_new = self.is_new(&direction);
        (self.looked_at, self.wait) =
            (Some(time), if is_new { FIRST_WAIT } else { (2.0 * self.wait).min(LONGEST_WAIT) });
        if is_new {
            self.directions.truncate(MAX_LOOKS - 1);
            self.directions.push_front(direction);
        }
        let Ok(mut sitting) = view.sit(MARGIN) else { return };
        sitting.world_from_camera = Some(object_from_camera);
        let object_from_portrait = object_from_camera * sitting.pose();
        // Two views from one side share their errors, so the later one replaces the earlier and is not added to it.
        self.filter.forget(&pose::rotation(&object_from_portrait));
        self.filter.observe(library, &sitting);
        let earlier = self.name.take();
        self.name = self.conclude(library, &object_from_portrait, earlier);
        self.latest = Some((sitting, OnceLock::new()));
    }

    fn conclude(&self, library: &Library, object_from_portrait: &Pose, earlier: Option<Name>) -> Option<Name> {
        let leader = self.filter.hypotheses.first()?;
        let (object, probability) = (leader.object, *self.filter.probabilities(library).get(&leader.object)?);
        let earlier = earlier.filter(|name| name.object == object).map(|name| Name { probability, ..name });
        if probability < if earlier.is_some() { CONFIDENCE.1 } else { CONFIDENCE.0 } {
            return None;
        }
        let peers = self
            .filter
            .hypotheses
            .iter()
            .filter(|other| other.object == object && other.total > leader.total - CONVINCING);
        let mut names = peers.filter_map(|peer| {
            let (object_from_model, weight) =
                (object_from_portrait * peer.latest?.camera_from_model, evidence(&peer.latest?.mismatch));
            (weight > 0.0).then_some(Name { object, probability, object_from_model, weight })
        });
        let (Some(earlier), Some(best)) = (&earlier, names.clone().next()) else {
            return earlier.or_else(|| names.next());
        };
        // A symmetric object has several right poses. It keeps the one that it has, for as long as that is one of them.
        let turn = |name: &Name| name.object_from_model.rotation.angle_to(&earlier.object_from_model.rotation) as f32;
        Some(names.find(|name| turn(name) < 2.0 * SAME_POSE).map_or(best, |now| {
            let weight = earlier.weight + now.weight;
            Name {
                object_from_model: earlier
                    .object_from_model
                    .lerp_slerp(&now.object_from_model, f64::from(now.weight / weight)),
                weight,
                ..now
            }
        }))
    }
}
