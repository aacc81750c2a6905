//! Choosing among topics or folders, and telling the user how to when there is no one sensible choice.

use crate::error::Parsed;

/// The name that turns colour off.
pub const NONE: &str = "none";

/// The one candidate of the highest rank. Those without a rank are out.
pub fn best<'a, T, R: Ord>(
    candidates: impl IntoIterator<Item = T>,
    rank: impl Fn(&T) -> Option<R>,
    name: impl Fn(&T) -> &'a str,
    what: &str,
    flag: &str,
) -> Parsed<Option<T>> {
    let mut candidates = Vec::from_iter(candidates);
    let highest = candidates.iter().filter_map(&rank).max();
    candidates.retain(|candidate| highest.is_some() && rank(candidate) == highest);
    if candidates.len() > 1 {
        return Err(format!("has more than one {what}; {}", flags(flag, candidates.iter().map(name))));
    }
    Ok(candidates.pop())
}

/// The flags to paste, one a line.
pub fn flags<'a>(flag: &str, names: impl Iterator<Item = &'a str>) -> String {
    let line = |name: &str| format!("\n  {flag} {}", shlex::try_quote(name).unwrap_or_default());
    match String::from_iter(names.map(line)) {
        lines if lines.is_empty() => format!("there is nothing that {flag} could name"),
        lines => format!("choose with one of:{lines}"),
    }
}
