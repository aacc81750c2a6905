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

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    /// As the paper describes it.
    fn encode(values: &[u16]) -> Vec<u8> {
        let (mut numbers, mut last, mut rest) = (Vec::new(), 0, values);
        while !rest.is_empty() {
            let zeros = rest.iter().take_while(|&&value| value == 0).count();
            let readings = rest[zeros..].iter().take_while(|&&value| value != 0).count();
            numbers.extend([zeros as u32, readings as u32]);
            let steps = rest[zeros..][..readings]
                .iter()
                .map(|&value| i32::from(value) - i32::from(std::mem::replace(&mut last, value)));
            numbers.extend(steps.map(|step| (step << 1 ^ step >> 31) as u32));
            rest = &rest[zeros + readings..];
        }
        let digits = numbers
            .iter()
            .flat_map(|&number| std::iter::successors(Some(number), |left| Some(left >> 3).filter(|left| *left > 0)));
        let nibbles = Vec::from_iter(digits.map(|left| left & 7 | u32::from(left > 7) << 3));
        let word = |eight: &[u32]| eight.iter().enumerate().map(|(at, nibble)| nibble << (28 - 4 * at)).sum::<u32>();
        nibbles.chunks(8).flat_map(|eight| word(eight).to_le_bytes()).collect()
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn any_image_comes_back_unless_it_is_cut(values in prop::collection::vec(prop_oneof![Just(0), 990..1010u16, any::<u16>()], 1..200)) {
            let bytes = encode(&values);
            prop_assert!(decode(&bytes[..bytes.len() - 1], values.len()).is_err());
            prop_assert_eq!(decode(&bytes, values.len()), Ok(values));
        }
    }
}
