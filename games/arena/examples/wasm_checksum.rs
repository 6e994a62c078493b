//! A headless match as a WebAssembly module, for `.ci/platforms`.

use sinew_arena::{Game, Setup, bot};

/// What `sinew-arena --headless --seed SEED --frames FRAMES` prints.
#[allow(unsafe_code, reason = "it only names the export")]
#[unsafe(no_mangle)]
pub extern "C" fn arena_checksum(seed: u64, frames: u32) -> u64 {
    let mut game = Game::new(&Setup::new(seed)).expect("the built-in level is playable");
    for _ in 0..frames {
        game.run_frame([Some(bot::decide(&game.world, 0))]).expect("no system fails");
    }
    game.world.checksum().expect("every type has serde")
}
