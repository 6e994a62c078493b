//! The definitions that a save carries.
//!
//! A type that was defined at run time has no code that a later program could register. So a save holds its fields and
//! options, and a world that lacks the type takes it from there.

use super::SaveFile;
use crate::codec::fault::{Result, fault};
use crate::codec::{EncodedValue, EncodedValues, MAX_DEPTH, ValuesBuilder, parse_json};
use crate::kind::Kind;
use crate::raw::TypeInfo;
use crate::types::defined::{Definition, Fields};

/// A checked definition. Reading one keeps nothing in the process; loading it does.
#[derive(Clone)]
pub(crate) struct SavedDefinition {
    pub definition: Definition,
    /// One value: its fields and options.
    spelled: EncodedValues,
}

impl SavedDefinition {
    pub fn read(kind: Kind, name: &str, value: EncodedValue<'_>) -> Result<SavedDefinition> {
        let mut spelled = ValuesBuilder::new();
        spelled.copy(value)?;
        let spelled = spelled.finish();
        // Before it is printed, which spells out each abbreviated key.
        if spelled.cursor().rest.len() > Fields::MAX_TEXT_LEN {
            return Err(fault!("a definition has at most {} bytes", Fields::MAX_TEXT_LEN));
        }
        let definition =
            Definition::from_text(kind, name, &value.to_string()).map_err(|why| fault!("{why}"))?;
        Ok(SavedDefinition { definition, spelled })
    }

    /// Those of some types, which may repeat, by role and then by name.
    pub fn of_types(types: impl Iterator<Item = &'static TypeInfo>) -> Result<Vec<SavedDefinition>> {
        let mut defined: Vec<_> =
            types.filter_map(|info| Some((info.kind, info.name, info.definition?))).collect();
        defined.sort_unstable_by_key(|&(kind, name, _)| (kind, name));
        defined.dedup_by_key(|&mut (kind, name, _)| (kind, name));
        defined.into_iter().map(|(kind, name, text)| SavedDefinition::from_text(kind, name, text)).collect()
    }

    /// From its fields and options as JSON.
    pub fn from_text(kind: Kind, name: &str, text: &str) -> Result<SavedDefinition> {
        SavedDefinition::read(kind, name, EncodedValue(parse_json(text, MAX_DEPTH, &mut |_| {})?.cursor()))
    }

    /// Whether the type was defined just so.
    pub fn describes(&self, info: &TypeInfo) -> bool {
        let own = info.definition.and_then(|text| Definition::from_text(info.kind, info.name, text).ok());
        own.as_ref() == Some(&self.definition)
    }

    pub fn key(&self) -> (Kind, &str) {
        (self.definition.kind(), self.definition.name())
    }

    pub fn value(&self) -> EncodedValue<'_> {
        EncodedValue(self.spelled.cursor())
    }
}

impl PartialEq for SavedDefinition {
    fn eq(&self, other: &SavedDefinition) -> bool {
        self.definition == other.definition
    }
}

impl SaveFile {
    /// The types that were defined at run time, by role and then by name.
    pub fn definitions(&self) -> impl Iterator<Item = &Definition> {
        self.contents.definitions.iter().map(|saved| &saved.definition)
    }

    pub(crate) fn definition(&self, kind: Kind, name: &str) -> Option<&Definition> {
        let saved = &self.contents.definitions;
        Some(&saved[saved.binary_search_by_key(&(kind, name), SavedDefinition::key).ok()?].definition)
    }
}
