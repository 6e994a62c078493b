//! The scene, over a small game.

use serde::{Deserialize, Serialize};
use sinew::prelude::*;
use sinew_inspect::Inspector;
use sinew_term::Result;
use sinew_term::prelude::{App, Context, Headless, Key, Pace, Scene, Stage};

use crate::support::{assert_has, assert_lacks};

#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Health {
    hp: i32,
    max: i32,
}

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Mind {
    mood: Mood,
    glyph: char,
    foe: Option<Entity>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Mood {
    Calm,
    Angry,
}

#[derive(Component, Clone, Copy, Debug)]
struct Player;

#[derive(Component, Clone, Copy, Debug, PartialEq)]
struct Secret(u8);

#[derive(Resource, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Turn(u32);

fn poison(mut monsters: Query<&mut Health, Without<Player>>) {
    monsters.for_each(|health| health.hp -= 4);
}

fn bury(bodies: Query<(Entity, &Health)>, mut commands: Commands) {
    for (entity, health) in &bodies {
        if health.hp <= 0 {
            commands.despawn(entity);
        }
    }
}

fn count_turns(mut turn: ResMut<Turn>) {
    turn.0 += 1;
}

/// Space plays a turn. It refuses a world in which anyone has more than their most health.
struct Level(Stage);

impl Scene for Level {
    fn stage(&mut self) -> Option<&mut Stage> {
        Some(&mut self.0)
    }

    fn pace(&self) -> Pace {
        Pace::TurnBased
    }

    fn resume(&mut self, _: &mut Context<'_>) -> Result {
        let is_sound = self.0.world.query::<&Health>().into_iter().all(|health| health.hp <= health.max);
        anyhow::ensure!(is_sound, "too healthy");
        Ok(())
    }

    fn input(&mut self, key: Key, _: &mut Context<'_>) -> Result {
        if key == Key::Char(' ') {
            self.0.checkpoint()?;
            self.0.run()?;
        }
        Ok(())
    }
}

struct Game {
    app: Headless,
    hero: Entity,
    orc: Entity,
}

impl Game {
    /// `game` holds `hero` and `orc`, who dies in the third turn.
    fn new() -> Game {
        Game::with(|_| {})
    }

    fn with(adjust: impl FnOnce(&mut Stage)) -> Game {
        let mut stage = Stage::new();
        let world = &mut stage.world;
        let game = world.module("game").unwrap();
        let hero = world.spawn((Health { hp: 80, max: 100 }, Player, Secret(7)));
        let orc =
            world.spawn((Health { hp: 12, max: 12 }, Mind { mood: Mood::Calm, glyph: 'O', foe: Some(hero) }));
        for (entity, name) in [(hero, "hero"), (orc, "orc")] {
            world.relate(entity, ChildOf, game).unwrap();
            world.set_name(entity, name).unwrap();
        }
        world.insert_resource(Turn(0));
        stage.schedule.add(poison);
        stage.schedule.add(bury).after("poison");
        stage.schedule.add(count_turns);
        adjust(&mut stage);
        Game { app: App::new(Level(stage)).shortcut('`', Inspector::new).headless().unwrap(), hero, orc }
    }

    fn play(&mut self, keys: &str) -> String {
        self.app.play(keys).unwrap()
    }

    fn stage(&mut self) -> &mut Stage {
        &mut self.app.scene_mut::<Level>().unwrap().0
    }

    fn get<T: Component + Clone>(&mut self, entity: Entity) -> Option<T> {
        self.stage().world.get::<T>(entity).cloned()
    }

    fn hp(&mut self, entity: Entity) -> Option<i32> {
        self.get::<Health>(entity).map(|health| health.hp)
    }

    fn turn(&mut self) -> u32 {
        self.stage().world.resource::<Turn>().unwrap().0
    }
}

#[test]
fn shows_the_tree_and_values_and_closes() {
    let mut game = Game::new();
    assert_has(&game.play("`"), ["▾ game", "hero", "orc", "3 entities"]);
    let screen = game.play("<down>");
    assert_has(&screen, ["game.hero 1v1", "{hp: 80, max: 100}", "Player", "Secret(7)", "ChildOf → game 0v1"]);
    assert_lacks(&game.play("<left><left>"), ["hero"]);
    for key in ["`", "`q", "`<esc>"] {
        assert_lacks(&game.play(key), ["Entities"]);
    }
    assert!(game.app.is_running());
}

#[test]
fn looking_changes_nothing() {
    let [mut looked_at, mut left_alone] = [Game::new(), Game::new()];
    looked_at.play("  `,,.2345<tab>/Health<enter>w<esc>` ");
    left_alone.play("   ");
    let [a, b] = [&mut looked_at, &mut left_alone].map(|game| game.stage().world.snapshot().unwrap());
    assert!(a.diff(&b).is_empty());
    assert_eq!(looked_at.stage().history.len(), 3);
}

#[test]
fn edits_a_field_a_whole_value_and_a_resource_and_undoes_them() {
    let mut game = Game::new();
    assert_has(&game.play("`<down><enter><enter><down><enter>"), ["Set Health.hp"]);
    game.play("55<enter>");
    assert_eq!(game.get(game.hero), Some(Health { hp: 55, max: 100 }));
    game.play(r#"<up>e{"hp": 1, "max": 2}<enter>"#);
    assert_eq!(game.get(game.hero), Some(Health { hp: 1, max: 2 }));
    game.play("2<enter><end>x<enter>");
    assert_has(&game.play(""), ["Set Turn"]);
    game.play("<ctrl-u>9<enter>");
    assert_eq!(game.turn(), 9);
    game.play("uuu");
    assert_eq!((game.turn(), game.get(game.hero)), (0, Some(Health { hp: 80, max: 100 })));
    assert_has(&game.play("u"), ["no edit to undo"]);
}

#[test]
fn texts_and_handles_need_no_quotes() {
    let mut game = Game::new();
    game.play("`<end><enter><down><enter><down>eAngry<enter><down>e5<enter><down>e2v1<enter>");
    assert_eq!(game.get(game.orc), Some(Mind { mood: Mood::Angry, glyph: '5', foe: Some(game.orc) }));
    game.play("enull<enter>");
    assert_eq!(game.get::<Mind>(game.orc).unwrap().foe, None);
}

#[test]
fn a_bad_value_changes_nothing_and_can_be_put_right() {
    let mut game = Game::new();
    game.play("`<down><enter><enter><down><enter>");
    for (typed, complaint) in
        [("many", "many"), ("99999999999", "99999999999"), ("[1,", "column"), ("", "Type a")]
    {
        let screen = game.play(&format!("<ctrl-u>{typed}<enter>"));
        assert_has(&screen, ["Set Health.hp"]);
        assert_has(screen.rsplit('╯').next().unwrap(), [complaint]);
        assert_eq!(game.hp(game.hero), Some(80));
    }
    game.play("-3<enter>");
    assert_eq!(game.hp(game.hero), Some(-3));
}

#[test]
fn says_why_a_value_cannot_be_edited() {
    let mut game = Game::new();
    assert_has(&game.play(" `<down><enter><down>e"), ["A tag has no value"]);
    assert_has(&game.play("<down>e"), ["Serialize and Deserialize"]);
    assert_has(&game.play("<home>,e"), ["The past is read-only"]);
}

#[test]
fn follows_handles_and_links() {
    let mut game = Game::new();
    assert_has(&game.play("`<end><enter><down><enter><down><down><down><enter>"), ["╭ game.hero 1v1"]);
    assert_has(&game.play("<enter><end><up><up><up><enter>"), ["╭ game 0v1"]);
    assert_has(&game.play("<enter><end><up><up><up><enter>"), ["2 matches"]);
}

#[test]
fn queries_as_it_is_typed_and_corrects_a_name() {
    let mut game = Game::new();
    assert_has(&game.play("`/Helth.hp <lt> 20"), ["column 1", "did you mean Health"]);
    let screen = game.play("<tab>");
    assert_has(&screen, ["Health.hp < 20", "1 match of 3", "game.orc"]);
    assert_has(&game.play("<enter>w<up>"), ["╭ game.hero", "Does not match", "80"]);
    assert_has(&game.play("<esc>"), ["3 entities", "╭ game.hero"]);
    assert_has(&game.play("/game.orc"), ["1 match", "╭ game.orc"]);
    assert_has(&game.play("<ctrl-u>1v1"), ["1 match", "╭ game.hero"]);
}

#[test]
fn steps_through_time_on_the_entities_page() {
    let mut game = Game::new();
    assert_lacks(&game.play("   `"), ["orc"]);
    assert_has(&game.play(",<end><enter><enter>"), ["frame 2", "1 frame ago", "~", "4  was 8"]);
    assert_has(&game.play("."), ["2v1 (dead)", "not alive in this frame"]);
    assert_has(&game.play("<lt>"), ["frame 0", "game.orc"]);
    assert_has(&game.play("/Health.hp <lt> 10<enter>"), ["0 matches"]);
    assert_has(&game.play("."), ["1 match"]);
}

#[test]
fn the_timeline_compares_any_two_frames() {
    let mut game = Game::new();
    assert_has(&game.play("   `4"), ["From frame 2 to now", "- game.orc 2v1", "resource Turn  2 → 3"]);
    assert_has(&game.play("<up>"), ["From frame 1 to frame 2", "Health.hp  8 → 4"]);
    let screen = game.play("m<home>");
    assert_has(&screen, ["From frame 0 to frame 2", "Health.hp  12 → 4", "Turn  0 → 2"]);
    assert_lacks(&screen, ["hero", "max"]);
    assert_has(&game.play("<enter><enter>"), ["╭ game.orc 2v1", "frame 2"]);
}

#[test]
fn frames_keep_their_numbers_when_the_oldest_are_dropped() {
    let mut game = Game::with(|stage| stage.history = History::new(2));
    assert_has(&game.play("     `4<home><down>"), ["From frame 3 to frame 4", "Turn  3 → 4"]);
    game.play("ry");
    assert_eq!(game.turn(), 4);
}

#[test]
fn rewinds_only_once_confirmed() {
    let mut game = Game::new();
    assert_has(&game.play("   `,,r"), ["Rewind the game to frame 1 and forget 2 later frames?"]);
    game.play("n");
    assert_eq!(game.turn(), 3);
    game.play("ry`");
    assert_eq!((game.turn(), game.hp(game.orc), game.stage().history.len()), (1, Some(8), 1));
}

#[test]
fn lists_times_and_disables_systems() {
    let mut game = Game::new();
    assert_has(&game.play("`5"), ["poison", "bury", "count_turns", "writes Health", "timing is off"]);
    game.play("`");
    assert!(!game.stage().schedule.is_timing(), "looking would stop systems from overlapping");
    assert_has(&game.play("`5t"), ["play a little"]);
    let screen = game.play("`  `5");
    let row = screen.lines().find(|line| line.contains("poison")).unwrap();
    let cells: Vec<&str> = row.split_whitespace().skip(2).collect();
    assert!(cells[..2] == ["2", "0"] && cells[2..5].iter().all(|time| time.ends_with('s')), "{row}");
    assert_has(&game.play(" "), ["poison (off)"]);
    game.play("` ");
    assert_eq!((game.turn(), game.hp(game.orc)), (3, Some(4)));
}

#[test]
fn steps_one_system_and_finishes_the_run_on_closing() {
    let mut game = Game::new();
    assert_has(&game.play("`5s"), ["Ran poison", "▶ bury"]);
    assert_eq!((game.turn(), game.hp(game.orc)), (0, Some(8)));
    game.play("`");
    assert_eq!((game.turn(), game.hp(game.orc), game.stage().history.len()), (1, Some(8), 1));
}

#[test]
fn does_not_step_a_schedule_whose_scene_lends_no_context() {
    let mut game = Game::with(|stage| _ = stage.schedule.add(|_: Ctx<u8>| {}).named("lender"));
    assert_has(&game.play("`5s"), ["The step failed", "lender"]);
    game.play("`");
    assert_eq!((game.hp(game.orc), game.stage().history.len()), (Some(12), 0));
}

#[test]
fn an_edit_that_the_game_refuses_is_taken_back_and_the_others_stay() {
    let mut game = Game::new();
    game.play("`<down><enter><enter><down>e55<enter>");
    assert_has(&game.play("e500<enter>"), ["The game refuses that: too healthy", "Set Health.hp"]);
    assert_eq!(game.hp(game.hero), Some(55));
    game.play("<esc>` ");
    assert_eq!((game.app.is_running(), game.hp(game.hero), game.turn()), (true, Some(55), 1));
}

#[test]
fn a_rewind_that_the_game_refuses_keeps_the_present_and_the_history() {
    let mut game = Game::new();
    let hero = game.hero;
    for hp in [500, 80] {
        game.stage().world.insert(hero, Health { hp, max: 100 }).unwrap();
        game.play(" ");
    }
    for keys in ["`<lt>ry", ">5s<lt>ry"] {
        assert_has(&game.play(keys), ["too healthy"]);
        assert_eq!((game.turn(), game.hp(game.orc), game.stage().history.len()), (2, Some(4), 2), "{keys}");
    }
    game.play("` ");
    assert_eq!(game.turn(), 3);
}

#[test]
fn steps_that_fail_or_are_refused_are_taken_back_on_closing() {
    fn collapse() -> Result {
        anyhow::bail!("the roof fell")
    }
    fn overheal(mut heroes: Query<&mut Health, With<Player>>) {
        heroes.for_each(|health| health.hp = 500);
    }
    let failing = || Game::with(|stage| _ = stage.schedule.add(collapse));
    let refused = || Game::with(|stage| _ = stage.schedule.add(overheal));
    for (mut game, cause) in [(failing(), "the roof fell"), (refused(), "too healthy")] {
        assert_has(&game.play("`5s`"), ["The steps are taken back", cause]);
        assert_lacks(&game.play("`"), ["Systems"]);
        assert_eq!((game.turn(), game.hp(game.orc), game.stage().history.len()), (0, Some(12), 0));
    }
}

#[test]
fn refuses_an_edit_in_the_middle_of_a_run() {
    let mut game = Game::new();
    assert_has(&game.play("`5s1<down><enter><enter><down>e55<enter>"), ["A run is half done"]);
    game.play("<esc>5ss1e55<enter>");
    assert_eq!((game.turn(), game.hp(game.hero)), (1, Some(55)));
}

#[test]
fn storage_leads_to_the_holders() {
    let mut game = Game::new();
    let screen = game.play("`3");
    let row = screen.lines().position(|line| line.contains("  Health  ")).unwrap();
    assert_has(&game.play(&format!("{}<enter>", "<down>".repeat(row - 2))), ["2 matches", "hero", "orc"]);
}

#[test]
fn works_on_a_world_that_cannot_be_snapshotted() {
    #[derive(Component)]
    struct Socket;
    #[derive(Component)]
    struct Handle(std::sync::Mutex<u8>);
    let mut game = Game::with(|stage| _ = stage.world.spawn((Socket, Handle(0.into()))));
    assert_has(&game.play("`<end>"), ["Socket", "Handle"]);
    game.play("<home><down><enter><enter><down>e5<enter>");
    assert_eq!(game.hp(game.hero), Some(5));
    assert_has(&game.play("4"), ["Clone"]);
}

#[test]
fn says_so_when_there_is_no_world() {
    struct Title;
    impl Scene for Title {}
    let mut app = App::new(Title).shortcut('`', Inspector::new).headless().unwrap();
    assert_has(&app.play("`").unwrap(), ["no world to inspect"]);
    assert_lacks(&app.play("x").unwrap(), ["no world"]);
}

/// Whatever is pressed, in a window of whatever size, nothing panics and no error ends the game.
#[test]
fn survives_any_keys_at_any_size() {
    let keys = "<up><down><down><left><right><enter><enter><enter><esc><tab><home><end><pageup><pagedown>\
                <backspace><ctrl-w>12345,,.<lt>>/ ?`emrysuvwtg(!é界";
    let script: sinew_term::Script = keys.parse().unwrap();
    for seed in 1..=12u64 {
        let (mut game, mut state) = (Game::new(), seed);
        let mut roll = |sides: usize| {
            state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            (state >> 33) as usize % sides
        };
        game.play("  `");
        for _ in 0..400 {
            if roll(25) == 0 {
                game.app.resize(1 + roll(70) as u16, 1 + roll(20) as u16).unwrap();
            }
            game.app.press(script.keys()[roll(script.keys().len())]).unwrap();
            if game.app.scene::<Inspector>().is_none() {
                game.play(" `");
            }
        }
        assert!(game.app.is_running(), "seed {seed}");
    }
}

#[test]
fn the_selection_follows_a_stepped_run() {
    let mut game =
        Game::with(|stage| (0..30).for_each(|n| _ = stage.schedule.add(|| {}).named(format!("idle{n}"))));
    assert_has(&game.play(&format!("`5{}", "s".repeat(25))), ["▶ idle22", "╭ idle22"]);
}

#[test]
fn a_narrow_window_still_names_the_page_and_the_help_has_one_border() {
    let mut game = Game::new();
    assert_eq!(game.play("`5?").matches('╰').count(), 1);
    game.app.resize(40, 10).unwrap();
    assert!(game.play("x").starts_with(" 1  2  3  4  5 Systems"));
}

#[test]
fn a_system_in_no_phase_is_not_listed_under_one() {
    assert_lacks(&Game::new().play("`5"), ["In no phase"]);
    let mut stage = Stage::with_effects();
    stage.schedule.add(poison);
    let screen = App::new(Level(stage)).shortcut('`', Inspector::new).headless().unwrap().play("`5").unwrap();
    let places = ["term.timer", "In no phase", "poison"].map(|text| screen.find(text).unwrap());
    assert!(places.is_sorted(), "{screen}");
}

#[test]
fn clicks_select_fold_edit_and_turn_pages() -> Result {
    let mut game = Game::new();
    game.play("`");
    assert_has(&game.app.click_on("orc")?, ["╭ game.orc", "Mind"]);
    assert_lacks(&game.app.click_on("▾")?, ["hero"]);
    game.app.click_on("game 0v1  ")?;
    game.app.click_on("hero")?;
    assert_has(&game.app.click_on("▸ Health")?, ["▾ Health"]);
    assert_lacks(&game.app.click_on("hp  ")?, ["Set Health.hp"]);
    assert_has(&game.app.click_on("hp  ")?, ["Set Health.hp"]);
    // Nothing behind the box can be clicked.
    game.app.click_on("Storage")?;
    game.play("<paste>33\n</paste>");
    game.app.click_on("Enter set")?;
    assert_eq!(game.hp(game.hero), Some(33));

    assert_has(&game.app.click_on("Resources")?, ["Turn"]);
    game.app.click_on("Systems")?;
    game.app.click_on("bury")?;
    assert_has(&game.app.click_on("Space on/off")?, ["bury is off."]);
    assert_has(&game.app.click_on("? help")?, ["go to a page"]);
    assert_has(&game.play("<ctrl-l><wheeldown-9-9>"), ["go to a page"]);
    assert_lacks(&game.play("<click-9-9>"), ["go to a page"]);
    assert_lacks(&game.app.click_on("` close")?, ["Entities"]);
    Ok(())
}

#[test]
fn the_slider_is_clicked_and_dragged() -> Result {
    let mut game = Game::new();
    game.play("    `");
    assert_has(&game.app.click_on(", back")?, ["1 frame ago"]);
    assert_has(&game.app.click_on("━")?, ["4 frames ago"]);
    assert_has(&game.play("<drag-29-3>"), ["2 frames ago"]);
    assert_has(&game.play("<drag-79-3><release-79-3><drag-0-22>"), ["game paused"]);
    assert_has(&game.play("4<wheelup-5-5><wheelup-5-5><wheelup-5-5>"), ["3 frames ago"]);

    // Its release is lost, and a drag that starts elsewhere leaves it alone.
    game.app.click_on("━")?;
    assert_has(&game.play("1<click-9-9><drag-60-9>"), ["4 frames ago"]);
    Ok(())
}

#[test]
fn a_paste_goes_only_into_a_text_field() -> Result {
    let mut game = Game::new();
    assert_has(&game.play("`<paste>5sq</paste>"), ["To paste a query, press / first."]);
    game.app.click_on("Query")?;
    assert_has(&game.play("<paste>Health,\nPlayer\n</paste>"), ["Health, Player", "1 match of 3"]);
    assert_has(
        &game.play("<ctrl-left>!<ctrl-right> x<alt-backspace>"),
        ["Health, !Player  ", "1 match of 3"],
    );
    Ok(())
}
