//! The four roles in which a type can be stored.
//!
//! A component and a resource may both be called `Score`. So a stable name identifies a type only together with its
//! role.

/// The role in which a type is stored. Each role has its own stable names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Kind {
    /// A [`Component`](trait@crate::Component).
    Component,
    /// A [`Relation`](trait@crate::Relation).
    Relation,
    /// A [`Resource`](trait@crate::Resource).
    Resource,
    /// An [`Event`](trait@crate::Event).
    Event,
}

impl Kind {
    /// The role as messages name it.
    pub(crate) fn noun(self) -> &'static str {
        match self {
            Kind::Component => "component",
            Kind::Relation => "relation",
            Kind::Resource => "resource",
            Kind::Event => "event",
        }
    }
}
