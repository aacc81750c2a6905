//! What all pages share.

use base64::prelude::{BASE64_STANDARD, Engine};
use keepsight_core::Pose;
use serde::Serialize;

/// Near the start of every page.
pub const SIGNATURE: &str = r#"<meta name="generator" content="keepsight">"#;

/// A whole page. `scripts` draw `data` into `body`.
pub fn page(body: &str, scripts: &[&str], data: &impl Serialize) -> String {
    // Without a `<`, nothing in the data can end its element.
    let data = serde_json::to_string(data).unwrap_or_default().replace('<', "\\u003c");
    let (style, shared, scripts) =
        (include_str!("../assets/page.css"), include_str!("../assets/page.js"), scripts.concat());
    format!(
        r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
{SIGNATURE}
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<link rel="icon" href="data:,">
<title>keepsight</title>
<style>{style}</style>
<noscript>This report needs JavaScript.</noscript>
{body}
<script id="data" type="application/json">{data}</script>
<script type="module">{shared}{scripts}</script>
</html>
"#
    )
}

pub fn base64(bytes: impl AsRef<[u8]>) -> String {
    BASE64_STANDARD.encode(bytes)
}

/// To a hundredth of a millimetre, for a length.
pub fn short(number: impl Into<f64>) -> f64 {
    (number.into() * 1e5).round() / 1e5
}

/// The top three rows of its matrix.
pub fn pose_rows(pose: &Pose) -> Vec<f64> {
    keepsight_core::pose::rows(pose).as_flattened()[..12].iter().copied().map(short).collect()
}
