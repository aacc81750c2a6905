//! An even sample of a run of unknown length, in bounded memory.

use serde::Serialize;
use serde_json::value::RawValue;

/// Keeps every item until they pass its budget, and from then on every second, every fourth and so on.
#[derive(Serialize)]
#[serde(transparent)]
pub struct Reel {
    items: Vec<Box<RawValue>>,
    #[serde(skip)]
    budget: Budget,
}

struct Budget {
    most_bytes: usize,
    bytes: usize,
    stride: usize,
    offered: usize,
}

impl Reel {
    pub fn new(most_bytes: usize) -> Self {
        Self { items: Vec::new(), budget: Budget { most_bytes, bytes: 0, stride: 1, offered: 0 } }
    }

    /// `item` is only made if it is to be kept.
    pub fn offer<T: Serialize>(&mut self, item: impl FnOnce() -> T) {
        let Budget { most_bytes, bytes, stride, offered } = &mut self.budget;
        if offered.is_multiple_of(*stride)
            && let Ok(item) = serde_json::value::to_raw_value(&item())
        {
            *bytes += item.get().len();
            self.items.push(item);
        }
        *offered += 1;
        if bytes > most_bytes {
            self.items = std::mem::take(&mut self.items).into_iter().step_by(2).collect();
            (*bytes, *stride) = (self.items.iter().map(|item| item.get().len()).sum(), stride.saturating_mul(2));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_run_is_sampled_evenly_within_the_budget() {
        let mut reel = Reel::new(40);
        (1000..1100).for_each(|number| reel.offer(|| number));
        assert_eq!(serde_json::to_string(&reel).unwrap(), "[1000,1016,1032,1048,1064,1080,1096]");
    }
}
