//! Tenenbaum, de Silva and Langford's Isomap: two dimensions that keep the distances along a neighbour graph.

use disjoint::DisjointSet;
use nalgebra::DMatrix;

const NEIGHBOURS: usize = 6;
/// Directions that are iterated together. Those beyond two catch the negative eigenvalues of a curved graph.
const SUBSPACE: usize = 8;
const ITERATIONS: usize = 60;

pub fn embed(count: usize, distance: impl Fn(usize, usize) -> f32) -> Vec<[f32; 2]> {
    if count < 2 {
        return vec![[0.0; 2]; count];
    }
    let mut pairs =
        Vec::from_iter((0..count).flat_map(|a| (0..a).map(move |b| (a, b))).map(|(a, b)| (distance(a, b), a, b)));
    pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
    // Each point is linked to its nearest, and the pieces that this leaves are joined where they are closest.
    let (mut pieces, mut met) = (DisjointSet::with_len(count), vec![0; count]);
    let mut paths = DMatrix::from_fn(count, count, |a, b| if a == b { 0.0 } else { f32::INFINITY });
    for (length, a, b) in pairs {
        if pieces.join(a, b) || met[a].min(met[b]) < NEIGHBOURS {
            (paths[(a, b)], paths[(b, a)]) = (length, length);
        }
        (met[a], met[b]) = (met[a] + 1, met[b] + 1);
    }
    for via in 0..count {
        let onwards = paths.column(via).into_owned();
        for (column, there) in paths.as_mut_slice().chunks_mut(count).zip(&onwards) {
            column.iter_mut().zip(onwards.as_slice()).for_each(|(path, on)| *path = path.min(there + on));
        }
    }

    // Classical scaling.
    let squares = paths.map(|path| f64::from(path).powi(2));
    let (means, mean) = (squares.column_mean(), squares.mean());
    let products = DMatrix::from_fn(count, count, |a, b| (means[a] + means[b] - mean - squares[(a, b)]) / 2.0);
    let start =
        DMatrix::from_fn(count, SUBSPACE.min(count), |row, column| ((row * row * (column + 1) + column) as f64).sin());
    let basis = (0..ITERATIONS).fold(start, |basis, _| (&products * basis).qr().q());
    let Some(eigen) = (basis.transpose() * &products * &basis).try_symmetric_eigen(1e-12, 1000) else {
        return vec![[0.0; 2]; count];
    };
    let mut order = Vec::from_iter(0..basis.ncols());
    order.sort_by(|&a, &b| eigen.eigenvalues[b].total_cmp(&eigen.eigenvalues[a]));
    let [x, y] =
        [order[0], order[1]].map(|at| &basis * eigen.eigenvectors.column(at) * eigen.eigenvalues[at].max(0.0).sqrt());
    x.iter().zip(&y).map(|(x, y)| [*x as f32, *y as f32]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use keepsight_core::Vec3;

    #[test]
    fn a_rolled_sheet_is_laid_flat() {
        let rolled = |at: usize| {
            Vec3::new(6.0 * ((at % 30) as f32 / 6.0).cos(), 6.0 * ((at % 30) as f32 / 6.0).sin(), (at / 30) as f32)
        };
        let places = embed(300, |a, b| (rolled(a) - rolled(b)).norm());
        let apart = |a: usize, b: usize| (places[a][0] - places[b][0]).hypot(places[a][1] - places[b][1]);
        // The sheet is 29 by 9, though its ends are only 8 apart in space.
        assert!((apart(120, 149) / 29.0 - 1.0).abs() < 0.1 && (apart(15, 285) / 9.0 - 1.0).abs() < 0.25);
    }
}
