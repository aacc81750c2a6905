//! Cutting surfaces where they fold inwards or step. Two solids can only meet in one of those ways, or flush.

use super::cells::{Cells, ONWARD};
use disjoint::DisjointSet;
use keepsight_core::colour;
use rustc_hash::FxHashMap;
use std::collections::BinaryHeap;

/// Cells are first gathered into patches of at least this many, which end where the surface bends.
const PATCH_CELLS: usize = 24;
/// A border that folds inwards by more than this many radians, on average, parts two pieces.
const CREASE: f32 = 0.45;
/// What a step in depth counts against a border, beside a flat stretch's 1 for it.
const STEP_COST: f32 = 0.5;

/// Returns each cell's piece, as one of that piece's cells.
pub fn cut(cells: &Cells) -> Vec<usize> {
    let (list, mut links, mut steps) = (&cells.list, Vec::new(), Vec::new());
    for (a, b) in (0..list.len()).flat_map(|cell| ONWARD.map(|way| (cell, cells.along(cell, way, 1)))) {
        match b {
            Some(b) if cells.are_joined(a, b) => {
                let paint = colour::difference(&colour::levels(list[a].rgb), list[b].rgb) / colour::SAME_PAINT;
                let bend = list[a].crease + list[b].crease + 0.5 * (list[a].ridge + list[b].ridge);
                links.push(((bend + 0.3 * paint.min(1.0)).to_bits(), a as u32, b as u32));
            }
            Some(b) => steps.push((a, b, -STEP_COST)),
            None => {}
        }
    }
    links.sort_unstable();
    let (mut sets, mut sizes) = (DisjointSet::with_len(list.len()), vec![1; list.len()]);
    let mut borders = Vec::new();
    for (a, b) in links.into_iter().map(|(_, a, b)| (a as usize, b as usize)) {
        let (size_a, size_b) = (sizes[sets.root_of(a)], sizes[sets.root_of(b)]);
        if size_a.min(size_b) < PATCH_CELLS && sets.join(a, b) {
            sizes[sets.root_of(a)] = size_a + size_b;
        } else if !sets.is_joined(a, b) {
            let ridge = 0.3 * list[a].ridge.max(list[b].ridge).min(1.0);
            borders.push((a, b, (1.0 - list[a].crease.max(list[b].crease) / CREASE).max(-1.0) * (1.0 - ridge)));
        }
    }
    borders.extend(steps);
    merge_by_mean(&mut sets, &borders);
    (0..list.len()).map(|cell| sets.root_of(cell)).collect()
}

/// Joins the two sets whose border has the highest mean affinity, for as long as that is positive. The whole border
/// votes, so two pieces do not run together through one weak spot.
fn merge_by_mean(sets: &mut DisjointSet, borders: &[(usize, usize, f32)]) {
    let mut graph = FxHashMap::<usize, FxHashMap<usize, (f32, f32)>>::default();
    let add =
        |graph: &mut FxHashMap<usize, FxHashMap<usize, (f32, f32)>>, a: usize, b: usize, (sum, count): (f32, f32)| {
            let border = graph.entry(a).or_default().entry(b).or_default();
            *border = (border.0 + sum, border.1 + count);
            let border = *border;
            graph.entry(b).or_default().insert(a, border);
            border
        };
    for &(a, b, affinity) in borders.iter().filter(|(a, b, _)| !sets.is_joined(*a, *b)) {
        add(&mut graph, sets.root_of(a), sets.root_of(b), (affinity, 1.0));
    }
    // The bits of positive numbers sort as the numbers do. A short border says little, so it waits.
    let rank = |(sum, count): (f32, f32)| (sum > 0.0).then(|| (sum / (count + 3.0)).to_bits());
    let all = graph
        .iter()
        .flat_map(|(&a, others)| others.iter().filter(move |(b, _)| a < **b).map(move |(&b, &border)| (border, a, b)));
    let mut queue: BinaryHeap<_> = all.filter_map(|(border, a, b)| Some((rank(border)?, a, b))).collect();
    while let Some((queued, a, b)) = queue.pop() {
        if graph.get(&a).and_then(|others| others.get(&b)).and_then(|&border| rank(border)) != Some(queued) {
            continue;
        }
        sets.join(a, b);
        let (kept, gone) = if graph[&a].len() > graph[&b].len() { (a, b) } else { (b, a) };
        for (other, border) in graph.remove(&gone).unwrap_or_default() {
            graph.entry(other).or_default().remove(&gone);
            if other != kept {
                queue.extend(rank(add(&mut graph, kept, other, border)).map(|rank| (rank, kept, other)));
            }
        }
    }
}
