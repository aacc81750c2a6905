use super::{Index, Saved, config};
use keepsight_core::{Camera, Rgb, Vec3};
use proptest::prelude::*;

/// A PCD file with `padding` bytes of another field before each point's own.
fn pcd(camera: &Camera, points: &[(Vec3, Rgb)], form: &str, padding: usize) -> Vec<u8> {
    let (width, height) = (camera.width, camera.height);
    let header = format!(
        "FIELDS _ x y z rgb\nSIZE 1 4 4 8 4\nTYPE U F F F U\nCOUNT {padding} 1 1 1 1\nWIDTH {width}\nHEIGHT {height}\nDATA {form}\n"
    );
    let packed = |[r, g, b]: Rgb| u32::from_be_bytes([255, r, g, b]);
    let fields = points.iter().map(|&(at, rgb)| {
        [
            vec![7; padding],
            at.x.to_le_bytes().into(),
            at.y.to_le_bytes().into(),
            f64::from(at.z).to_le_bytes().into(),
            packed(rgb).to_le_bytes().into(),
        ]
    });
    let body = match form {
        "ascii" => String::from_iter(
            points
                .iter()
                .map(|(at, rgb)| format!("{}{} {} {} {}\n", "7 ".repeat(padding), at.x, at.y, at.z, packed(*rgb))),
        )
        .into(),
        "binary" => fields.flatten().flatten().collect(),
        _ => {
            let plain =
                Vec::from_iter((0..5).flat_map(|field| fields.clone().flat_map(move |point| point[field].clone())));
            // LZF's runs of bytes that stand for themselves.
            let runs = Vec::from_iter(plain.chunks(32).flat_map(|run| [&[run.len() as u8 - 1], run].concat()));
            [&(runs.len() as u32).to_le_bytes(), &(plain.len() as u32).to_le_bytes(), &runs[..]].concat()
        }
    };
    [header.into(), body].concat()
}

proptest! {
    #![proptest_config(config(200))]

    #[test]
    fn an_organised_cloud_gives_back_its_camera_and_its_images(
        (width, height, focal) in (4..14usize, 4..14usize, 5..60u8),
        pixels in prop::collection::vec((prop::option::weighted(0.9, 0.3f32..2.0), any::<Rgb>()), 196),
        form in prop::sample::select(&["ascii", "binary", "binary_compressed"][..]),
        padding in 1..5usize,
        cut: Index,
    ) {
        let camera = Camera::centred(width, height, focal.into());
        let point = |((x, y), &(depth, rgb)): ((usize, usize), &(Option<f32>, Rgb))| (camera.point(x, y, depth.unwrap_or(f32::NAN)), rgb);
        let bytes = pcd(&camera, &Vec::from_iter(camera.rect().pixels(1).zip(&pixels).map(point)), form, padding);
        let frame = Saved::new("a.pcd", &bytes).frames().unwrap().remove(0);
        prop_assert_eq!(frame.camera(), &camera);
        for (pixel, &(depth, rgb)) in camera.rect().pixels(1).zip(&pixels) {
            prop_assert_eq!((frame.depth()[pixel], frame.colour().unwrap()[pixel]), (depth.unwrap_or(0.0), rgb));
        }
        // Text that is cut in its very last number is still a whole file.
        prop_assert!(Saved::new("a.pcd", &bytes[..cut.index(bytes.len() - 11)]).frames().is_err());
    }
}
