//! RVL, the run-length and variable-length coding of depth images by Andrew Wilson.

use crate::error::Parsed;

/// Decodes `count` values.
pub fn decode(bytes: &[u8], count: usize) -> Parsed<Vec<u16>> {
    let (mut words, mut word, mut left) = (bytes.as_chunks::<4>().0.iter(), 0u32, 0);
    // Three bits a nibble, lowest first. The fourth says that more follow.
    let mut number = || {
        let mut value = 0u32;
        for shift in (0..32).step_by(3) {
            if left == 0 {
                (word, left) = (u32::from_le_bytes(*words.next()?), 8);
            }
            let nibble = word >> 28;
            (word, left, value) = (word << 4, left - 1, value | (nibble & 7) << shift);
            if nibble < 8 {
                return Some(value);
            }
        }
        None
    };
    // Each reading takes a nibble at least. Runs of zeros beyond that must prove to be there.
    let (mut values, mut last) = (Vec::with_capacity(count.min(4 * bytes.len())), 0u16);
    let mut fill = || {
        while values.len() < count {
            let zeros = number().filter(|&zeros| zeros as usize <= count - values.len())?;
            values.resize(values.len() + zeros as usize, 0);
            for _ in 0..number().filter(|&readings| readings as usize <= count - values.len())? {
                let zigzag = number()?;
                last = last.wrapping_add(((zigzag >> 1) ^ (zigzag & 1).wrapping_neg()) as u16);
                values.push(last);
            }
        }
        Some(())
    };
    fill().map(|()| values).ok_or("has damaged or cut-off RVL data".into())
}
