//! A simple player, for proving that whole games hold together and are neither hopeless nor a walk.

use std::collections::HashSet;

use pathfinding::directed::bfs::bfs;
use rayon::prelude::*;
use sinew::With;

use crate::board::Intent;
use crate::components::{Facing, Floor, Guards, Health, Post, Status};
use crate::game::Game;
use crate::grid::Position;
use crate::plan::{Kind, Tile};
use crate::state::{self, PlayerState, State, Thing};
use crate::walk::Errand;

const SEEDS: u64 = 200;
const MAX_TURNS: usize = 3000;

/// Knows the floor, and never rewinds. It hits what is beside it, shoots what is in front of it,
/// fetches potions when hurt, and otherwise walks round poison to the stairs.
#[derive(Default)]
struct Bot {
    /// The cells still to walk, the goal first.
    route: Vec<Position>,
    /// The floor that the route is on, and whether it leads to a potion.
    errand: (u32, bool),
}

impl Bot {
    fn decide(&mut self, game: &Game, things: &[Thing]) -> Intent {
        let (board, me) = (&game.board, state::player(game.world()).unwrap());
        let &Facing(facing) = game.world().query::<&Facing>().single().unwrap();
        // A guardian that is left in peace heals whatever an arrow does.
        let is_futile = |post: &Post, duty: &Guards| me.at.distance(post.0) > duty.reach;
        let guards = game.world().query::<(&Position, &Post, &Guards)>();
        let calm: Vec<_> = guards.iter().filter(|it| is_futile(it.1, it.2)).map(|it| *it.0).collect();
        let monster_at = |at: Position| things.iter().any(|thing| thing.at == at && thing.hp.is_some());
        let ahead = me.at.ray(facing).take_while(|&at| board.sight.sees(at)).find(|&at| monster_at(at));
        if ahead.is_some_and(|at| !calm.contains(&at)) {
            return Intent::Shoot;
        }
        let beside = board.paths.neighbours(me.at).find(|&at| monster_at(at));
        let next = beside.unwrap_or_else(|| self.next_step(game, me, things));
        Intent::Move(me.at.direction_to(next).expect("a route moves one cell at a time"))
    }

    fn next_step(&mut self, game: &Game, me: PlayerState, things: &[Thing]) -> Position {
        let board = &game.board;
        let places = |kind| Vec::from_iter(things.iter().filter(|it| it.kind.name() == kind).map(|it| it.at));
        let potions = places("potion");
        let thirsty = me.hp <= 60 && !potions.is_empty();

        self.route.pop_if(|at| *at == me.at);
        if self.route.is_empty() || self.errand != (depth(game), thirsty) {
            let poison = places("poison");
            let steps = |&at: &Position| board.paths.neighbours(at).filter(|next| !poison.contains(next));
            let is_goal = |at: &Position| {
                if thirsty { potions.contains(at) } else { board.tiles.at(*at) == Tile::Stairs }
            };
            self.route = bfs(&me.at, steps, is_goal).expect("the goal can be reached").split_off(1);
            self.route.reverse();
            self.errand = (depth(game), thirsty);
        }
        *self.route.last().expect("the bot is not on its goal")
    }
}

fn depth(game: &Game) -> u32 {
    game.world().query::<&Floor>().single().unwrap().depth
}

/// Plays to the end, checking every turn.
fn play_out(game: &mut Game) -> Vec<Intent> {
    let (mut bot, mut intents) = (Bot::default(), Vec::new());
    loop {
        let (me, things) = (state::player(game.world()).unwrap(), state::things(game.world()));
        let place = format!("seed {:?}, turn {}", game.seed(), intents.len());
        assert!(game.board.paths.is_connected(), "{place}: the floor is in pieces");
        let mut filled = HashSet::new();
        for at in things.iter().filter(|thing| thing.hp.is_some()).map(|thing| thing.at).chain([me.at]) {
            assert!(filled.insert(at), "{place}: two bodies share {at:?}");
            assert!(!game.board.tiles.is_wall(at), "{place}: a body is in the wall at {at:?}");
        }
        if game.is_over() {
            return intents;
        }
        assert!(intents.len() < MAX_TURNS, "{place}: the game does not end");
        let intent = bot.decide(game, &things);
        game.play(intent).unwrap();
        intents.push(intent);
    }
}

#[test]
fn wins_between_a_third_and_two_thirds_of_its_games() {
    let ending = |seed| {
        let mut game = Game::new(seed, None).unwrap();
        play_out(&mut game);
        State::of(game.world()).unwrap()
    };
    let endings: Vec<State> = (0..SEEDS).into_par_iter().map(ending).collect();
    let count = |status, floor| {
        endings.iter().filter(|end| (end.status, end.floor) == (status, floor)).count() as u64
    };
    let (wins, deaths) = (count(Status::Escaped, 5), [1, 2, 3, 4, 5].map(|floor| count(Status::Dead, floor)));
    let turns: u32 = endings.iter().map(|end| end.turn).sum();
    println!("{wins} wins in {SEEDS} games of {turns} turns in all; deaths by floor: {deaths:?}");

    assert_eq!(wins + deaths.iter().sum::<u64>(), SEEDS);
    assert!((SEEDS.div_ceil(3)..=SEEDS * 2 / 3).contains(&wins));
}

#[test]
fn exploring_an_empty_floor_takes_its_gold_and_no_poison() {
    for seed in 0..6 {
        let mut game = Game::new(seed, None).unwrap();
        game.stage.world.despawn_all::<(With<Kind>, With<Health>)>().unwrap();
        while game.walk(Errand::Explore).unwrap().is_some_and(|reason| reason.contains("breath")) {}
        let state = State::of(game.world()).unwrap();
        assert_eq!((state.floor, state.score), (1, 4 * 15), "seed {seed}");
        assert_eq!(state.things.iter().filter(|it| it.kind.name() == "poison").count(), 2, "seed {seed}");
        game.walk(Errand::Stairs).unwrap();
        assert_eq!(depth(&game), 2, "seed {seed}");
    }
}

#[test]
fn the_game_after_n_is_the_game_of_its_seed() {
    let mut game = Game::new(1, None).unwrap();
    play_out(&mut game);
    game.start_over().unwrap();
    let mut same_seed = Game::new(game.seed().unwrap(), None).unwrap();
    assert_eq!(play_out(&mut game), play_out(&mut same_seed));
    assert_eq!(State::of(game.world()).unwrap(), State::of(same_seed.world()).unwrap());
}

#[test]
fn whole_games_end_alike_when_rewound_or_resumed_on_the_way() {
    let state = |game: &Game| State::of(game.world()).unwrap();
    for seed in 0..2 {
        let mut straight = Game::new(seed, None).unwrap();
        let intents = play_out(&mut straight);
        let end = state(&straight);

        while straight.rewind().unwrap() {}
        assert_eq!(state(&straight), state(&Game::new(seed, None).unwrap()));

        let mut game = straight;
        for (turn, &intent) in intents.iter().enumerate() {
            if turn % 7 == 0 {
                game.play(Intent::Shoot).unwrap();
                assert!(game.rewind().unwrap());
            }
            if turn % 40 == 39 {
                let mut file = Vec::new();
                game.world().write_to(&mut file, sinew::Format::Binary).unwrap();
                game = Game::from_bytes(&file).unwrap();
            }
            game.play(intent).unwrap();
        }
        assert_eq!(state(&game), end, "seed {seed}");
    }
}

#[test]
fn a_save_of_the_first_release_meets_todays_monsters_and_starts_over() {
    let mut game = Game::from_bytes(include_bytes!("../tests/fixtures/v1-floor-2.sav")).unwrap();
    let mut bot = Bot::default();
    while depth(&game) == 2 && !game.is_over() {
        game.play(bot.decide(&game, &state::things(game.world()))).unwrap();
    }
    assert!(state::things(game.world()).iter().any(|thing| thing.kind.name() == "archer"));
    play_out(&mut game);
    game.start_over().unwrap();
    let same_seed = Game::new(game.seed().unwrap(), None).unwrap();
    assert_eq!(state::things(game.world()), state::things(same_seed.world()));
}
