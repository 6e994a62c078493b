//! The world against the simulator, against an account of its own, and against tampering.

use rand::{Rng, SeedableRng};
use rand_xoshiro::SplitMix64;

use super::components::*;
use super::*;
use crate::career::{Decision, FIRST_BET, Record, STARTING_BANKROLL};
use crate::rules::{Action, Actions, Card, Chips, Outcome, parse_cards};
use crate::simulate::Table;
use crate::strategy::Strategy;

/// The game's world and systems, without the audit after each move.
struct Unaudited {
    world: World,
    schedule: Schedule,
}

impl Unaudited {
    fn new(casino: Casino, rules: Rules, shoe: Shoe) -> Self {
        let world = Transcript::opening(0, casino, rules, shoe).play().unwrap();
        Self { world, schedule: systems::schedule() }
    }

    fn play(&mut self, mut chosen: Move) {
        let report = self.schedule.run_with(&mut self.world, &mut chosen).unwrap();
        assert!(report.is_clean(), "{report}");
    }
}

/// The simulator's table and the game's world, on the same cards. Each move is made on both.
pub struct Twins {
    pub table: Table,
    game: Unaudited,
}

impl Twins {
    pub fn new(rules: Rules, shoe: Shoe, bankroll: Chips) -> Self {
        let mut game = Unaudited::new(Casino::Practice, rules, shoe.clone());
        set_bankroll(&mut game.world, bankroll);
        Self { table: Table::new(rules, shoe, bankroll), game }
    }

    pub fn deal(&mut self, bet: Chips) {
        self.table.deal(bet);
        self.game.world.query_mut::<&mut Bet>().for_each(|next| next.0 = bet);
        self.game.play(Move::Deal);
    }

    /// Says whether the action was legal.
    pub fn act(&mut self, action: Action) -> bool {
        let is_legal = self.table.act(action);
        if is_legal {
            self.game.play(Move::Act(action));
        }
        is_legal
    }

    /// Every card, chip and choice.
    #[track_caller]
    pub fn assert_alike(&self) {
        let (career, table) = (read::career(&self.game.world).unwrap(), &self.table);
        assert_eq!((&career.spots[..], &career.dealer), (&table.spots[..], &table.dealer));
        assert_eq!((career.bankroll, career.legal()), (table.bankroll, table.legal));
        assert_eq!(career.shoe, table.shoe);
    }

    /// The part of that which is quick to compare.
    #[track_caller]
    fn assert_paid_alike(&self) {
        let world = &self.game.world;
        let player = world.resource::<Places>().unwrap().player;
        let paid = world.sources::<ChildOf>(player).map(|hand| world.get::<Settled>(hand).unwrap());
        let expected = self.table.spots.iter().map(|spot| (spot.outcome, spot.payout));
        assert!(paid.map(|paid| (Some(paid.outcome), paid.payout)).eq(expected), "{:?}", self.table.spots);
        assert_eq!(world.get::<Bankroll>(player).unwrap().0, self.table.bankroll);
    }
}

fn set_bankroll(world: &mut World, amount: Chips) {
    world.query_mut::<&mut Bankroll>().for_each(|bankroll| bankroll.0 = amount);
}

fn pick(rng: &mut SplitMix64, legal: Actions) -> Action {
    let legal = Vec::from(legal);
    legal[rng.next_u32() as usize % legal.len()]
}

/// Plays `rounds` in all, at four tables that between them have each option on and off. One decision in four is
/// made at random, so that insurance and bad plays are met too.
fn play_twins(rounds: u32) {
    let one_deck = Rules { decks: 1, six_to_five: true, ..Casino::Crown.rules() };
    let play = |seed: u64, rules: Rules| {
        let (strategy, mut rng) = (Strategy::new(&rules), SplitMix64::seed_from_u64(seed));
        let mut twins = Twins::new(rules, Shoe::new(rules.decks, seed), Chips::whole(10_000_000));
        let mut outcomes = Vec::new();
        for round in 0..rounds / 4 {
            twins.deal(Chips::whole(5 + i64::from(round % 7)));
            while let Some(advice) = twins.table.advice(&strategy) {
                let strays = rng.next_u32() % 4 == 0;
                assert!(twins.act(if strays { pick(&mut rng, twins.table.legal) } else { advice }));
            }
            twins.assert_paid_alike();
            outcomes.extend(twins.table.spots.iter().filter_map(|spot| spot.outcome));
        }
        twins.assert_alike();
        assert!(outcomes.len() > rounds as usize / 4, "no hand was split");
        assert_eq!(outcomes.contains(&Outcome::Surrender), rules.surrender);
    };
    std::thread::scope(|scope| {
        for (seed, rules) in (0..).zip(Casino::CAREER.map(Casino::rules).into_iter().chain([one_deck])) {
            scope.spawn(move || play(seed, rules));
        }
    });
}

#[test]
fn the_world_and_the_simulator_pay_the_same_for_100_000_rounds() {
    play_twins(100_000);
}

#[test]
fn a_shoe_that_runs_out_in_mid_round_is_refilled_alike_and_passes_the_audit() {
    // Once 38 cards are discarded, four twos are split and hit with what is left, which is all small.
    let high = "KS KH KD KC QS QH QD QC JS JH JD JC TS TH TD TC 9S 9H 9D 9C 8S 8H 7S 7H 7D 7C 6S 6H 6D 6C";
    let rules = Rules { decks: 1, ..Rules::DEFAULT };
    let top = parse_cards(&format!("{high} 5S 5H 5D 5C 4S 4H 4D 4C 2S 8D 2H 8C 2D 2C")).unwrap();
    let mut shoe = Shoe::stacked(1, 0, &top).unwrap();
    (0..38).for_each(|_| _ = shoe.draw());
    shoe.start_round();

    let mut twins = Twins::new(rules, shoe, STARTING_BANKROLL);
    twins.deal(FIRST_BET);
    while [Action::Split, Action::Hit].into_iter().any(|action| twins.act(action)) {
        twins.assert_alike();
        audit(&twins.game.world).unwrap();
    }
    assert!(twins.table.shoe.refilled);
    twins.deal(FIRST_BET);
    twins.assert_alike();
    assert_eq!(twins.table.shoe.undealt().len(), 48);
}

/// What a finished round is worth to the player in tenths, worked out from its cards alone.
fn winnings(career: &Career) -> i64 {
    let total = |cards: &[Card]| {
        let hard: u8 = cards.iter().map(|card| card.value()).sum();
        if hard <= 11 && cards.iter().any(|card| card.is_ace()) { hard + 10 } else { hard }
    };
    let natural = |cards: &[Card]| cards.len() == 2 && total(cards) == 21;
    let dealer = career.dealer.cards();
    let hands = career.spots.iter().map(|spot| {
        let (cards, stake) = (spot.hand.cards(), spot.stake.tenths());
        match (natural(cards) && career.spots.len() == 1, natural(dealer)) {
            _ if spot.outcome == Some(Outcome::Surrender) => -stake / 2,
            (true, true) => 0,
            (true, false) => stake * if career.rules.six_to_five { 12 } else { 15 } / 10,
            (false, true) => -stake,
            _ if total(cards) > 21 => -stake,
            _ if total(dealer) > 21 => stake,
            _ => stake * total(cards).cmp(&total(dealer)) as i64,
        }
    });
    hands.sum::<i64>() + career.insurance.cost.tenths() * if natural(dealer) { 2 } else { -1 }
}

/// Keeps its own account of what the player ought to have.
pub struct Accountant {
    tenths: i64,
    pub rounds: u64,
    fresh_starts: u64,
}

impl Accountant {
    pub fn new() -> Self {
        Self { tenths: STARTING_BANKROLL.tenths(), rounds: 0, fresh_starts: 0 }
    }

    pub fn check(&mut self, career: &Career) {
        let Record { rounds, fresh_starts, .. } = career.record;
        if std::mem::replace(&mut self.rounds, rounds) != rounds {
            self.tenths += winnings(career);
        }
        if std::mem::replace(&mut self.fresh_starts, fresh_starts) != fresh_starts {
            assert!(self.tenths < 50, "a fresh start with {} tenths", self.tenths);
            self.tenths = STARTING_BANKROLL.tenths();
        }
        let spent = if career.in_round() { staked(career) + career.insurance.cost } else { Chips::ZERO };
        assert_eq!((career.bankroll + spent).tenths(), self.tenths);
        assert!(career.bankroll >= Chips::ZERO);
    }
}

pub fn staked(career: &Career) -> Chips {
    career.spots.iter().filter(|spot| spot.outcome.is_none()).map(|spot| spot.stake).sum()
}

pub fn random_rules(rng: &mut SplitMix64) -> Rules {
    let bits = rng.next_u32();
    let [hit_soft_17, double_after_split, surrender, resplit_aces, six_to_five] =
        [0, 1, 2, 3, 4].map(|bit| bits >> bit & 1 == 1);
    let decks = [1, 1, 2, 6][(bits >> 5) as usize % 4];
    Rules { decks, hit_soft_17, double_after_split, surrender, resplit_aces, six_to_five }
}

/// Reading a career also checks that its cards are whole decks.
#[test]
fn random_moves_never_make_or_lose_a_chip_or_a_card_and_every_state_is_saved() {
    let (mut splits, mut fresh_starts) = (0, 0);
    for seed in 0..6 {
        let mut rng = SplitMix64::seed_from_u64(seed);
        let (casino, rules) = match seed {
            0 => (Casino::Harbour, Casino::Harbour.rules()),
            _ => (Casino::Practice, random_rules(&mut rng)),
        };
        let mut game = Unaudited::new(casino, rules, Shoe::new(rules.decks, seed));
        let (mut career, mut accountant) = (read::career(&game.world).unwrap(), Accountant::new());
        for step in 0..300 {
            let higher_bet = career.higher_bet().filter(|_| rng.next_u32() % 3 == 0);
            game.play(match career.next() {
                Some(next) => higher_bet.unwrap_or(next),
                None if career.legal().contains(Action::Split) => Move::Act(Action::Split),
                None => Move::Act(pick(&mut rng, career.legal())),
            });
            career = read::career(&game.world).unwrap();
            accountant.check(&career);
            splits += usize::from(career.spots.len() > 2);
            if step % 30 == 0 {
                assert_eq!(saved_and_loaded(&game.world).unwrap().career, career);
            }
        }
        fresh_starts += accountant.fresh_starts;
    }
    assert!(splits > 0 && fresh_starts > 0, "{splits} {fresh_starts}");
}

fn saved_and_loaded(world: &World) -> Result<Game> {
    let (mut file, mut loaded) = (Vec::new(), World::new());
    world.write_to(&mut file, Format::Binary)?;
    components::register(&mut loaded);
    loaded.read_from(&file[..])?;
    Game::from_save(loaded)
}

const WIN: &str = "KS 9H QS 8H";
const LOSS: &str = "KS 9H 6S 8H";

fn made(game: &mut Game, chosen: Move) -> bool {
    game.play(chosen).unwrap() == Played::Made
}

/// Gives the game a new shoe with these cards on top.
fn stack(game: &mut Game, top: &str) {
    let shoe = Shoe::stacked(game.career.rules.decks, 0, &parse_cards(top).unwrap()).unwrap();
    cards::clear_table(&mut game.stage.world).unwrap();
    cards::load_shoe(&mut game.stage.world, &shoe).unwrap();
    game.accept_changes().unwrap();
}

/// Bets as much as the table allows on these cards, and stands.
fn bet_it_all(game: &mut Game, top: &str) {
    stack(game, top);
    let most = game.career.casino.bets(game.career.bankroll).last().unwrap();
    assert!([Move::Bet(most), Move::Deal, Move::Act(Action::Stand)].into_iter().all(|it| made(game, it)));
}

#[test]
fn bets_step_between_the_limits_and_up_to_the_last_whole_chip() {
    let mut game = Game::new(0).unwrap();
    let bet = |chips| Move::Bet(Chips::whole(chips));
    assert_eq!((game.career.lower_bet(), game.career.higher_bet()), (Some(bet(5)), Some(bet(15))));
    assert!(made(&mut game, bet(5)) && game.career.lower_bet().is_none());
    assert!(made(&mut game, bet(200)) && game.career.higher_bet().is_none() && !made(&mut game, bet(250)));
    let bets: Vec<_> = Casino::Riviera.bets(Chips::whole(75).half()).collect();
    assert_eq!(bets, [25, 30, 37].map(Chips::whole));
}

#[test]
fn casinos_open_as_the_bankroll_reaches_them_and_stay_open() {
    let mut game = Game::new(0).unwrap();
    (0..2).for_each(|_| bet_it_all(&mut game, WIN));
    assert!(!made(&mut game, Move::GoTo(Casino::Riviera)));
    bet_it_all(&mut game, WIN);
    bet_it_all(&mut game, LOSS);
    assert_eq!((game.career.bankroll, game.career.goal()), (Chips::whole(1_400), Some(Casino::Crown)));
    assert_eq!((game.career.record.decisions, game.career.record.strategy_percent()), (4, Some(75)));
    assert!(made(&mut game, Move::GoTo(Casino::Riviera)) && !made(&mut game, Move::GoTo(Casino::Crown)));
    assert_eq!(game.career.rules, Casino::Riviera.rules());
    (0..3).for_each(|_| bet_it_all(&mut game, WIN));
    assert!(made(&mut game, Move::GoTo(Casino::Crown)) && game.career.goal().is_none());
}

#[test]
fn a_move_that_is_not_legal_changes_nothing() {
    let mut game = Game::new(0).unwrap();
    game.stage.world.query_mut::<&mut Record>().for_each(|record| record.peak = Casino::Crown.opens_at());
    stack(&mut game, WIN);
    assert!(!made(&mut game, Move::Act(Action::Hit)) && !made(&mut game, Move::FreshStart));
    assert!(made(&mut game, Move::Deal));
    let before = game.stage.world.checksum().unwrap();
    let acts = [Action::Surrender, Action::Insure, Action::Decline].map(Move::Act);
    for chosen in [Move::GoTo(Casino::Crown), Move::Bet(Chips::whole(5)), Move::Deal].into_iter().chain(acts)
    {
        assert_eq!(game.play(chosen).unwrap(), Played::NotLegal);
    }
    assert_eq!(game.stage.world.checksum().unwrap(), before);
}

#[test]
fn a_short_player_moves_down_and_a_broke_one_starts_afresh() {
    let mut game = Game::new(0).unwrap();
    set_bankroll(&mut game.stage.world, Chips::whole(1_010));
    game.stage.world.query_mut::<&mut Record>().for_each(|record| record.peak = Chips::whole(1_500));
    game.accept_changes().unwrap();
    assert!(made(&mut game, Move::GoTo(Casino::Riviera)));
    bet_it_all(&mut game, LOSS);
    assert_eq!(game.career.next(), Some(Move::GoTo(Casino::Harbour)));
    assert!(made(&mut game, Move::GoTo(Casino::Harbour)));
    bet_it_all(&mut game, LOSS);
    assert_eq!((game.career.bankroll, game.career.next()), (Chips::ZERO, Some(Move::FreshStart)));
    assert!(made(&mut game, Move::FreshStart));
    assert_eq!((game.career.bankroll, game.career.bet), (STARTING_BANKROLL, FIRST_BET));
    assert_eq!((game.career.record.rounds, game.career.record.fresh_starts), (2, 1));
    assert!(!game.career.is_open(Casino::Riviera));
}

fn first_child(world: &World, parent: Entity) -> Entity {
    world.sources::<ChildOf>(parent).next().unwrap()
}

#[test]
fn a_save_that_the_rules_could_not_reach_is_refused() {
    let mut game = Game::new(0).unwrap();
    stack(&mut game, "8S 9H 8D 7H 3S AS");
    assert!(made(&mut game, Move::Deal) && made(&mut game, Move::Act(Action::Split)));
    let world = &mut game.stage.world;
    let (sound, places) = (world.snapshot().unwrap(), *world.resource::<Places>().unwrap());
    let (hand, next_card) = (first_child(world, places.player), first_child(world, places.shoe));
    let (held_card, up_card) = (first_child(world, hand), first_child(world, places.dealers_hand));
    let card = |word: &str| word.parse::<Card>().unwrap();

    type Tamper<'a> = &'a dyn Fn(&mut World) -> Result<(), Error>;
    let cases: [(&str, Tamper); 21] = [
        // Each of these four would leave a career whose next card or deal is taken back for ever.
        ("tray is missing", &|world| world.despawn(places.tray)),
        ("tray is missing", &|world| world.resource_mut::<Places>().map(|places| places.tray = next_card)),
        ("not as the round's bet", &|world| world.insert(next_card, Finished)),
        ("not as the round's bet", &|world| world.spawn_child(next_card, ()).map(drop)),
        ("7 copies of AS", &|world| world.insert(held_card, card("AS"))),
        ("311 cards", &|world| world.despawn(next_card)),
        ("is not a card", &|world| world.despawn(held_card)),
        ("is not a card", &|world| world.disable(next_card)),
        ("311 cards", &|world| world.relate(next_card, ChildOf, hand)),
        ("could not have come from the shoe", &|world| world.spawn_child(hand, card("KS")).map(drop)),
        ("could not have come from the shoe", &|world| world.relate(up_card, ChildOf, hand)),
        ("has 32 cards", &|world| (0..30).try_for_each(|_| world.spawn_child(hand, card("KS")).map(drop))),
        ("but the round leaves", &|world| world.insert(hand, Stake(Chips::whole(500)))),
        ("not as the round's bet", &|world| world.insert(hand, Finished)),
        ("not as the round's bet", &|world| world.insert(next_card, FaceDown)),
        ("not as the round's bet", &|world| Ok(_ = world.remove::<Decision>(hand))),
        ("bankroll is out of range", &|world| world.insert(places.player, Bankroll(Chips::whole(-1)))),
        ("the rules say 0", &|world| world.resource_mut::<Rules>().map(|rules| rules.decks = 0)),
        ("do not match", &|world| world.resource_mut::<Round>().map(|round| round.actions.clear())),
        ("\"insure\" is not legal", &|world| {
            world.resource_mut::<Round>().map(|round| round.actions.push(Action::Insure))
        }),
        ("middle of a move", &|world| world.resource_mut::<State>().map(|state| *state = State::Settling)),
    ];
    for (place, (cause, tamper)) in cases.into_iter().enumerate() {
        tamper(world).unwrap();
        let error = saved_and_loaded(world).err().map(|error| error.to_string()).unwrap_or_default();
        assert!(error.contains(cause), "case {place}: {error:?}");
        world.restore(&sound).unwrap();
    }
    assert!(saved_and_loaded(world).is_ok());
}

#[test]
fn a_move_that_needs_a_system_which_is_off_is_taken_back() {
    let mut game = Game::new(0).unwrap();
    stack(&mut game, "8S AH 8D 5H 3S 9S KD 2H");
    let start = game.stage.world.snapshot().unwrap();
    let acts = [Action::Insure, Action::Split, Action::Hit, Action::Stand, Action::Stand].map(Move::Act);
    let play_round = |game: &mut Game| {
        game.stage.world.restore(&start).unwrap();
        game.accept_changes().unwrap();
        [Move::Deal].into_iter().chain(acts).all(|chosen| made(game, chosen))
    };
    assert!(play_round(&mut game));
    for system in ["deal_cards", "peek", "split", "next_decision", "draw_to_17", "pay_hands", "close_round"] {
        game.stage.schedule.disable(system).unwrap();
        assert!(!play_round(&mut game), "{system}");
        assert!(!game.accept_changes().unwrap(), "{system}");
        game.stage.schedule.enable(system).unwrap();
    }
}
