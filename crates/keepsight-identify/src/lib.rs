//! Names an object from a few views, knows when to stop, and says where to look next.

mod atlas;
mod belief;
mod descriptor;
mod evidence;
pub mod heat;
mod identifier;
mod learn;
mod library;
mod namer;
mod next_view;
mod object;
pub mod published;
mod search;
mod shortlist;
mod studio;
mod thumbnail;
mod verify;
mod view;

pub use descriptor::Descriptor;
pub use identifier::{Identifier, IdentifyMethod, IdentifySettings};
pub use learn::{LearnError, Lesson};
pub use library::Library;
pub use namer::Namer;
pub use next_view::Reach;
pub use view::{Sitting, Unusable, View};
