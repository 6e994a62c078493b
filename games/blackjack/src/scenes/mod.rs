//! The screens of the game.

mod bars;
mod buttons;
mod casinos;
mod help;
mod panel;
mod pause;
mod table;
mod title;

pub use table::TableScene;

use sinew_inspect::Inspector;
use sinew_term::prelude::*;

use crate::career::Casino;
use crate::felt::MIN_SIZE;
use crate::session::Session;

type Cx<'a> = Context<'a, Session>;

/// The whole game. A practice table, or a hand left unfinished, skips the main menu.
pub fn app(session: Session) -> App<Session> {
    let career = session.career();
    let app = if career.casino == Casino::Practice || career.in_round() {
        App::with_state(session, TableScene::default())
    } else {
        App::with_state(session, title::Title::default())
    };
    app.min_size(MIN_SIZE.width, MIN_SIZE.height).shortcut('`', Inspector::new)
}
