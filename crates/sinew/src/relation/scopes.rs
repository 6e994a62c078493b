//! The calls of `World::scope` that are under way.
//!
//! Inside a scope, whatever is spawned gets a parent. The user's code there may panic or swap the world away, so a
//! scope cannot count on being closed. It lasts only while its call holds a token.

use crate::entity::Entity;
use std::sync::{Arc, Weak};

/// Lasts as long as a call that lends the world to the user's code. That code may swap the world for
/// another, so the call cannot tidy up after itself: the world asks whether it is still under way.
#[derive(Default)]
pub(crate) struct Call(Arc<()>);

/// What a world knows of a [`Call`].
#[derive(Default)]
pub(crate) struct Caller(Weak<()>);

impl Call {
    pub fn caller(&self) -> Caller {
        Caller(Arc::downgrade(&self.0))
    }
}

impl Caller {
    #[inline]
    pub fn is_under_way(&self) -> bool {
        self.0.strong_count() > 0
    }
}

/// Innermost last, each with the parent of whatever is spawned in it.
#[derive(Default)]
pub(crate) struct Scopes(Vec<(Option<Entity>, Caller)>);

impl Scopes {
    pub fn enter(&mut self, parent: Option<Entity>, call: &Call) {
        self.forget_ended();
        self.0.push((parent, call.caller()));
    }

    pub fn forget_ended(&mut self) {
        while self.0.pop_if(|scope| !scope.1.is_under_way()).is_some() {}
    }

    /// The parent of whatever is spawned now.
    #[inline]
    pub fn parent(&self) -> Option<Entity> {
        if self.0.is_empty() { None } else { self.innermost() }
    }

    #[cold]
    fn innermost(&self) -> Option<Entity> {
        self.0.iter().rfind(|scope| scope.1.is_under_way())?.0
    }
}
