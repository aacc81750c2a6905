//! The page of `keepsight library --report`.

use crate::page::{page, short};
use crate::portraits::{photo, png};
use keepsight_core::{Atlas, AtlasObject};
use serde_json::json;

/// The page of a library. `title` names its file.
pub fn library_page(title: &str, atlas: &Atlas) -> String {
    let object = |object: &AtlasObject| {
        let (size, thumbnails) = (object.size.map(short), Vec::from_iter(object.thumbnails.iter().map(photo)));
        json!({"name": object.name, "size": size, "views": object.views, "thumbnails": thumbnails, "trials": object.trials})
    };
    // The root, so that a probability spread over many views still shows. The page's own ground shows through.
    let confusion = png(&atlas.confusion.map(|share| [225, 80, 30, (255.0 * (3.0 * share).min(1.0).sqrt()) as u8]));
    let data = json!({"title": title, "objects": Vec::from_iter(atlas.objects.iter().map(object)), "ring": atlas.ring, "confusion": confusion});
    page(include_str!("../assets/library.html"), &[include_str!("../assets/library.js")], &data)
}
