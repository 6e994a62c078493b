//! The felt against the game, through the whole program with no terminal.

use rand::{Rng, SeedableRng};
use rand_xoshiro::SplitMix64;
use sinew_term::Headless;

use super::*;
use crate::career::Move;
use crate::game::Holder;
use crate::game::tests::{Accountant, random_rules, staked};
use crate::rules::{Card, Rank, Rules, Shoe, Suit, parse_cards};
use crate::scenes::{TableScene, app};
use crate::session::Session;

type Screen = Headless<Session>;

fn practice(rules: Rules, cards: &str, seed: u64) -> Screen {
    let shoe = Shoe::stacked(rules.decks, seed, &parse_cards(cards).unwrap()).unwrap();
    app(Session::unsaved(Game::practice(seed, rules, shoe).unwrap())).headless().unwrap()
}

fn felt(game: &mut Screen) -> Option<&mut Felt> {
    game.scene_mut::<TableScene>()?.felt.as_mut()
}

/// The card entities that are children of the holder's hand.
fn held(world: &World, holder: Holder) -> Vec<(Card, Facing)> {
    let hands = world.query::<(Entity, &HandOf)>().into_iter().filter(|(_, of)| of.0 == holder);
    let card = |card| {
        let (rank, suit) = (*world.get::<Rank>(card)?, *world.get::<Suit>(card)?);
        assert_eq!(world.has::<DealerCard>(card), holder == Holder::Dealer);
        assert_eq!(world.has::<PlayerCard>(card), holder != Holder::Dealer);
        Some((Card::new(rank, suit), *world.get::<Facing>(card)?))
    };
    hands.flat_map(|(hand, _)| world.sources::<ChildOf>(hand)).filter_map(card).collect()
}

fn assert_felt_shows_the_table(game: &mut Screen) {
    let career = game.state().career().clone();
    let Some(felt) = felt(game) else { return };
    felt.catch_up().unwrap();
    let world = &felt.stage.world;
    let facing = |place| if place == 1 && career.in_round() { Facing::Down } else { Facing::Up };
    let dealer: Vec<_> =
        career.dealer.cards().iter().zip(0..).map(|(&card, place)| (card, facing(place))).collect();
    assert_eq!(held(world, Holder::Dealer), dealer);
    for (place, spot) in career.spots.iter().enumerate() {
        let cards: Vec<_> = spot.hand.cards().iter().map(|&card| (card, Facing::Up)).collect();
        assert_eq!(held(world, Holder::Player(place)), cards);
    }
    assert_eq!(world.query::<&Rank>().into_iter().count(), career.shoe.in_play().len());
    assert_eq!(world.query::<&Pile>().into_iter().map(|pile| pile.0).sum::<Chips>(), staked(&career));
    assert_eq!(felt.bankroll(), career.bankroll);

    // The furniture, each hand with its two labels, the cards and the piles: nothing is left behind.
    let (hands, placed) =
        (world.query::<&HandOf>().into_iter().count(), world.query::<&Place>().into_iter().count());
    assert_eq!(world.len(), 4 + 3 * hands + placed);
}

#[test]
fn random_keys_never_make_or_lose_a_chip_or_a_card() {
    let keys =
        "<enter><enter><enter><enter>hhHssSdxxxrynt<left><right><right><right>z7".parse::<Script>().unwrap();
    let mut rounds = 0;
    for seed in 0..6 {
        let mut rng = SplitMix64::seed_from_u64(seed);
        let mut game = match seed {
            0 => app(Session::unsaved(Game::new(seed).unwrap())).headless().unwrap(),
            _ => practice(random_rules(&mut rng), "8S AH 8D 5H 8C 8H", seed),
        };
        let mut accountant = Accountant::new();
        game.play("<enter>").unwrap();
        for _ in 0..200 {
            match rng.next_u32() % 40 {
                0 => game.resize(64 + rng.next_u32() as u16 % 60, 20 + rng.next_u32() as u16 % 20).unwrap(),
                1 => "p??p".chars().for_each(|key| game.send(key.into()).unwrap()),
                2..6 => game.tick().unwrap(),
                6..16 => assert_felt_shows_the_table(&mut game),
                _ => game.send(keys.keys()[rng.next_u32() as usize % keys.keys().len()]).unwrap(),
            }
            accountant.check(game.state().career());
        }
        rounds += accountant.rounds;
    }
    assert!(rounds > 40, "only {rounds} rounds were played");
}

#[test]
fn a_card_slides_from_the_shoe_and_flips_before_it_is_counted() {
    let mut game = practice(Rules::DEFAULT, "2S 9H 3S 8H QD", 0);
    game.play("<enter>").unwrap();
    game.send('h'.into()).unwrap();
    let mut columns = Vec::new();
    while felt(&mut game).unwrap().is_dealing() {
        assert!(!game.frame().contains(" 15 ") && !game.frame().contains("H hit"), "{}", game.frame());
        game.tick().unwrap();
        let cards = felt(&mut game).unwrap().stage.world.query::<(&Suit, &Position)>();
        columns.extend(cards.into_iter().filter(|(suit, _)| **suit == Suit::Diamonds).map(|(_, at)| at.x));
        assert!(columns.len() > 1 || !game.frame().contains("Q♦"));
    }
    columns.dedup();
    assert!(columns.len() >= 3 && columns.is_sorted_by(|a, b| a > b), "{columns:?}");
    assert!(game.frame().contains("Q♦") && game.frame().contains(" 15"));
}

#[test]
fn the_bankroll_does_not_give_the_result_away() {
    let mut game = practice(Rules::DEFAULT, "KS 6H QS KH 9D", 0);
    game.play("<enter>").unwrap();
    game.send('s'.into()).unwrap();
    while !game.frame().contains("9♦") {
        assert!(game.frame().contains("Bankroll 990") && !game.frame().contains("You win"));
        game.tick().unwrap();
    }
    assert!(game.play("z").unwrap().contains("Bankroll 1,010"));
}

#[test]
fn a_paused_deal_stands_still_but_follows_the_window() {
    let mut game = practice(Rules::DEFAULT, "KS 6H QS KH", 0);
    game.send(Key::Enter).unwrap();
    (0..4).for_each(|_| game.tick().unwrap());
    let shown = |game: &mut Screen| felt(game).unwrap().stage.world.resource::<RoundScript>().unwrap().shown;
    let before = shown(&mut game);
    game.play("p").unwrap();
    game.resize(120, 40).unwrap();
    assert_eq!(shown(&mut game), before);
    game.play("p").unwrap();
    let mut unpaused = practice(Rules::DEFAULT, "KS 6H QS KH", 0);
    unpaused.resize(120, 40).unwrap();
    assert_eq!(game.frame(), unpaused.play("<enter>").unwrap());
}

#[test]
fn a_felt_laid_out_afresh_looks_like_one_that_saw_the_round() {
    for (cards, keys) in [
        ("8S AH 8D 5H 3S 9S", "<enter>yxh"),
        ("KS AH 9D KH", "<enter>y"),
        ("KS AH 9D 8H", "<enter>ys"),
        ("5S 6H 6D KH 9S 8D", "<enter>d"),
    ] {
        let mut game = practice(Rules::DEFAULT, cards, 0);
        game.play(keys).unwrap();
        // The remark on the last move is not kept.
        let above_bars = |frame: String| Vec::from_iter(frame.lines().take(22).map(str::to_owned));
        let seen = above_bars(game.play("z").unwrap());
        assert_eq!(above_bars(game.play("p<up><up><enter><enter>").unwrap()), seen);
    }
}

#[test]
fn watching_does_not_change_the_game() {
    let saved = |game: &Game| {
        let mut file = Vec::new();
        game.stage.world.write_to(&mut file, Format::Json).unwrap();
        String::from_utf8(file).unwrap()
    };
    let (mut unwatched, mut watched) = (Game::new(3).unwrap(), Game::new(3).unwrap());
    let mut felt = Felt::new(&mut watched, MIN_SIZE).unwrap();
    for _ in 0..6 {
        let career = watched.career();
        let chosen = career.advice().map_or(Move::Deal, Move::Act);
        assert_eq!(watched.play(chosen).unwrap(), unwatched.play(chosen).unwrap());
        felt.follow(&mut watched).unwrap();
        felt.catch_up().unwrap();
    }
    assert_eq!(saved(&watched), saved(&unwatched));
}
