//! A view's surface as a weighted graph, with its outer boundary.

use disjoint::DisjointSet;
use keepsight_core::{Image, Portrait, Vec3};
use nalgebra::Vector2;

/// Evenly spaced places on the boundary at which the temperature is read.
pub const STATIONS: usize = 32;
/// From 100 to 800 vertices tell objects apart equally well.
const VERTICES: f32 = 100.0;
const PUBLISHED_VERTICES: f32 = 300.0;
/// The default source spreads over the points that are about this much further than the closest.
const SOURCE_DEPTH: f32 = 0.01;
/// The eight neighbours of a cell, anticlockwise in the image.
const AROUND: [[isize; 2]; 8] = [[1, 0], [1, -1], [0, -1], [-1, -1], [-1, 0], [-1, 1], [0, 1], [1, 1]];

/// One vertex of a [`Graph`].
#[derive(Clone, Copy, Debug, Default)]
pub struct Vertex {
    /// Its place, in the portrait's camera frame.
    pub point: Vec3,
    /// Its heat capacity.
    pub mass: f64,
    /// The heat that it starts with. The sum is 1.
    pub source: f64,
}

impl Vertex {
    /// Its place in the image, as an angle from the axis.
    pub fn place(&self) -> Vector2<f32> {
        self.point.xy() / self.point.z
    }
}

/// The graph that heat spreads on. It is connected.
#[derive(Clone, Debug)]
pub struct Graph {
    /// Row by row.
    pub vertices: Vec<Vertex>,
    /// Two vertices, the earlier first, and their conductance.
    pub edges: Vec<(usize, usize, f64)>,
    /// The outer boundary, anticlockwise in the image from above the middle.
    pub boundary: Vec<usize>,
}

impl Graph {
    /// The default: eight neighbours, masses by coverage, and a source that is spread over the nearest points.
    pub fn of(portrait: &Portrait) -> Self {
        let (mut graph, cells) = Self::sampled(portrait, VERTICES);
        graph.edges = neighbouring(&cells).map(|(a, b)| graph.edge(a, b)).collect();
        let closest = graph.vertices.iter().map(|vertex| vertex.point.norm()).fold(f32::MAX, f32::min);
        let heat = |vertex: &Vertex| vertex.mass * f64::from(((closest - vertex.point.norm()) / SOURCE_DEPTH).exp());
        let total: f64 = graph.vertices.iter().map(heat).sum();
        graph.vertices.iter_mut().for_each(|vertex| vertex.source = heat(vertex) / total);
        graph
    }

    /// The paper's: Delaunay neighbours in the image, weights of 1 / d², and the closest vertex as the source.
    pub fn published(portrait: &Portrait) -> Self {
        let (mut graph, cells) = Self::sampled(portrait, PUBLISHED_VERTICES);
        graph.vertices.iter_mut().for_each(|vertex| vertex.mass = 1.0);
        let places: Vec<_> = graph.vertices.iter().map(Vertex::place).collect();
        let corners: Vec<_> = places.iter().map(|at| delaunator::Point { x: at.x.into(), y: at.y.into() }).collect();
        let triangles = delaunator::triangulate(&corners).triangles;
        let sides = triangles.as_chunks().0.iter().flat_map(|&[a, b, c]| [(a, b), (b, c), (c, a)]);
        // The triangulation fills the convex hull. Sides longer than any between neighbouring cells span a bay.
        let longest = neighbouring(&cells).map(|(a, b)| (places[a] - places[b]).norm()).fold(0.0, f32::max);
        let mut pairs: Vec<_> = sides
            .filter(|&(a, b)| (places[a] - places[b]).norm() <= longest)
            .map(|(a, b)| (a.min(b), a.max(b)))
            .collect();
        // Vertices in one line have no triangles.
        pairs.extend(neighbouring(&cells).filter(|_| triangles.is_empty()));
        pairs.sort_unstable();
        pairs.dedup();
        graph.edges = pairs.into_iter().map(|(a, b)| graph.edge(a, b)).collect();
        if let Some(closest) = graph.vertices.iter_mut().min_by(|a, b| a.point.norm().total_cmp(&b.point.norm())) {
            closest.source = 1.0;
        }
        graph
    }

    fn edge(&self, a: usize, b: usize) -> (usize, usize, f64) {
        let (from, to) = (&self.vertices[a], &self.vertices[b]);
        (a, b, from.mass.min(to.mass) / f64::from((from.point - to.point).norm_squared()))
    }

    /// About `count` vertices on the portrait's largest part, without edges, and the grid of cells that they fill.
    fn sampled(portrait: &Portrait, count: f32) -> (Self, Image<Option<usize>>) {
        let scale = (count / portrait.points().count() as f32).sqrt().min(1.0);
        // Cells have an empty border, so each filled one has eight neighbours.
        let cell = |at: usize| (at as f32 * scale) as usize + 1;
        let mut sums =
            Image::filled(cell(portrait.camera.width) + 2, cell(portrait.camera.height) + 2, (Vec3::zeros(), 0.0));
        for ((x, y), point) in portrait.points() {
            let (sum, count) = &mut sums[(cell(x), cell(y))];
            (*sum, *count) = (*sum + point, *count + 1.0);
        }
        let numbered = |keep: &dyn Fn(usize) -> bool| {
            let mut numbers = 0..;
            Image::from_fn(sums.width(), sums.height(), |x, y| {
                keep(y * sums.width() + x).then(|| numbers.next()).flatten()
            })
        };
        let filled = numbered(&|index| sums.pixels()[index].1 > 0.0);
        let mut parts = DisjointSet::with_len(filled.pixels().iter().flatten().count());
        for (a, b) in neighbouring(&filled) {
            parts.join(a, b);
        }
        let largest = parts.sets().into_iter().max_by_key(Vec::len).unwrap_or_default();
        let cells =
            numbered(&|index| filled.pixels()[index].is_some_and(|number| largest.binary_search(&number).is_ok()));

        // Cells hold different numbers of pixels, so coverage is against what each could hold.
        let capacity = |index: usize| ((index as f32 / scale).ceil() - ((index - 1) as f32 / scale).ceil()).max(1.0);
        let vertex = |(index, &(sum, count)): (usize, &(Vec3, f32))| {
            cells.pixels()[index]?;
            let coverage = count / (capacity(index % cells.width()) * capacity(index / cells.width()));
            Some(Vertex { point: sum / count, mass: coverage.min(1.0).into(), source: 0.0 })
        };
        let vertices: Vec<Vertex> = sums.pixels().iter().enumerate().filter_map(vertex).collect();
        let mut boundary = trace(&cells);
        let above =
            |index: &usize| vertices[boundary[*index]].place().try_normalize(0.0).map_or(0.0, |direction| direction.y);
        let top = (0..boundary.len()).min_by(|a, b| above(a).total_cmp(&above(b))).unwrap_or(0);
        boundary.rotate_left(top);
        (Self { vertices, edges: Vec::new(), boundary }, cells)
    }

    /// Interpolates a value of each vertex at [`STATIONS`] even steps of `length` along the boundary.
    pub fn along_boundary(&self, values: &[f64], length: impl Fn(&Vertex, &Vertex) -> f32) -> [f32; STATIONS] {
        let sides = || self.boundary.iter().zip(self.boundary.iter().cycle().skip(1));
        let lengths: Vec<f32> = sides().map(|(&a, &b)| length(&self.vertices[a], &self.vertices[b])).collect();
        let (step, mut reached) = (lengths.iter().sum::<f32>() / STATIONS as f32, 0.0);
        let (mut stations, mut next) =
            ([self.boundary.first().map_or(1.0, |&first| values[first] as f32); STATIONS], 0);
        for ((&a, &b), length) in sides().zip(lengths) {
            while next < STATIONS && (next as f32) * step < reached + length {
                stations[next] =
                    (values[a] + (values[b] - values[a]) * f64::from((next as f32 * step - reached) / length)) as f32;
                next += 1;
            }
            reached += length;
        }
        stations
    }
}

/// Every pair of filled cells that touch, the earlier first.
fn neighbouring(cells: &Image<Option<usize>>) -> impl Iterator<Item = (usize, usize)> {
    let (width, cells) = (cells.width(), cells.pixels());
    let filled = cells.iter().enumerate().filter_map(|(index, number)| Some((index, (*number)?)));
    filled.flat_map(move |(index, a)| {
        [1, width - 1, width, width + 1].into_iter().filter_map(move |step| Some((a, cells[index + step]?)))
    })
}

/// Walks round the filled cells with the outside on one hand, from the first of them.
fn trace(cells: &Image<Option<usize>>) -> Vec<usize> {
    let step =
        |index: usize, way: usize| index.wrapping_add_signed(AROUND[way][1] * cells.width() as isize + AROUND[way][0]);
    let turn = |index: usize, from: usize| {
        (from..from + 8).map(|way| way % 8).find(|&way| cells.pixels()[step(index, way)].is_some())
    };
    let Some(first) = cells.pixels().iter().position(Option::is_some) else { return Vec::new() };
    let Some(first_way) = turn(first, 4) else { return vec![0] };
    let (mut index, mut way, mut boundary) = (first, first_way, Vec::new());
    loop {
        boundary.extend(cells.pixels()[index]);
        index = step(index, way);
        way = turn(index, way + 5).unwrap_or(way);
        if (index, way) == (first, first_way) {
            return boundary;
        }
    }
}
