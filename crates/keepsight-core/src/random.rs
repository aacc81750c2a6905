//! Random streams that depend only on what they are for, so that threads cannot change a result.

use rand::{RngExt, SeedableRng};

/// The generator, chosen because it gives the same numbers on every platform.
pub type Rng = rand_xoshiro::Xoshiro256PlusPlus;

/// The stream of one `owner` (a track, say) in one frame of a run.
pub fn stream(seed: u64, owner: u64, frame: u64) -> Rng {
    let mix = |state: u64, key: u64| Rng::seed_from_u64(state).random::<u64>() ^ key;
    Rng::seed_from_u64(mix(mix(seed, owner), frame))
}
