//! Which pixels are whose.
//!
//! Each model first [`Claims`] the pixels that it explains. A [`Segment`] then settles rival claims, and extends the
//! object over surface that is new to it without running onto a hand or a neighbour.

mod claims;
mod keyframes;
mod palette;
mod segment;

pub use claims::Claims;
pub use keyframes::Keyframes;
pub use palette::Palette;
pub use segment::{Segment, Strangeness};
