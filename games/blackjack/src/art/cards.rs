//! Cards in three sizes: face, back and the frames of a flip.

use sinew_term::prelude::*;

use super::{BLACK, PRINT, WHITE, faces};
use crate::rules::{Card, Rules};

const RED: Color = Color::Indexed(160);
const EDGE: Style = Style::new().fg(Color::Indexed(245)).bg(WHITE);
const WEAVE: Style = Style::new().fg(Color::Indexed(174)).bg(Color::Indexed(124));

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum CardSize {
    #[default]
    Small,
    Medium,
    Large,
}

impl CardSize {
    pub const LARGEST_FIRST: [Self; 3] = [Self::Large, Self::Medium, Self::Small];

    pub fn width(self) -> u16 {
        [5, 7, 10][self as usize]
    }

    pub fn height(self) -> u16 {
        [7, 9, 13][self as usize]
    }
}

pub fn card_face(card: Card, size: CardSize) -> Sprite {
    let inner = usize::from(size.width()) - 2;
    let corner = format!("{}{}", card.rank().name(), card.suit().symbol());
    let mut rows = vec![format!("{corner:<inner$}")];
    rows.extend(faces::picture(card, size).iter().map(|row| format!("{row:^inner$}")));
    rows.push(format!("{corner:>inner$}"));
    let ink = Style::new().fg(if card.suit().is_red() { RED } else { BLACK }).bg(WHITE).bold();
    bordered(size, 0, EDGE, |x, y| Some(Glyph::new(rows[usize::from(y)].chars().nth(x.into())?, ink)))
}

pub fn card_back(size: CardSize) -> Sprite {
    bordered(size, 0, EDGE, weave)
}

/// The shoe or the tray: cards face down with their number, or an outline if there are none.
pub fn stack(count: usize, size: CardSize) -> Sprite {
    if count == 0 {
        return outline(size);
    }
    let (inner, middle) = (usize::from(size.width()) - 2, size.height() / 2 - 1);
    let count: Vec<_> = format!("{count:^inner$}").chars().collect();
    let digit = |x: u16| Some(Glyph::new(*count.get(usize::from(x))?, WEAVE.fg(WHITE).bold()));
    bordered(size, 0, EDGE, |x, y| if y == middle { digit(x) } else { weave(x, y) })
}

/// What is printed on an empty table: its rules, and `drop` rows down, the outlines of two cards.
pub fn placard(rules: &Rules, size: CardSize, drop: u16) -> Sprite {
    const WIDTH: u16 = 32;
    let lines: Vec<_> = rules.phrases().iter().map(|phrase| format!("{phrase:^0$}", WIDTH.into())).collect();
    let (words, outline) = (Sprite::new(lines.join("\n")).styled(PRINT), outline(size));
    let (top, left) = (size.height().saturating_sub(words.height()) / 2, WIDTH / 2 - size.width());
    Sprite::from_fn(WIDTH + 1, drop + size.height(), |x, y| match y.checked_sub(drop) {
        None => words.get(x, y.checked_sub(top)?),
        Some(y) if x <= WIDTH / 2 + size.width() => outline.get(x.checked_sub(left)? % (size.width() + 1), y),
        Some(_) => None,
    })
}

/// Where a card would lie.
fn outline(size: CardSize) -> Sprite {
    bordered(size, 0, PRINT, |_, _| None)
}

/// The card narrows to its edge and opens again face up. All frames are the same size.
pub fn flip(card: Card, size: CardSize) -> [Sprite; 3] {
    let (face, inset) = (card_face(card, size), size.width() / 4);
    let narrow_face = bordered(size, inset, EDGE, |x, y| face.get(x + inset + 1, y + 1));
    [bordered(size, inset, EDGE, weave), narrow_face, face]
}

fn weave(_: u16, _: u16) -> Option<Glyph> {
    Some(Glyph::new('╳', WEAVE))
}

/// A rounded box, `inset` cells in from each side, filled by `inside`.
fn bordered(size: CardSize, inset: u16, edge: Style, inside: impl Fn(u16, u16) -> Option<Glyph>) -> Sprite {
    let (left, right, bottom) = (inset, size.width() - 1 - inset, size.height() - 1);
    Sprite::from_fn(size.width(), size.height(), |x, y| {
        let symbol = match (x == left, x == right, y == 0, y == bottom) {
            _ if x < left || x > right => return None,
            (true, _, true, _) => '╭',
            (_, true, true, _) => '╮',
            (true, _, _, true) => '╰',
            (_, true, _, true) => '╯',
            (true, ..) | (_, true, ..) => '│',
            (.., true, _) | (.., true) => '─',
            _ => return inside(x - left - 1, y - 1),
        };
        Some(Glyph::new(symbol, edge))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_face_is_solid_and_shows_its_corner_mark() {
        for (size, cells) in CardSize::LARGEST_FIRST.into_iter().zip([(10, 13), (7, 9), (5, 7)]) {
            for card in Card::deck() {
                let face = card_face(card, size);
                assert_eq!((face.width(), face.height()), cells);
                let row = |y| (0..cells.0).map(|x| face.get(x, y).unwrap().symbol).collect::<String>();
                let rows: Vec<_> = (0..cells.1).map(row).collect();
                let corner = format!("{}{}", card.rank().name(), card.suit().symbol());
                assert!(rows[1].starts_with(&format!("│{corner}")), "{rows:#?}");
                assert!(rows[rows.len() - 2].ends_with(&format!("{corner}│")), "{rows:#?}");
                if size == CardSize::Medium && card.rank().number() <= 10 {
                    let pips = rows[2..7].concat().matches(card.suit().symbol()).count();
                    assert_eq!(pips, usize::from(card.value()));
                }
            }
        }
    }
}
