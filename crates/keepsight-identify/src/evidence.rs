//! What a mismatch says of a hypothesis, in nats.

use crate::verify::{Match, Mismatch};

/// One view's evidence, in nats, never falls below this: it may be a bad view of the right object.
pub const WORST_EVIDENCE: f32 = -4.0;
/// Differences of less than this in one view's evidence come from where the stored views happen to lie.
const INDISTINCT: f32 = 1.0;
/// What each unit of stray surface costs, beyond the share that noise gives.
const STRAY_NATS: f32 = 300.0;
const STRAY_NOISE: f32 = 0.01;
/// Evidence that leaves no doubt, and a lead that leaves no rival.
pub const CONVINCING: f32 = 8.0;

/// How one kind of cost turns into evidence. Fitted on simulated and real walks, with and without the true object.
struct Cue {
    /// The cost that speaks neither for nor against.
    even: f32,
    /// Added to every cost, since a camera's noise decides among the lowest.
    floor: f32,
    nats: f32,
}

const SHAPE: Cue = Cue { even: 0.25, floor: 0.05, nats: 14.0 };
const COLOUR: Cue = Cue { even: 0.42, floor: 0.15, nats: 8.0 };
const SHAPE_ALONE: Cue = Cue { even: 0.21, floor: 0.05, nats: 16.0 };

impl Cue {
    fn evidence(&self, cost: f32) -> f32 {
        self.nats * ((self.even + self.floor) / (cost + self.floor)).ln()
    }
}

/// The logarithm of how much likelier a mismatch is from the right object than from one that is not in the library.
pub fn evidence(mismatch: &Mismatch) -> f32 {
    let nats = match mismatch.colour {
        Some(colour) => SHAPE.evidence(mismatch.shape) + COLOUR.evidence(colour),
        None => SHAPE_ALONE.evidence(mismatch.shape),
    };
    // Below the floor the order is kept, so that the likeliest object is still known.
    nats.max(WORST_EVIDENCE + 0.01 * (nats - WORST_EVIDENCE))
}

/// What one view says of one hypothesis.
#[derive(Clone, Copy)]
pub struct Testimony {
    pub evidence: f32,
    stray: f32,
}

impl Testimony {
    pub const ABSENT: Self = Self { evidence: WORST_EVIDENCE, stray: 0.0 };

    /// A side that was never learned is no evidence either way.
    pub fn of(found: Option<Match>) -> Self {
        found.map_or(Self { evidence: 0.0, stray: 0.0 }, |found| Self {
            evidence: evidence(&found.mismatch),
            stray: found.mismatch.stray,
        })
    }

    /// Its evidence beside that of the best hypothesis in the same view. Near ties are levelled. But a part that
    /// sticks out counts for far more than its area, unless the best has it too and so it is the view's own flaw.
    pub fn beside(&self, best: &Self) -> f32 {
        if self.evidence <= 0.0 {
            return self.evidence;
        }
        let levelled = self.evidence + (0.9 * (best.evidence - self.evidence)).min(INDISTINCT);
        (levelled - STRAY_NATS * (self.stray - best.stray - STRAY_NOISE).max(0.0)).max(WORST_EVIDENCE)
    }
}
