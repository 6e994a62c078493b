//! What the query box finds, and the queries behind links.

use sinew::reflect::{View, WorldReport};
use sinew::{Entity, Error};

pub struct Found {
    pub query: String,
    /// Sorted.
    pub entities: Vec<Entity>,
    /// The components that the query names.
    pub components: Vec<String>,
}

/// Text that is no query may be the path or handle of one entity.
pub fn find(view: View<'_>, query: String) -> Result<Found, Error> {
    let (entities, components) = match view.query(&query) {
        Ok(matches) => (matches.entities, matches.components),
        Err(error) => (vec![entity(view, &query).ok_or(error)?], Vec::new()),
    };
    Ok(Found { query, entities, components })
}

/// The living entity with this handle or path.
pub fn entity(view: View<'_>, text: &str) -> Option<Entity> {
    let handle = text.trim().parse().ok().filter(|&entity| view.contains(entity));
    handle.or_else(|| view.lookup(text.trim()))
}

/// A name as a query must spell it.
pub fn quoted(name: &str) -> String {
    match name.chars().all(|c| c.is_alphanumeric() || "_.".contains(c)) {
        true => name.to_owned(),
        false => format!("\"{}\"", name.replace('\\', "\\\\").replace('"', "\\\"")),
    }
}

/// The query for all that link to an entity.
pub fn sources_query(relation: &str, target: Entity) -> String {
    format!("({}, #{target}), ?Prefab, ?Disabled", quoted(relation))
}

/// Lets prefabs and disabled entities match a term too, since a report's counts include them.
pub fn with_hidden(report: &WorldReport<'_>, term: &str) -> String {
    let hidden = report.components.iter().filter(|component| {
        component.holders > 0
            && component.name != term
            && ["sinew.Prefab", "sinew.Disabled"].contains(&component.name)
    });
    hidden.fold(term.to_owned(), |query, component| format!("{query}, ?{}", component.name))
}
