//! Following the plane that objects stand on from frame to frame.

use keepsight_core::random::Rng;
use keepsight_core::{Frame, Id, Image, Rigid};
use keepsight_geometry::{Support, find_support};

/// The plane in view, and the one that was before it.
#[derive(Clone, Default)]
pub struct Supports {
    seen: Option<Support>,
    /// A camera that comes close loses the table and may find the floor. The table is taken back when it shows again.
    former: Option<Support>,
}

/// How hard a frame is searched for a plane.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effort {
    /// Only if the plane has just been lost.
    Follow,
    /// Also if there is none.
    Sweep,
    /// In any case: until something has been found on it a plane is only a guess, and a better one may come into view.
    Afresh,
}

impl Supports {
    pub fn seen(&self) -> &[Support] {
        self.seen.as_slice()
    }

    /// The planes in the next frame. Labelled pixels are ignored.
    pub fn followed(
        &self,
        frame: &Frame,
        new_from_old: &Rigid,
        labels: Option<&Image<Id>>,
        effort: Effort,
        rng: &mut Rng,
    ) -> Self {
        if effort == Effort::Afresh {
            return Self { seen: find_support(frame, labels, rng), former: None };
        }
        let [last, former] = [self.seen, self.former].map(|support| Some(support?.moved(new_from_old)));
        if let Some(regained) = former.and_then(|former| former.refitted(frame, labels)) {
            return Self { seen: Some(regained), former: None };
        }
        match last.and_then(|last| last.refitted(frame, labels)) {
            None if last.is_some() || effort == Effort::Sweep => {
                Self { seen: find_support(frame, labels, rng), former: former.or(last) }
            }
            seen => Self { seen, former },
        }
    }
}
