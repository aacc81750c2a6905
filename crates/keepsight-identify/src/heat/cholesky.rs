//! Cholesky's factorisation, for a matrix whose entries lie near its diagonal, as a grid's do when read row by row.

use super::Graph;

/// Sums four products at a time, which the compiler can put in one vector.
#[inline(always)]
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<4>(), b[..a.len()].as_chunks::<4>());
    let mut sums = [0.0; 4];
    for (a, b) in a.iter().zip(b) {
        sums = [sums[0] + a[0] * b[0], sums[1] + a[1] * b[1], sums[2] + a[2] * b[2], sums[3] + a[3] * b[3]];
    }
    a_rest.iter().zip(b_rest).fold((sums[0] + sums[2]) + (sums[1] + sums[3]), |sum, (a, b)| sum + a * b)
}

/// The lower factor of L + shift M. Each row is kept from its first entry that is not zero.
pub struct Cholesky {
    /// For each row, its first column and where it starts in `entries`.
    rows: Vec<(usize, usize)>,
    entries: Vec<f64>,
    inverse_diagonal: Vec<f64>,
}

impl Cholesky {
    #[inline(always)]
    pub fn new(graph: &Graph, shift: f64) -> Self {
        let mut rows: Vec<_> = (0..graph.vertices.len()).map(|row| (row, 0)).collect();
        let mut diagonal: Vec<f64> = graph.vertices.iter().map(|vertex| shift * vertex.mass).collect();
        graph.edges.iter().for_each(|&(a, b, _)| rows[b].0 = rows[b].0.min(a));
        let mut length = 0;
        for (row, (first, start)) in rows.iter_mut().enumerate() {
            (*start, length) = (length, length + row - *first);
        }
        let mut entries = vec![0.0; length];
        for &(a, b, weight) in &graph.edges {
            entries[rows[b].1 + a - rows[b].0] = -weight;
            diagonal[a] += weight;
            diagonal[b] += weight;
        }
        for (row, &(first, start)) in rows.iter().enumerate() {
            let (done, this) = entries.split_at_mut(start);
            for column in first..row {
                let (other_first, other_start) = rows[column];
                let from = first.max(other_first);
                let known = dot(&this[from - first..column - first], &done[other_start + from - other_first..]);
                this[column - first] = (this[column - first] - known) * diagonal[column];
            }
            diagonal[row] = (diagonal[row] - dot(&this[..row - first], this)).sqrt().recip();
        }
        Self { rows, entries, inverse_diagonal: diagonal }
    }

    /// Solves for four right-hand sides at once, in place.
    #[inline(always)]
    pub fn solve(&self, sides: &mut [[f64; 4]]) {
        let less = |a: [f64; 4], factor: f64, b: [f64; 4]| {
            [a[0] - factor * b[0], a[1] - factor * b[1], a[2] - factor * b[2], a[3] - factor * b[3]]
        };
        for (row, &(first, start)) in self.rows.iter().enumerate() {
            let mut rest = sides[row];
            for (&entry, &known) in self.entries[start..].iter().zip(&sides[first..row]) {
                rest = less(rest, entry, known);
            }
            sides[row] = less([0.0; 4], -self.inverse_diagonal[row], rest);
        }
        for (row, &(first, start)) in self.rows.iter().enumerate().rev() {
            let known = less([0.0; 4], -self.inverse_diagonal[row], sides[row]);
            sides[row] = known;
            for (&entry, rest) in self.entries[start..].iter().zip(&mut sides[first..row]) {
                *rest = less(*rest, entry, known);
            }
        }
    }
}
