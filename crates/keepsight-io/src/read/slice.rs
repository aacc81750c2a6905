use std::str::FromStr;

/// Part of a recording, as `START:END:STEP` picks it in Python. The step must be positive.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Deserialize)]
#[serde(try_from = "String")]
pub struct Slice {
    start: Option<isize>,
    end: Option<isize>,
    step: Option<std::num::NonZeroUsize>,
}

impl Slice {
    /// The positions that it picks among `count`.
    pub(crate) fn of(&self, count: usize) -> Picks {
        let place = |index: isize| usize::try_from(index).unwrap_or_else(|_| count.saturating_add_signed(index));
        Picks {
            start: self.start.map_or(0, place),
            end: self.end.map_or(count, place).min(count),
            step: self.step.map_or(1, usize::from),
        }
    }
}

#[derive(Clone, Copy)]
pub struct Picks {
    start: usize,
    pub end: usize,
    step: usize,
}

impl Picks {
    pub fn contains(&self, position: usize) -> bool {
        (self.start..self.end).contains(&position) && (position - self.start).is_multiple_of(self.step)
    }

    pub fn count(&self) -> usize {
        self.end.saturating_sub(self.start).div_ceil(self.step)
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

impl TryFrom<String> for Slice {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slices_pick_what_python_picks() {
        let cases: [(&str, &[usize]); 7] = [
            (":", &[0, 1, 2, 3, 4]),
            ("::2", &[0, 2, 4]),
            ("1:4:2", &[1, 3]),
            ("-2:", &[3, 4]),
            (":-3", &[0, 1]),
            ("-9:99", &[0, 1, 2, 3, 4]),
            ("4:2", &[]),
        ];
        for (text, picked) in cases {
            let picks = text.parse::<Slice>().unwrap().of(5);
            assert_eq!(Vec::from_iter((0..9).filter(|&position| picks.contains(position))), picked, "{text}");
            assert_eq!(picks.count(), picked.len(), "{text}");
        }
        for text in ["5", "::0", "::-1", "a:b", "1:2:3:4"] {
            assert!(text.parse::<Slice>().is_err(), "{text}");
        }
    }
}
