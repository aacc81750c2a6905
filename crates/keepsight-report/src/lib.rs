//! The reports: each is one HTML file that opens offline, and whose size does not grow with the run.
//!
//! A page is its data as JSON, and the scripts in `assets/` that draw it. They put users' text only into text nodes.

mod identify;
mod library;
mod page;
mod portraits;
mod reel;
mod track;

pub use identify::IdentifyReport;
pub use library::library_page;
pub use page::SIGNATURE;
pub use track::TrackReport;
