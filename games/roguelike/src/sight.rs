//! What can be seen from a cell: shadow casting, in whole numbers so that it is the same everywhere.

use crate::grid::{Direction, Grid, Position};
use crate::plan::Tiles;

/// How many cells far the player sees.
pub const RANGE: i32 = 8;

/// The cells in view. Sight is mutual: if one open cell sees another, it is seen from there too.
#[derive(Clone, Debug, Default)]
pub struct Sight {
    eye: Position,
    visible: Grid<bool>,
    cells: Vec<Position>,
}

impl Sight {
    pub fn new(tiles: &Tiles, eye: Position) -> Self {
        let mut sight = Self { eye, visible: Grid::like(tiles, false), cells: Vec::new() };
        sight.reveal(eye);
        for facing in Direction::ALL {
            sight.sweep(tiles, Quarter { eye, facing }, 1, Slope(-1, 1), Slope(1, 1));
        }
        sight
    }

    pub fn sees(&self, at: Position) -> bool {
        self.visible.get(at) == Some(&true)
    }

    /// Sorts cells by their distance from the eye, and then in reading order.
    pub fn rank(&self, at: Position) -> impl Ord + use<> {
        (at.distance(self.eye), at.y, at.x)
    }

    pub fn cells(&self) -> &[Position] {
        &self.cells
    }

    fn reveal(&mut self, at: Position) {
        if self.visible.get(at) == Some(&false) {
            self.visible[at] = true;
            self.cells.push(at);
        }
    }

    /// Lights the row `depth` cells ahead between two slopes, then the rows behind each of its gaps.
    fn sweep(&mut self, tiles: &Tiles, quarter: Quarter, depth: i32, left: Slope, right: Slope) {
        if depth > RANGE {
            return;
        }
        let mut gap = None;
        for side in -depth..=depth {
            let (near_edge, far_edge) = (Slope(2 * side - 1, 2 * depth), Slope(2 * side + 1, 2 * depth));
            if !left.is_below(far_edge) || !near_edge.is_below(right) {
                continue;
            }
            let at = quarter.cell(depth, side);
            let is_wall = tiles.is_wall(at);
            // Any sliver shows a wall, but an open cell must have its centre lit: that makes sight mutual.
            let centre = Slope(side, depth);
            let lit = is_wall || !(centre.is_below(left) || right.is_below(centre));
            // The distance, rounded to the nearest cell, is within range.
            if lit && depth * depth + side * side <= RANGE * (RANGE + 1) {
                self.reveal(at);
            }
            if !is_wall {
                gap.get_or_insert(if left.is_below(near_edge) { near_edge } else { left });
            } else if let Some(start) = gap.take() {
                self.sweep(tiles, quarter, depth + 1, start, near_edge);
            }
        }
        if let Some(start) = gap {
            self.sweep(tiles, quarter, depth + 1, start, right);
        }
    }
}

/// The 90° in front of an eye.
#[derive(Clone, Copy)]
struct Quarter {
    eye: Position,
    facing: Direction,
}

impl Quarter {
    fn cell(self, depth: i32, side: i32) -> Position {
        let (dx, dy) = self.facing.delta();
        self.eye.offset(dx * depth - dy * side, dy * depth + dx * side)
    }
}

/// Cells to the side over cells ahead; the second is positive.
#[derive(Clone, Copy)]
struct Slope(i32, i32);

impl Slope {
    fn is_below(self, other: Self) -> bool {
        self.0 * other.1 < other.0 * self.1
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_pcg::Pcg32;

    use super::*;
    use crate::plan::{Plan, Tile};

    /// The map as the player sees it, with `?` for what is hidden.
    fn seen(map: &str) -> String {
        let Plan { tiles, start, .. } = Plan::parse(map).unwrap();
        let sight = Sight::new(&tiles, start);
        let glyph = |at| if sight.sees(at) { tiles[at].glyph() } else { '?' };
        let row = |y| (0..tiles.width()).map(|x| glyph(Position::new(x, y))).collect::<String>();
        (0..tiles.height()).map(row).collect::<Vec<_>>().join("\n")
    }

    #[test]
    fn reaches_eight_cells() {
        assert_eq!(seen("..........@.........."), "??.................??");
    }

    #[test]
    fn shows_a_wall_but_nothing_behind_it() {
        assert_eq!(seen("@..#.."), "...#??");
        assert_eq!(seen("#####..\n#.@.#..\n#####.."), "#####??\n#...#??\n#####??");
    }

    #[test]
    fn a_pillar_casts_a_shadow() {
        assert_eq!(seen("......\n@.#...\n......"), ".....?\n..#???\n.....?");
    }

    #[test]
    fn is_mutual_between_open_cells() {
        let mut dice = Pcg32::seed_from_u64(1);
        for _ in 0..10 {
            let mut tiles = Tiles::new(12, 12, Tile::Wall);
            let open: Vec<_> = tiles.positions().filter(|_| dice.random_ratio(4, 5)).collect();
            open.iter().for_each(|&at| tiles[at] = Tile::Ground);
            let sights: Vec<_> = open.iter().map(|&at| Sight::new(&tiles, at)).collect();
            for (&a, from_a) in open.iter().zip(&sights) {
                for (&b, from_b) in open.iter().zip(&sights) {
                    assert_eq!(from_a.sees(b), from_b.sees(a), "{a:?} and {b:?}");
                }
            }
        }
    }
}
