//! Resolves the names in a query, and finds the nearest one where that fails.
//!
//! Stable names such as `sinew.ChildOf` are long to type, and their dots look like those before fields. So a
//! name may leave out its prefixes while only one type fits, and the longest run of steps that names a component wins.

use super::scanner::{NamePart, dotted, mistake, mistake_suggesting, quote, spelled};
use crate::entity::Entity;
use crate::error::Error;
use crate::kind::Kind;
use crate::raw::EntityIndex;
use crate::reflect::View;
use crate::reflect::backend::{CHILD_OF, Type};
use crate::reflect::nearest::{Misspelling, nearest};
use std::iter::successors;

/// The stable names of the types that a view knows.
pub(super) struct TypeNames<'a>(pub Vec<Type<'a>>);

/// Whether `written` is the stable name, whole or without some of its prefixes.
fn is_form_of(name: &str, written: &str) -> bool {
    matches!(name.as_bytes().strip_suffix(written.as_bytes()), Some([] | [.., b'.']))
}

impl<'a> TypeNames<'a> {
    /// The names of one kind that `written` may stand for. A whole name comes before one without its prefixes,
    /// and a present name before a former one.
    fn meant_by(&self, kind: Kind, written: &str) -> Vec<&'a str> {
        let ways: [fn(&Type<'_>, &str) -> bool; 4] = [
            |each, written| each.name == written,
            |each, written| each.former_names.contains(&written),
            |each, written| is_form_of(each.name, written),
            |each, written| each.former_names.iter().any(|former| is_form_of(former, written)),
        ];
        let types = self.0.iter().filter(|each| each.kind == kind);
        let fitting = |fits: fn(&Type<'_>, &str) -> bool| {
            Vec::from_iter(types.clone().filter(|each| fits(each, written)).map(|each| each.name))
        };
        ways.into_iter().map(fitting).find(|names| !names.is_empty()).unwrap_or_default()
    }

    /// The type that all the steps name: in full, or else without a prefix such as `sinew.`.
    pub fn find(&self, kind: Kind, steps: &[NamePart]) -> Result<Option<&'a str>, Error> {
        let written = dotted(steps);
        match self.meant_by(kind, &written)[..] {
            [] => Ok(None),
            [only] => Ok(Some(only)),
            [first, second, ..] => {
                let (written, first, second) = (quote(&written), quote(&first), quote(&second));
                Err(mistake(steps[0].column, format!("{written} may be {first} or {second}")))
            }
        }
    }

    /// The component that the most steps name, and the steps after it.
    pub fn component<'s>(&self, steps: &'s [NamePart]) -> Result<Option<(&'a str, &'s [NamePart])>, Error> {
        for len in (1..=steps.len()).rev() {
            if let Some(name) = self.find(Kind::Component, &steps[..len])? {
                return Ok(Some((name, &steps[len..])));
            }
        }
        Ok(None)
    }

    /// The error for steps that start with no type of these kinds.
    pub fn unknown(&self, kinds: &[Kind], steps: &[NamePart]) -> Error {
        let forms = |each: &Type<'a>| successors(Some(each.name), |name| Some(name.split_once('.')?.1));
        let known: Vec<&str> =
            self.0.iter().filter(|each| kinds.contains(&each.kind)).flat_map(forms).collect();
        // The later steps may be fields, so each number of steps is tried as the name.
        let guess =
            |len| nearest(&dotted(&steps[..len]), &known).map(|(distance, name)| (distance, len, name));
        let best = (1..=steps.len().min(4)).filter_map(guess).min();
        let written = quote(&dotted(&steps[..best.map_or(steps.len(), |(_, len, _)| len)]));
        let is = |kind| !self.meant_by(kind, &written).is_empty();
        let column = steps[0].column;
        let what = match kinds {
            [Kind::Relation] => "relation",
            [Kind::Component] => "component",
            _ => "component or relation",
        };
        if is(Kind::Relation) {
            let message = format!("{written} is a relation, so it needs a target");
            return mistake_suggesting(column, message, Some(format!("({}, *)", spelled(&written))));
        }
        let others =
            [(Kind::Component, "a component"), (Kind::Resource, "a resource"), (Kind::Event, "an event")];
        if let Some((_, other)) = others.into_iter().find(|&(kind, _)| is(kind)) {
            return mistake(column, format!("{written} is {other}, not a {what}"));
        }
        mistake_suggesting(column, format!("unknown {what} {written}"), best.map(|(.., name)| spelled(name)))
    }
}

impl View<'_> {
    /// The entity at a path. A handle at its start needs no `#`.
    pub(super) fn resolve(self, steps: &[NamePart]) -> Result<Entity, Error> {
        let mut found = None;
        for (at, step) in steps.iter().enumerate() {
            let handle = Entity::parse(step.text.strip_prefix('#').unwrap_or(&step.text));
            let next =
                self.follow(found, &step.text).or_else(|| self.follow(found, &format!("#{}", handle?)));
            if next.is_none() {
                let message = format!("there is no entity {}", quote(&dotted(&steps[..=at])));
                let suggestion = if handle.is_some() { None } else { self.nearest_path(found, &step.text) };
                return Err(mistake_suggesting(step.column, message, suggestion));
            }
            found = next;
        }
        Ok(found.and_then(|index| self.backend.entity(index)).expect("a path has a step"))
    }

    /// The path of the entity with the nearest name, anywhere; of equally near ones, a child of `parent`.
    fn nearest_path(self, parent: Option<EntityIndex>, wanted: &str) -> Option<String> {
        let misspelling = Misspelling::new(wanted);
        let mut best: Option<(usize, bool, EntityIndex)> = None;
        self.backend.for_each_name(&mut |index, name| {
            if let Some(distance) = misspelling.distance(name) {
                let rival = (distance, self.backend.target(CHILD_OF, index) != parent, index);
                best = Some(best.map_or(rival, |best| best.min(rival)));
            }
        });
        Some(spelled(&self.path(self.backend.entity(best?.2)?)?))
    }
}
