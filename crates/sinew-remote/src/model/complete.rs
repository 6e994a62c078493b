//! What may come next in a query that is being typed.

use serde::Serialize;
use sinew::Entity;
use sinew::reflect::View;
use sinew::save::Value;

use super::search::quoted;
use super::{field, text};

const MOST_CHOICES: usize = 30;

#[derive(Serialize)]
pub struct Choice {
    /// Takes the place of the word that is being typed.
    pub text: String,
    pub note: String,
}

/// The word at the end of `typed`, and what it may be meant to become.
pub fn choices<'a>(view: View<'_>, typed: &'a str) -> (&'a str, Vec<Choice>) {
    let head = typed.trim_end_matches(|c: char| c.is_alphanumeric() || "_.".contains(c));
    let (word, head) = (&typed[head.len()..], head.trim_end());
    let report = view.report();
    let is_relation =
        |name: &str| report.relations.iter().any(|known| known.0.ends_with(name.trim_end_matches('+')));
    let link = head.strip_suffix(',').and_then(|head| head.rsplit_once('(')).map(|(_, first)| first.trim());
    let mut choices = Vec::new();
    if link.is_some_and(is_relation) {
        choices = paths(view, word);
    } else if !head.ends_with(['<', '>', '=']) && typed.matches('"').count().is_multiple_of(2) {
        if head.ends_with('(') {
            let note = |links| text::counted(links, "link", "links");
            choices.extend(
                report
                    .relations
                    .iter()
                    .map(|&(name, links)| Choice { text: spelled(name), note: note(links) }),
            );
        }
        for component in &report.components {
            let name = spelled(component.name);
            if let Some(path) = word.strip_prefix(&name).and_then(|rest| rest.strip_prefix('.')) {
                choices.extend(fields(view, component.name, &name, path).unwrap_or_default());
            }
            choices.push(Choice { text: name, note: text::counted(component.holders, "entity", "entities") });
        }
    }
    let wanted = word.to_lowercase();
    choices.retain(|choice| choice.text != word && choice.text.to_lowercase().contains(&wanted));
    choices.sort_by_key(|choice| !choice.text.to_lowercase().starts_with(&wanted));
    choices.truncate(MOST_CHOICES);
    (word, choices)
}

fn spelled(name: &str) -> String {
    quoted(name.strip_prefix("sinew.").unwrap_or(name))
}

/// Fields are known only from values, so they are those of the first holder.
fn fields(view: View<'_>, component: &str, name: &str, path: &str) -> Option<Vec<Choice>> {
    let holder = *view.query(&quoted(component)).ok()?.entities.first()?;
    let value = view.get(holder, component)?.to_value()?;
    let above = field::steps(path.rsplit_once('.').map_or("", |(above, _)| above));
    let stem = above.iter().fold(name.to_owned(), |stem, step| format!("{stem}.{step}"));
    let choice = |step: String, part| Choice {
        text: format!("{stem}.{}", quoted(&step)),
        note: text::clipped(&text::preview(part), 30),
    };
    match field::at(&value, &above)? {
        Value::Map(entries) => {
            Some(entries.iter().take(200).map(|(key, part)| choice(field::step(key), part)).collect())
        }
        Value::List(items) => {
            Some(items.iter().take(10).enumerate().map(|(at, part)| choice(at.to_string(), part)).collect())
        }
        _ => None,
    }
}

fn paths(view: View<'_>, word: &str) -> Vec<Choice> {
    let (stem, below): (_, Vec<Entity>) = match word.rsplit_once('.') {
        Some((parent, _)) => (
            format!("{parent}."),
            view.lookup(parent).into_iter().flat_map(|parent| view.children(parent)).collect(),
        ),
        None => (String::new(), view.roots().collect()),
    };
    let wanted = word[stem.len()..].to_lowercase();
    let named = below.into_iter().filter_map(|entity| Some((entity, view.name(entity)?)));
    let alike = named.filter(|(_, name)| name.to_lowercase().contains(&wanted)).take(MOST_CHOICES);
    alike
        .map(|(entity, name)| Choice { text: format!("{stem}{}", quoted(name)), note: entity.to_string() })
        .collect()
}
