//! The objects that a tracker holds, and one frame's work on them.

use crate::births::Newcomers;
use crate::jcsd::Scorer;
use crate::labels::{Claims, Strangeness};
use crate::moment::Moment;
use crate::search::search;
use crate::track::Track;
use crate::{Method, carriage, contact, published, regroup, rescue};
use keepsight_core::{Event, Id, Image, State};
use keepsight_geometry::standing_clusters;
use rayon::prelude::*;

/// The most objects that one tracker holds.
pub const MAX_OBJECTS: usize = 256;

pub struct Roster {
    /// By rising id.
    pub tracks: Vec<Track>,
    /// `None` once the user has said which objects to follow.
    pub newcomers: Option<Newcomers>,
    /// No id is given twice.
    last_id: Id,
}

impl Roster {
    /// One that finds its objects by itself.
    pub fn open() -> Self {
        Self { tracks: Vec::new(), newcomers: Some(Newcomers::default()), last_id: 0 }
    }

    /// One that follows only these.
    pub fn of(tracks: Vec<Track>) -> Self {
        Self { last_id: tracks.last().map_or(0, |track| track.id), tracks, newcomers: None }
    }

    /// Adds the track that `make` starts with the next id. If the roster is full, the object lost longest makes room.
    pub fn enrol(&mut self, make: impl FnOnce(Id) -> Option<Track>) -> Option<&Track> {
        let track = make(self.last_id.checked_add(1)?)?;
        if self.tracks.len() >= MAX_OBJECTS {
            let lost = self.tracks.iter().enumerate().filter(|(_, track)| track.state == State::Lost);
            self.tracks.remove(lost.max_by(|a, b| a.1.unseen.total_cmp(&b.1.unseen))?.0);
        }
        self.last_id = track.id;
        self.tracks.push(track);
        self.tracks.last()
    }

    /// Pose, labels and model of every known object, then the missing ones and the new ones.
    pub fn follow(&mut self, moment: &Moment, scorer: &dyn Scorer) -> (Image<Id>, Vec<Event>) {
        let mut labels = moment.scene.frame.depth().map(|_| 0);
        let method = moment.settings.method;
        if moment.number > 0 {
            match method {
                Method::Surface => rescue::locate(&mut self.tracks, moment, scorer),
                Method::Jcsd => published::locate(&mut self.tracks, moment, scorer),
            }
            segment(&mut self.tracks, moment);
        }
        let regroups = method == Method::Surface && self.newcomers.is_some();
        let event = regroups.then(|| regroup::regroup(self, moment)).flatten();
        paint(&self.tracks, &mut labels);

        let wants_clusters = self.newcomers.is_some() || self.tracks.iter().any(Track::is_missing);
        let clusters =
            if moment.sweeps && wants_clusters { standing_clusters(&moment.room, Some(&labels)) } else { Vec::new() };
        if method == Method::Surface && search(&mut self.tracks, &clusters, &labels, moment, scorer) {
            segment(&mut self.tracks, moment);
            paint(&self.tracks, &mut labels);
        }
        contact::feel(&mut self.tracks, &labels, moment);
        self.tracks.par_iter_mut().filter(|_| moment.number > 0).for_each(|track| match method {
            Method::Surface if track.may_learn() && !track.contact.is_wary => track.learn(&moment.scene),
            Method::Surface if track.state != State::Tracked => carriage::watch(track, &labels, moment),
            Method::Surface => {}
            Method::Jcsd => published::learn(track, moment),
        });

        let newcomers = self.newcomers.as_mut().filter(|_| moment.sweeps);
        for cluster in newcomers.map_or(Vec::new(), |newcomers| newcomers.admit(clusters, &self.tracks, moment)) {
            paint(self.enrol(|id| Track::new(id, moment, &cluster)), &mut labels);
        }
        self.tracks.retain(|track| !(track.is_ignored && track.state == State::Lost));
        (labels, Vec::from_iter(event))
    }
}

fn segment(tracks: &mut [Track], moment: &Moment) {
    let parts = tracks.iter_mut().filter(|track| track.state == State::Tracked).map(|track| {
        let Track { camera_from_object, model, keyframes, palette, claims, segment, .. } = track;
        (&*claims, (segment, Strangeness { camera_from_object, bounds: model.bounds(), keyframes, palette }))
    });
    let (claims, segments): (Vec<&Claims>, Vec<_>) = parts.unzip();
    segments.into_par_iter().enumerate().for_each(|(index, (segment, strangeness))| {
        let rivals = claims[..index].iter().chain(&claims[index + 1..]).copied();
        let strangeness = (moment.settings.method == Method::Surface).then_some(&strangeness);
        segment.settle(&moment.scene, claims[index], rivals, strangeness);
    });
}

pub fn paint<'a>(tracks: impl IntoIterator<Item = &'a Track>, labels: &mut Image<Id>) {
    for track in tracks.into_iter().filter(|track| track.state == State::Tracked) {
        track.segment.paint(&track.claims.patch, track.id, labels);
    }
}
