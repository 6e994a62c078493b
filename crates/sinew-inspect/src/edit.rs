//! Puts what the user typed into a world.

use anyhow::{Context as _, anyhow};
use sinew::World;
use sinew::reflect::View;
use sinew::save::Value;
use sinew_term::Result;

use crate::panel::{Place, part_mut};
use crate::{field, text};

/// Gives the component or resource as it was.
pub fn set(world: &mut World, place: &Place, typed: &str) -> Result<Value> {
    anyhow::ensure!(!typed.trim().is_empty(), "Type a value, or press Esc to keep the old one.");
    let datum = field::held(View::from(&*world), place.owner, &place.type_name);
    let old = datum.and_then(|datum| datum.to_value()).context("It is no longer there.")?;
    let mut first_error = None;
    for reading in field::readings(typed.trim())? {
        let mut new = old.clone();
        let field = place.path.iter().try_fold(&mut new, |value, &index| part_mut(value, index));
        *field.context("It is no longer there.")? = reading;
        match write(world, place, &new) {
            Ok(()) => return Ok(old),
            Err(error) => _ = first_error.get_or_insert(error),
        }
    }
    Err(first_error.unwrap_or_else(|| anyhow!("{} is no value.", text::shown(typed))))
}

pub fn write(world: &mut World, place: &Place, value: &Value) -> Result {
    match place.owner {
        Some(entity) => world.insert_value(entity, &place.type_name, value)?,
        None => world.insert_resource_value(&place.type_name, value)?,
    }
    Ok(())
}
