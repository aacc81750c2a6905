//! Every frame's figures, gathered into fewer and fewer bins as the run grows.

use crate::page::short;
use keepsight_core::{FrameResult, Id, State};
use serde::Serialize;
use serde_json::json;
use std::collections::BTreeMap;

/// More bins than a screen has pixels show nothing more.
const MAX_BINS: usize = 1600;
/// Of all objects in all bins: about 4 MB.
const MAX_CELLS: usize = 100_000;

/// The worst that one object did in a bin, so that a short loss still shows in a long run.
#[derive(Clone, Copy)]
struct Cell {
    /// From 0 for tracked to 2 for lost.
    state: u8,
    held: bool,
    touching: bool,
    fitting_distance: Option<f32>,
    confidence: f32,
    probability: Option<f32>,
}

impl Cell {
    fn with(self, other: Self) -> Self {
        let either = |a: Option<f32>, b: Option<f32>, worse: fn(f32, f32) -> f32| a.into_iter().chain(b).reduce(worse);
        Self {
            state: self.state.max(other.state),
            held: self.held || other.held,
            touching: self.touching || other.touching,
            fitting_distance: either(self.fitting_distance, other.fitting_distance, f32::max),
            confidence: self.confidence.min(other.confidence),
            probability: either(self.probability, other.probability, f32::min),
        }
    }
}

struct Bin {
    first_frame: u64,
    frames: u64,
    total_ms: f64,
    peak_ms: f64,
    cells: BTreeMap<Id, Cell>,
}

#[derive(Default)]
pub struct Series {
    bins: Vec<Bin>,
    /// A bin has two to this power frames.
    level: u32,
    cells: usize,
}

impl Series {
    pub fn add(&mut self, result: &FrameResult) {
        let cells = result.objects.iter().map(|object| {
            let state =
                [State::Tracked, State::Occluded].iter().take_while(|state| **state != object.state).count() as u8;
            let probability = object.identity.as_ref().map(|identity| identity.probability);
            let (held, touching, fitting_distance, confidence) =
                (object.held, !object.touching.is_empty(), object.fitting_distance, object.confidence);
            (object.id, Cell { state, held, touching, fitting_distance, confidence, probability })
        });
        self.push(Bin {
            first_frame: result.frame,
            frames: 1,
            total_ms: result.compute_ms,
            peak_ms: result.compute_ms,
            cells: cells.collect(),
        });
        if self.bins.len() > MAX_BINS || self.cells > MAX_CELLS {
            (self.level, self.cells) = (self.level + 1, 0);
            std::mem::take(&mut self.bins).into_iter().for_each(|bin| self.push(bin));
        }
    }

    fn push(&mut self, new: Bin) {
        let Some(last) = self.bins.last_mut().filter(|last| last.frames < 1 << self.level) else {
            self.cells += new.cells.len();
            return self.bins.push(new);
        };
        (last.frames, last.total_ms, last.peak_ms) =
            (last.frames + new.frames, last.total_ms + new.total_ms, last.peak_ms.max(new.peak_ms));
        self.cells -= last.cells.len();
        for (id, cell) in new.cells {
            last.cells.entry(id).and_modify(|old| *old = old.with(cell)).or_insert(cell);
        }
        self.cells += last.cells.len();
    }
}

impl Serialize for Series {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let cell = |cell: &Cell| {
            (
                cell.state,
                u8::from(cell.held),
                u8::from(cell.touching),
                cell.fitting_distance.map(short),
                short(cell.confidence),
                cell.probability.map(short),
            )
        };
        serializer.collect_seq(self.bins.iter().map(|bin| {
            let cells = BTreeMap::from_iter(bin.cells.iter().map(|(id, own)| (id, cell(own))));
            json!({"frame": bin.first_frame, "frames": bin.frames, "ms": short(bin.total_ms / bin.frames as f64), "peak": short(bin.peak_ms), "cells": cells})
        }))
    }
}
