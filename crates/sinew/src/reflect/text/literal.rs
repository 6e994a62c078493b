//! The values that a query spells, and how stored values compare with them.
//!
//! A query does not say of which type `10` or `Orc` is, and one field may hold several kinds of value. So a
//! literal keeps each reading that it could have, and the stored value picks one. Numbers compare exactly,
//! whatever their types.

use super::scanner::{QueryScanner, mistake, quote};
use crate::codec::Token;
use crate::entity::Entity;
use crate::error::Error;
use crate::reflect::View;
use crate::save::{Value, ValueRef};
use std::cmp::Ordering;

#[derive(Clone, Copy)]
pub(super) enum Number {
    Int(i128),
    /// Above every `Int`.
    Big(u128),
    Float(f64),
}

impl Number {
    fn parse(word: &str) -> Option<Number> {
        let digits = word.replace('_', "");
        let whole = digits.parse().map(Number::Int).or_else(|_| digits.parse().map(Number::Big));
        whole.ok().or_else(|| digits.parse().map(Number::Float).ok())
    }

    fn rounded(self) -> f64 {
        match self {
            Number::Int(whole) => whole as f64,
            Number::Big(whole) => whole as f64,
            Number::Float(float) => float,
        }
    }

    /// Exact, also between an integer and a float that is the nearest one to it.
    #[inline]
    fn compare(self, other: Number) -> Option<Ordering> {
        use Number::*;
        Some(match (self, other) {
            (Int(left), Int(right)) => left.cmp(&right),
            (Big(left), Big(right)) => left.cmp(&right),
            (Big(_), Int(_)) => Ordering::Greater,
            (Float(float), _) => float.partial_cmp(&other.rounded())?.then_with(|| match other {
                // A cast saturates where the float is just past the integer's type.
                Int(_) if float >= i128::MAX as f64 => Ordering::Greater,
                Int(whole) => (float as i128).cmp(&whole),
                Big(_) if float >= u128::MAX as f64 => Ordering::Greater,
                Big(whole) => (float as u128).cmp(&whole),
                Float(_) => Ordering::Equal,
            }),
            (Int(_), Big(_)) | (_, Float(_)) => other.compare(self)?.reverse(),
        })
    }
}

pub(super) enum Literal {
    Null,
    Bool(bool),
    /// With the nearest `f32`.
    Number(Number, f32),
    Entity(Entity),
    /// Text or the name of a variant, with the entity at that path if there is one.
    Text(String, Option<Entity>),
}

/// How a stored value stands to a literal.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Standing {
    Ordered(Ordering),
    /// A NaN, or a null on one side only.
    Unequal,
    /// Of another kind, such as text against a number.
    Unlike,
}

/// Whether the name looks like a variant's, not a field's.
pub(super) fn is_variant(name: &str) -> bool {
    name.chars().next().is_some_and(char::is_uppercase)
}

/// The name of the variant, if the value looks like one with data.
pub(super) fn variant(value: ValueRef<'_>) -> Option<&str> {
    let (Token::Map(1), mut parts) = value.open() else { return None };
    let Token::Text(name) = parts.next()?.token() else { return None };
    Some(name)
}

impl Literal {
    pub fn read(view: View<'_>, text: &mut QueryScanner) -> Result<Literal, Error> {
        let named = |text: String| {
            let entity = view.lookup(&text);
            Literal::Text(text, entity)
        };
        if let Some(quoted) = text.quoted()? {
            return Ok(named(quoted));
        }
        let column = text.column();
        let word = text.word();
        if let Some(entity) = Entity::parse(word.strip_prefix('#').unwrap_or(&word)) {
            return Ok(Literal::Entity(entity));
        }
        let is_number = word == "inf" || matches!(word.as_bytes(), [b'0'..=b'9' | b'+' | b'-' | b'.', ..]);
        Ok(match &*word {
            "" => return Err(text.expected("a value")),
            "null" | "None" => Literal::Null,
            "true" | "false" => Literal::Bool(word == "true"),
            _ if is_number => {
                let bad = || mistake(column, format!("{} is not a number; put text in quotes", quote(&word)));
                let number = Number::parse(&word).ok_or_else(bad)?;
                Literal::Number(number, number.rounded() as f32)
            }
            _ => named(word),
        })
    }

    #[inline]
    pub fn standing_of(&self, value: ValueRef<'_>) -> Standing {
        let order = match (value.token(), self) {
            (Token::Null | Token::Text("None"), Literal::Null) => Some(Ordering::Equal),
            (Token::Null, _) | (_, Literal::Null) => None,
            (Token::Bool(held), Literal::Bool(wanted)) => Some(held.cmp(wanted)),
            (Token::Entity(held), Literal::Entity(wanted) | Literal::Text(_, Some(wanted))) => {
                Some(held.cmp(wanted))
            }
            (Token::Text(held), Literal::Text(wanted, _)) => Some(held.cmp(wanted)),
            (Token::Map(1), Literal::Text(wanted, _)) => match variant(value) {
                Some(held) if held == wanted || is_variant(held) => Some(held.cmp(wanted)),
                _ => return Standing::Unlike,
            },
            (Token::Unsigned(held), Literal::Number(wanted, _)) => Number::Int(held.into()).compare(*wanted),
            (Token::Negative(held), Literal::Number(wanted, _)) => Number::Int(held.into()).compare(*wanted),
            (Token::F64(held), Literal::Number(wanted, _)) => Number::Float(held).compare(*wanted),
            // An `f32` stands for the decimal that it prints as, which is slow to find and matters only in a tie.
            (Token::F32(held), Literal::Number(_, near)) if held != *near => held.partial_cmp(near),
            (Token::F32(_) | Token::BigUnsigned(_) | Token::BigNegative(_), Literal::Number(wanted, _)) => {
                match value.to_value() {
                    Value::Float(held) => Number::Float(held).compare(*wanted),
                    Value::Int(held) => Number::Int(held).compare(*wanted),
                    Value::BigInt(held) => Number::Big(held).compare(*wanted),
                    _ => None,
                }
            }
            _ => return Standing::Unlike,
        };
        order.map_or(Standing::Unequal, Standing::Ordered)
    }
}
