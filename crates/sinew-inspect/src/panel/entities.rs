//! The Entities page: the tree or a query's matches, beside the selected entity's values.

use std::sync::Arc;
use std::time::Duration;

use sinew::Entity;
use sinew::reflect::View;
use sinew_term::Mouse;
use sinew_term::prelude::*;
use sinew_term::ratatui::layout::{Constraint, Layout};
use sinew_term::ratatui::text::{Line, Span};

use super::search::Search;
use super::sheet::Sheet;
use super::{Action, Moment};
use crate::changes::{Changes, Sign};
use crate::search::Found;
use crate::text;
use crate::tree::{Node, Tree};
use crate::widgets::{FAINT, Hints, List, Pane, Touch, faint, fold_mark, style_of};

/// Deeper rows are indented no further, so that their names stay in sight.
const DEEPEST_INDENT: u32 = 8;

pub struct Entities {
    pub search: Search,
    tree: Tree,
    list: List,
    sheet: Sheet,
    /// Kept through frames in which it is not alive, so that stepping back finds it again.
    selected: Option<Entity>,
    since_earlier: Option<Arc<Changes>>,
    is_on_values: bool,
    /// The whole tree is shown despite a query, with why each entity does not match.
    explains: bool,
    query_box: Rect,
}

impl Entities {
    pub fn new(moment: Moment<'_>) -> Entities {
        let mut page = Entities {
            search: Search::default(),
            tree: Tree::default(),
            list: List::leading(),
            sheet: Sheet::default(),
            selected: None,
            since_earlier: None,
            is_on_values: false,
            explains: false,
            query_box: Rect::ZERO,
        };
        page.load(moment);
        page.tree.open_top(moment.view);
        page
    }

    pub fn load(&mut self, moment: Moment<'_>) {
        let Moment { subject, frame, view, .. } = moment;
        self.since_earlier = frame.checked_sub(1).and_then(|earlier| subject.changes(earlier, frame));
        self.tree.load(view, subject.roots(frame));
        self.search.restart();
        self.search.advance(moment, Duration::ZERO);
        self.find_selection(view);
        if self.selected.is_none() {
            self.selected = self.node(self.list.at).map(|node| node.entity);
        }
        self.fill_sheet(moment);
    }

    /// Takes in the answer to the query, if there is a new one.
    pub fn advance(&mut self, moment: Moment<'_>, patience: Duration) {
        if self.search.advance(moment, patience) {
            self.explains &= self.search.is_active();
            self.show_other_rows(moment);
        }
    }

    pub fn query(&mut self, query: &str, moment: Moment<'_>) {
        (self.is_on_values, self.explains) = (false, false);
        self.search.set(query);
        self.advance(moment, Duration::ZERO);
    }

    pub fn start_typing(&mut self) {
        (self.is_on_values, self.search.is_typing) = (false, true);
    }

    pub fn go_to(&mut self, entity: Entity, moment: Moment<'_>) {
        self.selected = Some(entity);
        self.query("", moment);
        self.show_other_rows(moment);
    }

    fn matches(&self) -> Option<&Found> {
        self.search.found.as_ref().filter(|_| !self.explains)
    }

    fn len(&self) -> usize {
        self.matches().map_or(self.tree.rows.len(), |found| found.entities.len())
    }

    fn node(&self, row: usize) -> Option<Node> {
        match self.matches() {
            Some(found) => found.entities.get(row).map(|&entity| Node { entity, depth: 0 }),
            None => self.tree.rows.get(row).copied(),
        }
    }

    /// Moves the cursor to the selected entity, and says whether it is listed.
    fn find_selection(&mut self, view: View<'_>) -> bool {
        let row =
            self.selected.filter(|&entity| view.contains(entity)).and_then(|entity| match self.matches() {
                Some(found) => found.entities.binary_search(&entity).ok(),
                None => self.tree.reveal(view, entity),
            });
        self.list.select(row.unwrap_or(self.list.at), self.len());
        row.is_some()
    }

    fn show_other_rows(&mut self, moment: Moment<'_>) {
        if !self.find_selection(moment.view) {
            self.list.at = 0;
        }
        self.select_row(moment);
    }

    fn select_row(&mut self, moment: Moment<'_>) {
        self.selected = self.node(self.list.at).map(|node| node.entity);
        self.fill_sheet(moment);
    }

    fn fill_sheet(&mut self, moment: Moment<'_>) {
        let mut remarks = Vec::new();
        if let Some((found, entity)) = self.search.found.as_ref().zip(self.selected)
            && moment.view.contains(entity)
            && found.entities.binary_search(&entity).is_err()
        {
            let style = style_of(Sign::Removed);
            remarks.push(Line::styled("Does not match the query", style.bold()));
            let reasons = moment.view.why_not(entity, &found.query).unwrap_or_default();
            remarks.extend(reasons.iter().map(|reason| Line::styled(format!("  {reason}"), style)));
        }
        self.sheet.show_entity(moment, self.selected, remarks);
    }

    /// `None` if the key means nothing here.
    pub fn handle(&mut self, key: Key, moment: Moment<'_>) -> Option<Action> {
        if self.is_on_values {
            let action = self.sheet.handle(key, moment);
            if action.is_none() && matches!(key, Key::Esc | Key::Left | Key::Char('h')) {
                self.is_on_values = false;
                return Some(Action::Nothing);
            }
            return action;
        }
        let (row, view) = (self.list.at, moment.view);
        let in_tree = self.node(row).filter(|_| self.matches().is_none());
        let is_open = in_tree.and_then(|node| self.tree.is_open(view, node.entity));
        match (key, is_open) {
            (Key::Esc, _) if self.search.is_active() => self.query("", moment),
            (Key::Char('w'), _) if self.search.found.is_some() => {
                self.explains = !self.explains;
                self.show_other_rows(moment);
            }
            (Key::Right | Key::Char('l' | ' '), Some(false)) => self.tree.unfold(view, row),
            (Key::Left | Key::Char('h' | ' '), Some(true)) => self.tree.fold(row),
            (Key::Left | Key::Char('h'), _) if in_tree.is_some() => {
                self.list.at = self.tree.parent_row(row)?
            }
            (Key::Enter | Key::Right | Key::Char('l' | 'e'), _) => {
                self.is_on_values = self.selected.is_some();
                return Some(Action::Nothing);
            }
            _ => self.list.handle(key, self.len()).then_some(())?,
        }
        self.select_row(moment);
        Some(Action::Nothing)
    }

    pub fn paste(&mut self, text: &str, moment: Moment<'_>) {
        self.search.paste(text);
        self.advance(moment, Duration::ZERO);
    }

    pub fn point(&mut self, mouse: Mouse, moment: Moment<'_>) -> Option<Action> {
        if mouse.is_click_in(self.query_box) {
            self.start_typing();
            return None;
        }
        if let Some(touch) = self.sheet.point(mouse) {
            self.is_on_values = self.selected.is_some();
            return if touch == Touch::Again { self.sheet.handle(Key::Enter, moment) } else { None };
        }
        let touch = self.list.point(mouse, self.len())?;
        self.is_on_values = false;
        self.select_row(moment);
        let node = self.node(self.list.at)?;
        let folds = self.matches().is_none() && self.tree.is_open(moment.view, node.entity).is_some();
        // A row starts with its sign, and then has two cells for each level.
        let level = self.list.column_of(mouse).saturating_sub(1) / 2;
        let is_on_triangle = touch == Touch::Chosen && level == node.depth.min(DEEPEST_INDENT) as usize;
        match touch {
            _ if folds && (is_on_triangle || touch == Touch::Again) => self.handle(Key::Char(' '), moment),
            Touch::Again => self.handle(Key::Enter, moment),
            _ => None,
        }
    }

    pub fn hints(&self, moment: Moment<'_>) -> Hints {
        match &self.search.found {
            _ if self.is_on_values => [self.sheet.hints(moment), vec![("Esc", "back")]].concat(),
            Some(_) if self.explains => vec![("Enter", "values"), ("w", "matches only"), ("Esc", "clear")],
            Some(_) => vec![("Enter", "values"), ("w", "why not?"), ("Esc", "clear")],
            None => vec![("←→", "fold"), ("Enter", "values"), ("/", "query")],
        }
    }

    pub fn draw(&mut self, frame: &mut Frame<'_>, area: Rect, view: View<'_>) {
        let [top, body] = Layout::vertical([Constraint::Length(1), Constraint::Fill(1)]).areas(area);
        let [left, right] = Layout::horizontal([Constraint::Percentage(42), Constraint::Fill(1)]).areas(body);
        self.query_box = top;
        self.search.draw(frame, top, view.len());

        let (title, when_empty) = match self.matches() {
            Some(_) => ("Matches", "Nothing matches. A prefab matches only a query that names Prefab."),
            None => ("Tree", "There are no entities."),
        };
        let has_focus = !self.is_on_values && !self.search.is_typing;
        let mut list = std::mem::take(&mut self.list);
        list.draw(frame, Pane { area: left, title, has_focus, when_empty }, self.len(), |row| {
            self.node(row).map(|node| self.line(node, view)).unwrap_or_default()
        });
        self.list = list;

        let title = self.selected.map_or_else(|| "Values".to_owned(), |entity| text::title(view, entity));
        let when_empty = if self.selected.is_some() { "It is not alive in this frame." } else { "" };
        self.sheet.draw(
            frame,
            Pane { area: right, title: &title, has_focus: self.is_on_values, when_empty },
            view,
        );
    }

    fn line(&self, Node { entity, depth }: Node, view: View<'_>) -> Line<'static> {
        let sign = self.since_earlier.as_ref().and_then(|changes| changes.sign_of(entity));
        let mut line =
            Line::from(sign.map_or(" ".into(), |sign| Span::styled(sign.symbol(), style_of(sign))));
        if self.matches().is_none() {
            let indent = "  ".repeat(depth.min(DEEPEST_INDENT) as usize);
            line.push_span(faint(format!("{indent}{}", fold_mark(self.tree.is_open(view, entity)))));
        }
        let components = view.components(entity);
        let has = |tag: &str| components.iter().any(|component| component.0 == tag);
        let name = text::nickname(view, entity).map(|name| format!("{name} "));
        let is_anonymous = name.is_none();
        line.extend(name.map(|name| if view.name(entity).is_some() { name.bold() } else { name.into() }));
        line.push_span(if is_anonymous { entity.to_string().into() } else { faint(entity.to_string()) });
        if has("sinew.Prefab") {
            line.push_span(" prefab".magenta());
        }
        if has("sinew.Disabled") {
            line.push_span(faint(" disabled"));
        }

        let asked_for = self.matches().into_iter().flat_map(|found| &found.components);
        let values = asked_for.filter_map(|name| view.get(entity, name)).map(text::datum);
        let mut notes: Vec<String> = values.filter(|value| !value.is_empty()).collect();
        if notes.is_empty() && is_anonymous {
            notes = text::kinds(view, entity);
            // A crowd of one kind, such as cards, can be told apart only by their one value.
            let mut with_values = components.iter().filter(|(_, value)| !value.is_tag());
            if let (Some(&(name, value)), None) = (with_values.next(), with_values.next()) {
                let name = text::type_name(name);
                notes.retain(|note| *note != name);
                notes.insert(0, format!("{name} {}", text::datum(value)));
            }
        }
        line.extend(notes.into_iter().map(|note| faint(format!(" {note}"))));
        match &self.search.found {
            Some(found) if self.explains && found.entities.binary_search(&entity).is_ok() => {
                line.spans[0] = Span::styled("✓", style_of(Sign::Added));
                line
            }
            Some(_) if self.explains => line.style(FAINT),
            _ => line,
        }
    }
}
