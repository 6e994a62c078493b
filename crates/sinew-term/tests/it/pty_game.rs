//! The game that the pseudo-terminal tests play. The test program runs itself again to become it.

use std::process::ExitCode;

use anyhow::bail;
use clap::Parser;
use sinew_term::Mouse;
use sinew_term::prelude::*;
use sinew_term::ratatui::text::Line;
use sinew_term::ratatui::widgets::Paragraph;

/// The variable that holds the game's flags, separated by spaces.
pub const FLAGS: &str = "SINEW_TEST_GAME";
pub const TEST_ARGS: [&str; 5] = ["pty_game::game", "--exact", "--ignored", "--nocapture", "--quiet"];

#[derive(Parser)]
struct Args {
    #[command(flatten)]
    play: PlayArgs,
    /// Run in real time at this rate, not turn by turn.
    #[arg(long)]
    rate: Option<u32>,
    /// Go on for a while after the game, as a larger program would.
    #[arg(long)]
    linger: bool,
}

struct Game {
    keys: String,
    updates: u32,
    pace: Pace,
    wants_mouse: bool,
    save: Option<SaveSlot>,
}

impl Scene for Game {
    fn pace(&self) -> Pace {
        self.pace
    }

    fn input(&mut self, key: Key, cx: &mut Context) -> Result {
        match key {
            Key::Char('q') => cx.quit(),
            Key::Char('e') => bail!("the \u{1b}[31mdungeon collapsed"),
            Key::Char('p') => panic!("the dragon woke"),
            Key::Char('c') => _ = std::panic::catch_unwind(|| panic!("a small fright")),
            Key::Char('h') => loop {
                std::thread::park();
            },
            Key::Char('w') => log::warn!("the torch is low"),
            Key::Char('i') => log::info!("a door creaks"),
            Key::Char('m') => self.wants_mouse = !self.wants_mouse,
            Key::Char('S') => println!("\u{1b}[9;1Hstray"),
            Key::Char('X') => std::process::exit(7),
            _ => cx.take_turn(),
        }
        self.keys += &key.to_string();
        Ok(())
    }

    fn wants_mouse(&self) -> bool {
        self.wants_mouse
    }

    fn mouse(&mut self, mouse: Mouse, _: &mut Context) -> Result {
        self.keys += &mouse.to_string();
        Ok(())
    }

    fn paste(&mut self, text: &str, _: &mut Context) -> Result {
        self.keys += &sinew_term::Input::Paste(text.into()).to_string();
        Ok(())
    }

    fn autosave(&mut self, _: &mut Context) -> Result {
        Ok(std::fs::write("autosaved", &self.keys)?)
    }

    fn update(&mut self, _: &mut Context) -> Result {
        self.updates += 1;
        Ok(())
    }

    fn draw(&mut self, frame: &mut Frame, cx: &mut Context) {
        let lines = vec![
            Line::from(format!("size {}", cx.size())).red().on_blue(),
            Line::from(format!("keys [{}]", self.keys)),
            Line::from(format!("updates {}.", self.updates)),
            Line::from("世界|"),
        ];
        frame.render_widget(Paragraph::new(lines), frame.area());
        frame.render_widget(
            &Menu::new([("One", 1), ("Two", 2)]).styled(Style::new().green()),
            Rect::new(0, 4, 8, 2),
        );
        if self.wants_mouse {
            cx.button(Rect::new(0, 5, 8, 1), '2');
        }
        frame.render_widget("╭─♠♥♦♣ é", Rect::new(0, 7, 9, 1));
        frame.buffer_mut()[(0, 6)].set_symbol("\u{1b}]0;title\u{7}");
        let corner = (frame.area().right() - 1, frame.area().bottom() - 1);
        frame.buffer_mut()[corner].set_char('+');
    }

    fn end(&mut self, cx: &mut Context) -> Result {
        if let Some(slot) = &self.save {
            std::fs::write(slot.path(), &self.keys)?;
        }
        cx.farewell("Farewell");
        Ok(())
    }

    fn report(&mut self, _: &mut Context) -> Result<Option<serde_json::Value>> {
        Ok(Some(serde_json::json!({ "updates": self.updates })))
    }
}

#[test]
#[ignore = "not a test: the pseudo-terminal tests run it as their program"]
fn game() {
    let Ok(flags) = std::env::var(FLAGS) else { return };
    let args = Args::parse_from(["game"].into_iter().chain(flags.split_whitespace()));
    let status = sinew_term::main(|| {
        let pace = if args.rate.is_some() { Pace::RealTime } else { Pace::TurnBased };
        let save = args.play.save_slot("test-game", "keys.txt")?;
        let game = Game { keys: String::new(), updates: 0, pace, wants_mouse: false, save };
        App::new(game).rate(args.rate.unwrap_or(8)).min_size(40, 10).play(&args.play)
    });
    if args.linger {
        for line in std::io::stdin().lines() {
            println!("heard {}", line.unwrap());
        }
    }
    std::process::exit((0..=u8::MAX).find(|&code| ExitCode::from(code) == status).unwrap().into());
}
