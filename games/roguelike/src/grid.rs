//! Cells, the four directions, and a dense grid of values.

use std::ops::{Index, IndexMut};

use serde::{Deserialize, Serialize};
use sinew::Component;

/// A cell of the floor; (0, 0) is the top left.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Position {
    pub x: i32,
    pub y: i32,
}

impl Position {
    pub const fn new(x: i32, y: i32) -> Self {
        Self { x, y }
    }

    /// Saturates, because the inspector lets anyone type any number into a position.
    pub fn offset(self, dx: i32, dy: i32) -> Self {
        Self::new(self.x.saturating_add(dx), self.y.saturating_add(dy))
    }

    pub fn step(self, direction: Direction) -> Self {
        let (dx, dy) = direction.delta();
        self.offset(dx, dy)
    }

    /// The cells in a straight line from here, without this one and without end.
    pub fn ray(self, direction: Direction) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self.step(direction)), move |at| Some(at.step(direction)))
    }

    /// The Manhattan distance.
    pub fn distance(self, other: Self) -> u32 {
        self.x.abs_diff(other.x).saturating_add(self.y.abs_diff(other.y))
    }

    /// The way to `other`, if it is one step away.
    pub fn direction_to(self, other: Self) -> Option<Direction> {
        Direction::ALL.into_iter().find(|&direction| self.step(direction) == other)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Direction {
    North,
    #[default]
    East,
    South,
    West,
}

impl Direction {
    pub const ALL: [Self; 4] = [Self::North, Self::East, Self::South, Self::West];

    pub const fn delta(self) -> (i32, i32) {
        match self {
            Self::North => (0, -1),
            Self::East => (1, 0),
            Self::South => (0, 1),
            Self::West => (-1, 0),
        }
    }
}

/// One value for each cell of a rectangle that starts at (0, 0).
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Grid<T> {
    width: i32,
    height: i32,
    cells: Vec<T>,
}

impl<T: Clone> Grid<T> {
    pub fn new(width: i32, height: i32, value: T) -> Self {
        Self { width, height, cells: vec![value; (width * height) as usize] }
    }

    /// A grid of the same size as `other`.
    pub fn like<U>(other: &Grid<U>, value: T) -> Self {
        Self::new(other.width, other.height, value)
    }

    pub fn fill(&mut self, value: T) {
        self.cells.fill(value);
    }
}

impl<T> Grid<T> {
    pub fn width(&self) -> i32 {
        self.width
    }

    pub fn height(&self) -> i32 {
        self.height
    }

    /// The number of a cell in reading order, if it is inside.
    pub fn ordinal(&self, at: Position) -> Option<usize> {
        let inside = at.x >= 0 && at.y >= 0 && at.x < self.width && at.y < self.height;
        inside.then(|| (at.y * self.width + at.x) as usize)
    }

    pub fn get(&self, at: Position) -> Option<&T> {
        Some(&self.cells[self.ordinal(at)?])
    }

    /// Does nothing outside the grid.
    pub fn set(&mut self, at: Position, value: T) {
        if let Some(ordinal) = self.ordinal(at) {
            self.cells[ordinal] = value;
        }
    }

    /// The values, in reading order.
    pub fn values(&self) -> &[T] {
        &self.cells
    }

    pub fn values_mut(&mut self) -> &mut [T] {
        &mut self.cells
    }

    /// Every cell, in reading order.
    pub fn positions(&self) -> impl Iterator<Item = Position> + use<T> {
        let width = self.width;
        (0..self.height).flat_map(move |y| (0..width).map(move |x| Position::new(x, y)))
    }
}

impl<T> Index<Position> for Grid<T> {
    type Output = T;

    fn index(&self, at: Position) -> &T {
        self.get(at).expect("the cell is inside the grid")
    }
}

impl<T> IndexMut<Position> for Grid<T> {
    fn index_mut(&mut self, at: Position) -> &mut T {
        let ordinal = self.ordinal(at).expect("the cell is inside the grid");
        &mut self.cells[ordinal]
    }
}
