use std::str::FromStr;

/// Part of a recording, as `START:END:STEP` picks it in Python. The step must be positive.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Slice {
    start: Option<isize>,
    end: Option<isize>,
    step: Option<std::num::NonZeroUsize>,
}

impl Slice {
    /// The items that it picks.
    pub(crate) fn of<T>(&self, items: Vec<T>) -> Vec<T> {
        let count = items.len();
        let place = |index: isize| usize::try_from(index).unwrap_or_else(|_| count.saturating_add_signed(index));
        let (start, end) = (self.start.map_or(0, place), self.end.map_or(count, place));
        items.into_iter().take(end).skip(start).step_by(self.step.map_or(1, usize::from)).collect()
    }
}

impl FromStr for Slice {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const FORM: &str = "write START:END or START:END:STEP, such as :100 or 30::2, with a STEP of 1 or more";
        fn number<T: FromStr>(part: &str) -> Result<Option<T>, &'static str> {
            (!part.is_empty()).then(|| part.parse().map_err(|_| FORM)).transpose()
        }
        match text.split(':').map(str::trim).collect::<Vec<_>>()[..] {
            [start, end] => Ok(Self { start: number(start)?, end: number(end)?, step: None }),
            [start, end, step] => Ok(Self { start: number(start)?, end: number(end)?, step: number(step)? }),
            _ => Err(FORM),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slices_pick_what_python_picks() {
        let cases: [(&str, &[u8]); 7] = [
            (":", &[0, 1, 2, 3, 4]),
            ("::2", &[0, 2, 4]),
            ("1:4:2", &[1, 3]),
            ("-2:", &[3, 4]),
            (":-3", &[0, 1]),
            ("-9:99", &[0, 1, 2, 3, 4]),
            ("4:2", &[]),
        ];
        for (text, picked) in cases {
            assert_eq!(text.parse::<Slice>().unwrap().of(vec![0, 1, 2, 3, 4]), picked, "{text}");
        }
        for text in ["5", "::0", "::-1", "a:b", "1:2:3:4"] {
            assert!(text.parse::<Slice>().is_err(), "{text}");
        }
    }
}
