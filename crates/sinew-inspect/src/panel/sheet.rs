//! The values of one entity, or the resources, as rows that unfold into their fields.

use std::collections::HashSet;

use sinew::Entity;
use sinew::reflect::{Datum, View};
use sinew::save::Value;
use sinew_term::Mouse;
use sinew_term::prelude::*;
use sinew_term::ratatui::text::{Line, Span};

use super::{Action, Moment};
use crate::changes::Sign;
use crate::widgets::{FAINT, HEADING, Hints, List, Pane, Popup, Touch, faint, fold_mark, style_of};
use crate::{search, text};

/// The widest that the names may make their column.
const NAME_WIDTH: usize = 22;

/// A component, a resource, or a field of either.
#[derive(Clone)]
pub struct Place {
    /// `None` for a resource.
    pub owner: Option<Entity>,
    pub type_name: String,
    /// The position of each field on the way down.
    pub path: Vec<usize>,
    /// `Health.hp`.
    pub label: String,
}

struct Item {
    name: String,
    /// `None` if the type has no serde form.
    value: Option<Value>,
    /// All that can be said of it without a `value`.
    text: String,
    is_editable: bool,
    /// Its value in the frame before.
    earlier: Option<Value>,
    is_new: bool,
}

enum Row {
    /// An item, or a field of one.
    Value { item: usize, path: Vec<usize> },
    /// A line that is not a value, and where Enter leads from it.
    Note(Line<'static>, Option<Action>),
}

#[derive(Default)]
pub struct Sheet {
    owner: Option<Entity>,
    items: Vec<Item>,
    before_items: Vec<(Line<'static>, Option<Action>)>,
    after_items: Vec<(Line<'static>, Option<Action>)>,
    rows: Vec<Row>,
    /// By type and not by entity, so that the same fields stay open while walking a list of entities.
    open: HashSet<(String, Vec<usize>)>,
    list: List,
}

/// The field at a position.
pub fn part_mut(value: &mut Value, index: usize) -> Option<&mut Value> {
    match value {
        Value::List(items) => items.get_mut(index),
        Value::Map(entries) => entries.get_mut(index).map(|entry| &mut entry.1),
        _ => None,
    }
}

fn part_count(value: &Value) -> usize {
    match value {
        Value::List(items) => items.len(),
        Value::Map(entries) => entries.len(),
        _ => 0,
    }
}

/// What a row stands for.
struct Spot<'a> {
    names: Vec<String>,
    value: Option<&'a Value>,
    earlier: Option<&'a Value>,
    is_new: bool,
}

impl Item {
    fn new(name: &str, datum: Datum<'_>, earlier: Option<Option<Datum<'_>>>) -> Item {
        let value = datum.to_value().filter(|_| !datum.is_tag());
        let text = if value.is_some() || datum.is_tag() { String::new() } else { datum.to_string() };
        Item {
            name: name.to_owned(),
            value,
            text,
            is_editable: datum.is_editable(),
            earlier: earlier.flatten().and_then(|datum| datum.to_value()),
            is_new: matches!(earlier, Some(None)),
        }
    }

    fn spot(&self, path: &[usize]) -> Spot<'_> {
        let (mut value, mut earlier) = (self.value.as_ref(), self.earlier.as_ref());
        let mut names = vec![text::type_name(&self.name)];
        for &index in path {
            match value {
                Some(Value::Map(entries)) => {
                    let (key, field) = &entries[index];
                    names.push(text::field_name(key));
                    let old = if let Some(Value::Map(old)) = earlier { &old[..] } else { &[] };
                    let mut in_place_first = old.get(index).into_iter().chain(old);
                    (value, earlier) =
                        (Some(field), in_place_first.find(|old| old.0 == *key).map(|old| &old.1));
                }
                Some(Value::List(items)) => {
                    names.push(index.to_string());
                    let old = if let Some(Value::List(old)) = earlier { old.get(index) } else { None };
                    (value, earlier) = (items.get(index), old);
                }
                _ => {}
            }
        }
        Spot { names, value, earlier, is_new: self.is_new || (self.earlier.is_some() && earlier.is_none()) }
    }
}

impl Sheet {
    pub fn show_resources(&mut self, moment: Moment<'_>) {
        let earlier = moment.earlier.map(|view| view.resources());
        let item = |(name, datum)| {
            let old = earlier.as_ref().map(|old| old.iter().find(|old| old.0 == name).map(|old| old.1));
            Item::new(name, datum, old)
        };
        self.items = moment.view.resources().into_iter().map(item).collect();
        self.lay_out();
    }

    /// `remarks` go at the top.
    pub fn show_entity(&mut self, moment: Moment<'_>, entity: Option<Entity>, remarks: Vec<Line<'static>>) {
        let view = moment.view;
        self.owner = entity;
        self.before_items = remarks.into_iter().map(|line| (line, None)).collect();
        (self.items, self.after_items) = (Vec::new(), Vec::new());
        let Some(report) = entity.and_then(|entity| view.entity(entity).ok()) else { return self.lay_out() };
        let entity = report.entity;
        let earlier = moment.earlier.filter(|earlier| earlier.contains(entity));
        for &(name, datum) in &report.components {
            self.items.push(Item::new(name, datum, earlier.map(|earlier| earlier.get(entity, name))));
        }

        let link = |relation: &str, arrow: &str, other: String, action: Action| {
            let spans = vec![format!("  {} ", text::type_name(relation)).into(), faint(arrow), other.into()];
            (Line::from(spans), Some(action))
        };
        let outgoing = report.links.iter().map(|out| {
            let target = format!("{} {}", text::title(view, out.target), text::datum(out.value));
            link(out.relation, "→ ", target, Action::GoTo(out.target))
        });
        let incoming = report.linked_from.iter().map(|&(relation, sources)| {
            match view.sources(relation, entity).next().filter(|_| sources == 1) {
                Some(source) => link(relation, "← ", text::title(view, source), Action::GoTo(source)),
                None => {
                    let query = search::sources_query(relation, entity);
                    link(relation, "← ", text::counted(sources, "entity", "entities"), Action::Query(query))
                }
            }
        });
        self.add_section("Relations", outgoing.chain(incoming).collect());
        let mask: String = report.mask.iter().map(|&held| if held { '1' } else { '0' }).collect();
        let storage =
            [format!("  table {}, row {}", report.table, text::count(report.row)), format!("  mask {mask}")];
        self.add_section("Storage", storage.map(|line| (Line::styled(line, FAINT), None)).into());
        self.lay_out();
    }

    fn add_section(&mut self, heading: &'static str, lines: Vec<(Line<'static>, Option<Action>)>) {
        if !lines.is_empty() {
            self.after_items.push((Line::styled(heading, HEADING), None));
            self.after_items.extend(lines);
        }
    }

    fn lay_out(&mut self) {
        let note = |(line, action): &(Line<'static>, Option<Action>)| Row::Note(line.clone(), action.clone());
        let mut rows: Vec<Row> = self.before_items.iter().map(note).collect();
        for (index, item) in self.items.iter().enumerate() {
            self.add_rows(&mut rows, index, &mut (item.name.clone(), Vec::new()), item.value.as_ref());
        }
        rows.extend(self.after_items.iter().map(note));
        self.list.select(self.list.at, rows.len());
        self.rows = rows;
    }

    fn add_rows(
        &self,
        rows: &mut Vec<Row>,
        item: usize,
        key: &mut (String, Vec<usize>),
        value: Option<&Value>,
    ) {
        rows.push(Row::Value { item, path: key.1.clone() });
        let Some(value) = value.filter(|value| part_count(value) > 0 && self.open.contains(key)) else {
            return;
        };
        for index in 0..part_count(value) {
            let part = match value {
                Value::List(items) => items.get(index),
                Value::Map(entries) => Some(&entries[index].1),
                _ => None,
            };
            key.1.push(index);
            self.add_rows(rows, item, key, part);
            key.1.pop();
        }
    }

    fn selected(&self) -> Option<(&Item, &[usize])> {
        match self.rows.get(self.list.at)? {
            Row::Value { item, path } => Some((&self.items[*item], path)),
            Row::Note(..) => None,
        }
    }

    /// `None` if it has no fields.
    fn is_open(&self, item: &Item, path: &[usize]) -> Option<bool> {
        let has_fields = item.spot(path).value.is_some_and(|value| part_count(value) > 0);
        has_fields.then(|| self.open.contains(&(item.name.clone(), path.to_vec())))
    }

    fn toggle(&mut self) {
        let Some((item, path)) = self.selected() else { return };
        let key = (item.name.clone(), path.to_vec());
        if !self.open.remove(&key) {
            self.open.insert(key);
        }
        self.lay_out();
    }

    /// `None` if the key means nothing here.
    pub fn handle(&mut self, key: Key, moment: Moment<'_>) -> Option<Action> {
        if self.list.handle(key, self.rows.len()) {
            return Some(Action::Nothing);
        }
        let (item, path) = match (self.rows.get(self.list.at)?, key) {
            (Row::Value { item, path }, _) => (&self.items[*item], path),
            (Row::Note(_, Some(action)), Key::Enter | Key::Char('g')) => return Some(action.clone()),
            (Row::Note(line, _), Key::Enter | Key::Char('v')) => {
                return Some(Action::Read(Popup::new("In full", line.to_string().trim())));
            }
            (Row::Note(..), _) => return None,
        };
        let spot = item.spot(path);
        let why_not = moment.subject.why_read_only(moment.frame).or(match spot.value {
            None if item.text.is_empty() => Some("A tag has no value to edit."),
            Some(_) if item.is_editable => None,
            _ => Some("Only a type with Serialize and Deserialize can be edited."),
        });
        let whole = || spot.value.map_or_else(|| item.text.clone(), ToString::to_string);
        match (key, self.is_open(item, path), spot.value) {
            (Key::Enter | Key::Char(' '), Some(_), _) | (Key::Left | Key::Char('h'), Some(true), _) => {
                self.toggle()
            }
            (Key::Right | Key::Char('l'), Some(false), _) => self.toggle(),
            (Key::Right | Key::Char('l'), Some(true), _) => self.list.at += 1,
            (Key::Left | Key::Char('h'), ..) if !path.is_empty() => {
                let is_parent =
                    |row: &Row| matches!(row, Row::Value { path: above, .. } if above.len() < path.len());
                self.list.at = self.rows[..self.list.at].iter().rposition(is_parent)?;
            }
            (Key::Enter | Key::Char('g'), _, Some(&Value::Entity(entity))) => {
                return Some(Action::GoTo(entity));
            }
            (Key::Enter | Key::Char('e'), ..) if why_not.is_none() => {
                let (type_name, label) = (item.name.clone(), spot.names.join("."));
                return Some(Action::Edit(
                    Place { owner: self.owner, type_name, path: path.clone(), label },
                    whole(),
                ));
            }
            (Key::Enter | Key::Char('v'), ..) if spot.value.is_some() || !item.text.is_empty() => {
                return Some(Action::Read(Popup::new(spot.names.join("."), whole())));
            }
            (Key::Enter | Key::Char('e'), ..) => {
                return why_not.map(|reason| Action::Refuse(reason.to_owned()));
            }
            _ => return None,
        }
        Some(Action::Nothing)
    }

    /// A click on a triangle counts as the second click on its row.
    pub fn point(&mut self, mouse: Mouse) -> Option<Touch> {
        let touch = self.list.point(mouse, self.rows.len())?;
        let is_on_triangle = self.selected().is_some_and(|(item, path)| {
            self.is_open(item, path).is_some() && self.list.column_of(mouse) / 2 == path.len()
        });
        Some(if touch == Touch::Chosen && is_on_triangle { Touch::Again } else { touch })
    }

    pub fn hints(&self, moment: Moment<'_>) -> Hints {
        let Some((item, path)) = self.selected() else {
            let leads_on = matches!(self.rows.get(self.list.at), Some(Row::Note(_, Some(_))));
            return if leads_on { vec![("Enter", "follow")] } else { Vec::new() };
        };
        let value = item.spot(path).value;
        let can_edit =
            item.is_editable && value.is_some() && moment.subject.why_read_only(moment.frame).is_none();
        let enter = match (self.is_open(item, path), value) {
            (Some(true), _) => "fold",
            (Some(false), _) => "unfold",
            (None, Some(Value::Entity(_))) => "follow",
            (None, None) if item.text.is_empty() => return Vec::new(),
            (None, _) => return vec![("Enter", if can_edit { "edit" } else { "view" })],
        };
        vec![("Enter", enter), if can_edit { ("e", "edit") } else { ("v", "view") }]
    }

    pub fn draw(&mut self, frame: &mut Frame<'_>, pane: Pane<'_>, view: View<'_>) {
        let widest = self.items.iter().map(|item| text::type_name(&item.name).chars().count()).max();
        let width = widest.unwrap_or(0).clamp(10, NAME_WIDTH);
        let mut list = std::mem::take(&mut self.list);
        list.draw(frame, pane, self.rows.len(), |row| match &self.rows[row] {
            Row::Value { item, path } => self.line(&self.items[*item], path, width, view),
            Row::Note(line, _) => line.clone(),
        });
        self.list = list;
    }

    fn line(&self, item: &Item, path: &[usize], width: usize, view: View<'_>) -> Line<'static> {
        let mut spot = item.spot(path);
        let (is_open, indent) = (self.is_open(item, path), 2 * path.len());
        let name = format!("{:1$} ", spot.names.pop().unwrap_or_default(), width.saturating_sub(indent));
        let name = if path.is_empty() { name.bold() } else { name.into() };
        let mut line = Line::from(vec![" ".repeat(indent).into(), faint(fold_mark(is_open)), name]);
        let shown = match spot.value {
            Some(Value::List(items)) if is_open == Some(true) => {
                faint(text::counted(items.len(), "item", "items"))
            }
            _ if is_open == Some(true) => return line,
            Some(&Value::Entity(entity)) => text::title(view, entity).into(),
            Some(value) => text::preview(value).into(),
            None => text::shown(&item.text).into(),
        };
        let was = spot.earlier.zip(spot.value).map(|(earlier, _)| text::preview(earlier));
        let was =
            was.filter(|was| is_open != Some(true) && Some(was) != spot.value.map(text::preview).as_ref());
        match was {
            Some(was) => line.extend([shown.style(style_of(Sign::Changed)), faint(format!("  was {was}"))]),
            None if spot.is_new => line.extend([shown, Span::styled(" new", style_of(Sign::Added))]),
            None => line.push_span(shown),
        }
        line
    }
}
