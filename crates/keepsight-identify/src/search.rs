//! The poses that one view could show, found by verifying the best of the shortlist.

use crate::evidence::{CONVINCING, evidence};
use crate::library::Library;
use crate::object::Summary;
use crate::shortlist::{Candidate, shortlist};
use crate::verify::{Match, Relief, verify};
use rayon::prelude::*;

/// Candidates verified in a first round, and the most that one object gets of them.
const FIRST_ROUND: (usize, usize) = (16, 3);
/// Unless that settles it, this many of the leading objects each get this many more.
const SECOND_ROUND: (usize, usize) = (3, 16);
/// Poses of one object within this many radians are one hypothesis.
pub const SAME_POSE: f32 = 0.17;

/// Returns each verified candidate's object and match, best first.
pub fn search(library: &Library, relief: &Relief, summary: &Summary) -> Vec<(usize, Match)> {
    let (mut waiting, mut found) = (shortlist(library, summary), Vec::<(usize, Match)>::new());
    let mut round = |found: &mut Vec<(usize, Match)>, total: usize, allowance: &dyn Fn(usize) -> usize| {
        let mut chosen = Vec::<Candidate>::new();
        waiting.retain(|candidate| {
            let siblings = || chosen.iter().filter(|other| other.object == candidate.object);
            let take = chosen.len() < total
                && siblings().count() < allowance(candidate.object)
                && siblings()
                    .all(|other| other.camera_from_model.angle_to(&candidate.camera_from_model) > 1.5 * SAME_POSE);
            chosen.extend(take.then_some(*candidate));
            !take
        });
        let try_one =
            |one: &Candidate| Some((one.object, verify(relief, &library.objects[one.object], &one.camera_from_model)?));
        found.par_extend(chosen.par_iter().filter_map(try_one));
        found.sort_by(|a, b| evidence(&b.1.mismatch).total_cmp(&evidence(&a.1.mismatch)));
    };
    round(&mut found, FIRST_ROUND.0, &|_| FIRST_ROUND.1);

    let leading = found.first().map_or(0.0, |(_, found)| evidence(&found.mismatch));
    let mut rivals = Vec::new();
    for (object, _) in found.iter().filter(|(_, found)| evidence(&found.mismatch) > leading - CONVINCING) {
        rivals.extend((rivals.len() < SECOND_ROUND.0 && !rivals.contains(object)).then_some(*object));
    }
    if leading < CONVINCING || rivals.len() > 1 {
        round(&mut found, usize::MAX, &|object| if rivals.contains(&object) { SECOND_ROUND.1 } else { 0 });
    }
    found
}
