//! Gives the fuzzer's bytes to the readers as users give them: in files.

use keepsight_io::{ReadOptions, inspect};
use std::fs;
use std::sync::LazyLock;
use tempfile::TempDir;

static FOLDER: LazyLock<TempDir> = LazyLock::new(|| TempDir::new().unwrap());

/// Reads `data` in full under each of these names.
pub fn files(names: &[&str], data: &[u8]) {
    for path in names.iter().map(|name| FOLDER.path().join(name)) {
        fs::write(&path, data).unwrap();
        drop(inspect(&path, &ReadOptions::default(), true));
    }
}

/// Reads a folder of one frame, with `data` as its calibration, its list or its depth.
pub fn folder(data: &[u8]) {
    let path = |name: &str| FOLDER.path().join(name);
    if !path("depth_0.png").exists() {
        image::ImageBuffer::from_pixel(8, 6, image::Luma([1000u16])).save(path("depth_0.png")).unwrap();
        image::RgbImage::new(8, 6).save(path("rgb_0.png")).unwrap();
    }
    for (name, depth) in [("cam_K.txt", None), ("depth.txt", None), ("0.npy", Some("*.npy".into()))] {
        // A list could name any file of this machine.
        if name != "depth.txt" || !data.contains(&b'/') {
            fs::write(path(name), data).unwrap();
            drop(inspect(FOLDER.path(), &ReadOptions { depth, ..ReadOptions::default() }, true));
            fs::remove_file(path(name)).unwrap();
        }
    }
}
