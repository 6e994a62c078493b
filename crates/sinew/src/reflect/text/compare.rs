//! Comparisons on fields, such as `Health.hp < 10`.
//!
//! A view has no list of a type's fields, only values as a save holds them. So a comparison follows its fields
//! into each value, and a misspelled field shows only in that no value has it. That is checked while parsing,
//! so that it is an error and not an empty result.

use super::literal::{Literal, Standing, is_variant, variant};
use super::scanner::{NamePart, QueryScanner, mistake, mistake_suggesting, quote, spelled};
use crate::codec::{Encoder, Token};
use crate::entity::Entity;
use crate::error::Error;
use crate::query::Verdict;
use crate::raw::EntityIndex;
use crate::reflect::entity_set::EntitySet;
use crate::reflect::nearest::nearest;
use crate::reflect::{Datum, View};
use crate::save::ValueRef;
use std::cmp::{Ordering, Reverse};

pub(super) struct FieldComparison<'a> {
    component: &'a str,
    fields: Vec<String>,
    /// Whether it holds for a field that is less than the literal, equal, greater, and none of these.
    accepts: [bool; 4],
    literal: Literal,
}

/// How far a path of fields leads into one value.
enum PathEnd<'v> {
    Field(ValueRef<'v>),
    /// The value after this many fields lacks the next one.
    Stuck(usize, ValueRef<'v>),
    Unreadable,
}

fn field_names(value: ValueRef<'_>) -> Vec<&str> {
    let (Token::Map(_), parts) = value.open() else { return Vec::new() };
    let keys = parts.step_by(2);
    keys.filter_map(|key| if let Token::Text(name) = key.token() { Some(name) } else { None }).collect()
}

/// Whether another value of the same type could have the field: this one is `None`, another variant,
/// a shorter list or an empty map.
fn may_have_elsewhere(value: ValueRef<'_>, field: &str) -> bool {
    match value.token() {
        Token::Null | Token::Map(0) => true,
        Token::List(_) => field.parse::<usize>().is_ok(),
        Token::Text(_) => is_variant(field),
        _ => is_variant(field) && variant(value).is_some_and(is_variant),
    }
}

impl<'a> FieldComparison<'a> {
    /// Reads the value after the sign. It is a mistake if the component has holders and none could match.
    pub fn read(
        view: View<'a>,
        text: &mut QueryScanner,
        start: usize,
        component: &'a str,
        fields: &[NamePart],
        sign: &str,
    ) -> Result<FieldComparison<'a>, Error> {
        let accepts = match sign {
            "!=" => [true, false, true, true],
            "<" | "<=" => [true, sign == "<=", false, false],
            ">" | ">=" => [false, sign == ">=", true, false],
            _ => [false, true, false, false],
        };
        let value_column = text.column();
        let literal = Literal::read(view, text)?;
        let names = fields.iter().map(|field| field.text.clone()).collect();
        let comparison = FieldComparison { component, fields: names, accepts, literal };
        let Some(sample) = comparison.sample_if_none_fits(view) else { return Ok(comparison) };
        let written = quote(&text.text_since(value_column));
        Err(match comparison.reach(sample, &mut Encoder::plain()) {
            PathEnd::Unreadable => {
                mistake(start, format!("{} must be `Serialize` to be compared", quote(&component)))
            }
            PathEnd::Stuck(at, value) => {
                let owner = comparison.subject(at);
                let NamePart { text: field, column } = &fields[at];
                let message = format!("{owner} has no field {} (one is {})", quote(field), quote(&value));
                let suggestion = nearest(field, &field_names(value)).map(|(_, name)| spelled(name));
                mistake_suggesting(*column, message, suggestion)
            }
            PathEnd::Field(value) => {
                let subject = comparison.subject(fields.len());
                let first_item = matches!(value.token(), Token::List(1..)).then_some("0");
                let part = field_names(value).first().copied().or(first_item);
                let message =
                    format!("{subject} cannot be compared with {written} (one is {})", quote(&value));
                mistake_suggesting(
                    value_column,
                    message,
                    part.map(|part| format!("{subject}.{}", spelled(part))),
                )
            }
        })
    }

    /// The component and its first few fields.
    fn subject(&self, fields: usize) -> String {
        let fields: String =
            self.fields[..fields].iter().map(|field| format!(".{}", spelled(field))).collect();
        quote(&(spelled(self.component) + &fields))
    }

    #[inline]
    fn reach<'v>(&self, datum: Datum<'v>, scratch: &'v mut Encoder) -> PathEnd<'v> {
        let Some(mut value) = datum.encoded(scratch) else { return PathEnd::Unreadable };
        for (at, field) in self.fields.iter().enumerate() {
            match value.get(field) {
                Some(inner) => value = inner,
                // A newtype is saved as what it wraps, but Rust calls that `.0`.
                None if field == "0" && !matches!(value.token(), Token::List(_)) => {}
                None => return PathEnd::Stuck(at, value),
            }
        }
        PathEnd::Field(value)
    }

    /// Types are known only by their values, so it looks until one fits. If none does, it gives the one
    /// that came furthest, and of those the lowest entity's, which is the same in a world and its save.
    fn sample_if_none_fits(&self, view: View<'a>) -> Option<Datum<'a>> {
        let mut scratch = Encoder::plain();
        let mut sample: Option<((usize, Reverse<EntityIndex>), Datum<'a>)> = None;
        let mut misfits = |index: EntityIndex, datum: Datum<'a>| {
            let progress = match self.reach(datum, &mut scratch) {
                PathEnd::Field(value) if self.literal.standing_of(value) != Standing::Unlike => return false,
                PathEnd::Stuck(at, value) if may_have_elsewhere(value, &self.fields[at]) => return false,
                PathEnd::Unreadable => 0,
                PathEnd::Stuck(at, _) => 1 + at,
                PathEnd::Field(_) => 1 + self.fields.len(),
            };
            if sample.is_none_or(|(rank, _)| rank < (progress, Reverse(index))) {
                sample = Some(((progress, Reverse(index)), datum));
            }
            true
        };
        let none_fits =
            view.holding(self.component).iter().all(|table| table.scan(self.component, &mut misfits));
        sample.filter(|_| none_fits).map(|(_, datum)| datum)
    }

    #[inline]
    fn accepts(&self, value: ValueRef<'_>) -> bool {
        self.accepts[match self.literal.standing_of(value) {
            Standing::Ordered(Ordering::Less) => 0,
            Standing::Ordered(Ordering::Equal) => 1,
            Standing::Ordered(Ordering::Greater) => 2,
            Standing::Unequal | Standing::Unlike => 3,
        }]
    }

    /// Those of `set` who match.
    pub fn keep(&self, view: View<'_>, set: &EntitySet) -> EntitySet {
        let mut kept = view.nobody();
        let mut scratch = Encoder::new();
        for rows in &view.holding(self.component) {
            rows.scan(self.component, &mut |index, datum| {
                if set.contains(index)
                    && let PathEnd::Field(value) = self.reach(datum, &mut scratch)
                    && self.accepts(value)
                {
                    kept.insert(index);
                }
                true
            });
        }
        kept
    }

    pub fn judge(&self, view: View<'_>, entity: Entity) -> Verdict {
        let Some(datum) = view.get(entity, self.component) else {
            return Verdict::having(false, quote(&self.component));
        };
        let fact = |fields, value| format!("its {} is {}", self.subject(fields), quote(&value));
        match self.reach(datum, &mut Encoder::plain()) {
            PathEnd::Field(value) => Verdict::new(self.accepts(value), fact(self.fields.len(), value)),
            PathEnd::Stuck(at, value) => Verdict::new(false, fact(at, value)),
            PathEnd::Unreadable => Verdict::new(false, format!("its {} fails to serialize", self.subject(0))),
        }
    }
}
