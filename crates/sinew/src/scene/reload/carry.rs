//! Carrying the change between two versions of a value over to the one that the game has.
//!
//! It goes field by field. A field that an entry changes is set, whatever the game made of it. One that only a prefab
//! changes is set where it still has the old value.

use crate::codec::{EncodedValue, Value};
use crate::raw::{Column, TypeInfo, ValueRef};
use crate::scene::contents::Sample;
use crate::scene::decode::{push_value, value_of};
use crate::scene::spot::Spot;
use std::collections::HashMap;

/// A list of up to this many items that keeps its length is taken for a tuple, whose items are fields.
const LONGEST_TUPLE: usize = 16;

/// The old and the new. `None` where there is no such value or field.
pub(super) type OldAndNew<'a> = [Option<&'a Value>; 2];

pub(super) enum Carried {
    Keep,
    Remove,
    /// The column has one row.
    Set(Column),
}

pub(super) fn tree(sample: &Sample) -> Option<Value> {
    sample.encoded.as_ref().map(|encoded| EncodedValue(encoded.cursor()).to_value())
}

pub(super) fn are_same(old: &Sample, new: &Sample) -> bool {
    // The type's own word is needed too, since a `HashSet` is encoded in no fixed order.
    let by_type = old.column.value(0).same_as(new.column.value(0), false);
    match (&old.encoded, &new.encoded) {
        (Some(left), Some(right)) => {
            left.bytes == right.bytes || by_type == Some(true) || tree(old) == tree(new)
        }
        _ => by_type != Some(false),
    }
}

/// For samples that differ. `inherited` is what the prefab gives in each version, and `is_own` says whether the entry
/// itself has a say in either.
pub(super) fn carry_samples(
    live: Option<ValueRef<'_>>,
    [old, new]: [Option<Sample>; 2],
    inherited: OldAndNew<'_>,
    is_own: bool,
) -> Carried {
    let Some(info) = old.as_ref().or(new.as_ref()).map(|sample| sample.column.info()) else {
        return Carried::Keep;
    };
    let trees = [&old, &new].map(|sample| sample.as_ref().and_then(tree));
    let has_fields = trees[0].is_some() && trees[1].is_some();
    if let Some(outcome) =
        has_fields.then(|| carry(info, live, trees.each_ref().map(Option::as_ref), inherited)).flatten()
    {
        return outcome;
    }
    let holds_old = match (live, &old) {
        (Some(live), Some(old)) => {
            live.same_as(old.column.value(0), false) == Some(true)
                || trees[0].is_some() && value_of(live) == trees[0]
        }
        (live, old) => live.is_none() && old.is_none(),
    };
    match new {
        _ if !holds_old && !is_own || live.is_none() && old.is_some() => Carried::Keep,
        Some(new) => Carried::Set(new.column),
        None => Carried::Remove,
    }
}

/// `None` if the type has no serde, or refuses the mix of fields.
pub(super) fn carry(
    info: &'static TypeInfo,
    live: Option<ValueRef<'_>>,
    given: OldAndNew<'_>,
    inherited: OldAndNew<'_>,
) -> Option<Carried> {
    let live = match live {
        Some(live) => Some(value_of(live)?),
        None => None,
    };
    Some(match carried(Spot::Top(info), live.as_ref(), given, inherited) {
        same if same == live => Carried::Keep,
        None => Carried::Remove,
        Some(value) => {
            let mut column = Column::new(info);
            push_value(&value, &mut column).ok()?;
            Carried::Set(column)
        }
    })
}

fn carried(
    spot: Spot<'_>,
    live: Option<&Value>,
    given: OldAndNew<'_>,
    inherited: OldAndNew<'_>,
) -> Option<Value> {
    use Value::{List, Map};
    match (live, given) {
        (_, [old, new]) if old == new => live.cloned(),
        // The game has removed it, or chosen another variant.
        (None, [Some(_), _]) => None,
        (Some(Map(live)), [Some(Map(old)), Some(Map(new))]) if !is_other_variant(spot, old, new) => {
            let [old_base, new_base] =
                inherited.map(|it| if let Some(Map(entries)) = it { &entries[..] } else { &[] });
            let maps = [live, old, new, old_base, new_base].map(by_key);
            let added = new.iter().filter(|(key, _)| !maps[0].contains_key(&key.to_string()));
            let entries = live.iter().chain(added).filter_map(|(key, _)| {
                let text = key.to_string();
                let [live, old, new, old_base, new_base] = maps.each_ref().map(|map| map.get(&text).copied());
                let name = if let Value::Text(name) = key { name } else { &text };
                Some((
                    key.clone(),
                    carried(Spot::Below(&spot, name), live, [old, new], [old_base, new_base])?,
                ))
            });
            Some(Map(entries.collect()))
        }
        (Some(List(live)), [Some(List(old)), Some(List(new))]) if are_tuples(live, old, new) => {
            let items = live.iter().enumerate().filter_map(|(at, live)| {
                let inherited =
                    inherited.map(|it| if let Some(List(items)) = it { items.get(at) } else { None });
                carried(
                    Spot::Below(&spot, &at.to_string()),
                    Some(live),
                    [old.get(at), new.get(at)],
                    inherited,
                )
            });
            Some(List(items.collect()))
        }
        (_, [old, new]) => if given != inherited || live == old { new } else { live }.cloned(),
    }
}

fn by_key(entries: &[(Value, Value)]) -> HashMap<String, &Value> {
    entries.iter().map(|(key, value)| (key.to_string(), value)).collect()
}

fn is_other_variant(spot: Spot<'_>, old: &[(Value, Value)], new: &[(Value, Value)]) -> bool {
    matches!((old, new), ([old], [new]) if old.0 != new.0) && spot.may_be_enum()
}

/// The same items in another order are more likely a set, whose positions mean nothing.
fn are_tuples(live: &[Value], old: &[Value], new: &[Value]) -> bool {
    let is_shuffled =
        || live != old && old.iter().all(|it| live.contains(it)) && live.iter().all(|it| old.contains(it));
    live.len() <= LONGEST_TUPLE && old.len() == live.len() && new.len() == live.len() && !is_shuffled()
}
