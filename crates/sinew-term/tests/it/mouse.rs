//! The mouse, pastes and chords, in scripts and in a game with no terminal.

use sinew_term::prelude::*;
use sinew_term::{Input, Modifiers, Mouse, MouseAction};

fn inputs(script: &str) -> Vec<Input> {
    script.parse::<Script>().unwrap().inputs().to_vec()
}

#[test]
fn a_script_spells_the_mouse_pastes_and_chords() {
    let script = "a<click-3-14><ctrl-wheelup-0-0><paste><up> é</paste><ctrl-alt-x><shift-f3><alt-space>";
    assert_eq!(inputs(script).iter().map(Input::to_string).collect::<String>(), script);
    assert_eq!(inputs("<Click-3-14>"), [Mouse::new(MouseAction::Click, 3, 14).into()]);
    assert_eq!(inputs("<PASTE>a\r\nb</PASTE>"), [Input::Paste("a\nb".into())]);
    assert_eq!("a<drag-1-1>b".parse::<Script>().unwrap().keys(), ['a', 'b'].map(Key::Char));

    let error = |script: &str| script.parse::<Script>().unwrap_err().to_string();
    assert_eq!(error("a<paste>b"), "the <paste> at column 2 has no </paste>");
    for script in ["<click>", "<click-1>", "<click-1-70000>", "<ctrl->"] {
        assert!(error(script).starts_with("unknown key"), "{script}");
    }
}

#[test]
fn each_combination_of_keys_has_one_form() {
    assert_eq!(
        inputs("<shift-a><shift-tab><alt-shift-a>"),
        [Key::Char('A'), Key::BackTab, Key::Alt('A')].map(Input::Key)
    );
    assert_eq!(Key::Ctrl('x').with(Modifiers::ALT), Key::Alt('X').with(Modifiers::CTRL));
    assert_eq!(Key::Up.with(Modifiers::empty()), Key::Up);
}

#[test]
fn a_key_map_overlooks_shift_and_no_other_modifier() {
    let map = KeyMap::new().bind("<left><up>", 1).bind("<shift-up><ctrl-down>", 2);
    let script: Script = "<shift-left><ctrl-left><shift-up><ctrl-down><down>".parse().unwrap();
    let meanings: Vec<_> = script.keys().iter().map(|&key| map.get(key)).collect();
    assert_eq!(meanings, [Some(1), None, Some(2), Some(2), None]);
}

#[test]
#[should_panic(expected = "<click-1-1> is not a key")]
fn a_key_map_refuses_the_mouse() {
    let _ = KeyMap::new().bind("<click-1-1>", ());
}

#[test]
fn a_menu_gives_the_entry_that_is_shown_under_the_pointer() {
    let mut menu = Menu::new([("a", 0), ("b", 1), ("c", 2), ("d", 3)]);
    let area = Rect::new(10, 5, 6, 2);
    let mut act = |action, x, y| menu.handle_mouse(Mouse::new(action, x, y), area);
    assert_eq!(act(MouseAction::Click, 15, 6), Some(1));
    assert_eq!([act(MouseAction::Click, 16, 6), act(MouseAction::Release, 15, 6)], [None; 2]);
    assert_eq!([act(MouseAction::WheelDown, 0, 0), act(MouseAction::WheelDown, 0, 0)], [None; 2]);
    assert_eq!(act(MouseAction::Click, 10, 5), Some(2), "it has scrolled");

    menu.set_enabled(0, false);
    let tall = Rect::new(0, 0, 6, 9);
    assert_eq!([0, 4].map(|y| menu.handle_mouse(Mouse::new(MouseAction::Click, 0, y), tall)), [None; 2]);
    assert_eq!(menu.selected(), Some(&2));
}

#[test]
fn the_wheel_stops_at_the_ends_of_a_menu_and_skips_what_is_disabled() {
    let mut menu = Menu::new([("a", 0), ("b", 1), ("c", 2), ("d", 3)]);
    menu.set_enabled(1, false);
    menu.set_enabled(3, false);
    let notches =
        [MouseAction::WheelUp, MouseAction::WheelDown, MouseAction::WheelDown, MouseAction::WheelUp];
    let selected = notches.map(|action| {
        assert_eq!(menu.handle_mouse(Mouse::new(action, 0, 0), Rect::new(0, 0, 6, 4)), None);
        menu.selected_index()
    });
    assert_eq!(selected, [0, 2, 2, 0]);
}

/// Notes what it hears in the shared text. The one that covers the other wants the mouse.
struct Listener<const COVERS: bool>(char);

impl<const COVERS: bool> Scene<String> for Listener<COVERS> {
    fn is_transparent(&self) -> bool {
        true
    }

    fn wants_mouse(&self) -> bool {
        COVERS
    }

    fn input(&mut self, key: Key, cx: &mut Context<String>) -> Result {
        *cx.state += &key.to_string();
        Ok(())
    }

    fn mouse(&mut self, mouse: Mouse, cx: &mut Context<String>) -> Result {
        *cx.state += &mouse.to_string();
        Ok(())
    }

    fn draw(&mut self, frame: &mut Frame, cx: &mut Context<String>) {
        frame.render_widget(format!("世界 [{}]", self.0), Rect::new(0, COVERS.into(), 9, 1));
        cx.button(Rect::new(5, COVERS.into(), 3, 1), self.0);
    }
}

#[test]
fn buttons_press_keys_and_only_the_top_scene_hears() -> Result {
    let app = App::with_state(String::new(), Listener::<false>('!'));
    let mut game = app.shortcut('!', || Listener::<true>('b')).headless()?;
    game.play("<click-0-0><rightclick-5-0><paste>keys!</paste>")?;
    assert_eq!(game.state(), "");
    assert!(game.click_on("[b]").is_err());
    game.click_on("[!]")?;
    game.click_on("[b]")?;
    game.click_on("[!]")?;
    assert_eq!(game.state(), "b<click-5-0>");
    Ok(())
}
