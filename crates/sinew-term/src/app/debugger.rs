use super::context::Context;
use crate::Result;

/// Something outside the game that looks at it between frames and may hold it still, as the web inspector does. Add
/// one with [`App::debugger`](crate::App::debugger).
///
/// Its [`Context`] has every scene beneath it, so [`Context::beneath`] is the stage of the topmost scene that has one.
pub trait Debugger<S = ()>: 'static {
    /// Called after each input and update, and after [`wake`]. While it gives `false` the game gets neither, and is
    /// not autosaved.
    fn poll(&mut self, cx: &mut Context<'_, S>) -> bool;

    /// A line to show over the bottom of the screen.
    fn notice(&self) -> Option<String> {
        None
    }

    /// The game is about to end its scenes, which may save.
    #[allow(unused_variables)]
    fn end(&mut self, cx: &mut Context<'_, S>) -> Result {
        Ok(())
    }
}

/// Has a sleeping game poll its [`Debugger`]. Any thread may call it.
pub fn wake() {
    crate::terminal::inbox::wake();
}
