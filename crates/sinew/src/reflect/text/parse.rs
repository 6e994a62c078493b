//! Turns a query's text into terms.
//!
//! Whether `(A, b)` is a link or a group, and where a type's name ends and its fields begin, depends on which
//! types exist. So names are resolved while parsing, by recursive descent over this grammar:
//!
//! ```text
//! query = [list]
//! list  = any {"," any}
//! any   = term {"||" term}
//! term  = "!" term | "?" component | "(" relation "," (path | "*") ")" | "(" list ")"
//!       | component [{"." field} operator value]
//! ```

use super::names::TypeNames;
use super::scanner::{NamePart, QueryScanner, mistake, quote};
use super::{MAX_QUERY_DEPTH, MAX_QUERY_LEN, Parsed, TextExpr};
use crate::error::Error;
use crate::kind::Kind;
use crate::query::{Expr, Term};
use crate::reflect::View;
use crate::reflect::backend::IS_A;

/// Longer signs come before those that they start with.
const OPERATORS: [&str; 7] = ["<=", ">=", "==", "!=", "<", ">", "="];

struct QueryParser<'a> {
    view: View<'a>,
    types: TypeNames<'a>,
    text: QueryScanner,
    depth: usize,
    is_negated: bool,
    /// The column just inside the latest parenthesis, where a relation may stand as well as a component.
    group_start: usize,
    named: Vec<(&'a str, bool)>,
}

pub(super) fn parse<'a>(view: View<'a>, text: &str) -> Result<Parsed<'a>, Error> {
    if text.len() > 4 * MAX_QUERY_LEN || text.chars().count() > MAX_QUERY_LEN {
        return Err(mistake(MAX_QUERY_LEN + 1, format!("a query has at most {MAX_QUERY_LEN} characters")));
    }
    let mut parser = QueryParser {
        view,
        types: TypeNames(view.types()),
        text: QueryScanner::new(text),
        depth: 0,
        is_negated: false,
        group_start: 0,
        named: Vec::new(),
    };
    let mut texts = Vec::new();
    let terms = if parser.text.peek().is_some() { parser.list(&mut texts)? } else { Vec::new() };
    match parser.text.peek() {
        None => Ok(Parsed { terms, texts, named: parser.named }),
        Some(_) => Err(parser.text.expected("`,` or `||`")),
    }
}

impl<'a> QueryParser<'a> {
    /// Adds how each term was written to `texts`.
    fn list(&mut self, texts: &mut Vec<String>) -> Result<Vec<TextExpr<'a>>, Error> {
        let mut terms = Vec::new();
        while terms.is_empty() || self.text.eat(",") {
            let column = self.text.column();
            terms.push(self.any()?);
            texts.push(self.text.text_since(column));
        }
        Ok(terms)
    }

    fn any(&mut self) -> Result<TextExpr<'a>, Error> {
        let mut terms = vec![self.term()?];
        while self.text.eat("||") {
            terms.push(self.term()?);
        }
        Ok(if terms.len() == 1 { terms.remove(0) } else { Expr::Any(terms) })
    }

    fn term(&mut self) -> Result<TextExpr<'a>, Error> {
        let column = self.text.column();
        if self.text.eat("!") {
            self.is_negated ^= true;
            let inner = self.nested(column, Self::term)?;
            self.is_negated ^= true;
            Ok(inner.negated())
        } else if self.text.eat("(") {
            let inner = self.nested(column, Self::pair_or_group)?;
            match self.text.peek() {
                None => Err(mistake(column, "this parenthesis is never closed")),
                Some(_) if self.text.eat(")") => Ok(inner),
                Some(_) => Err(self.text.expected("`)`")),
            }
        } else if self.text.eat("?") {
            let steps = self.text.steps("a component after `?`")?;
            match self.component(&steps)? {
                (_, []) => Ok(Expr::All(Vec::new())),
                (_, [field, ..]) => Err(mistake(field.column, "`?` takes a component, not a field")),
            }
        } else {
            self.component_or_comparison()
        }
    }

    fn nested(
        &mut self,
        column: usize,
        inner: fn(&mut Self) -> Result<TextExpr<'a>, Error>,
    ) -> Result<TextExpr<'a>, Error> {
        if self.depth == MAX_QUERY_DEPTH {
            return Err(mistake(column, format!("a query nests at most {MAX_QUERY_DEPTH} levels deep")));
        }
        self.depth += 1;
        let term = inner(self)?;
        self.depth -= 1;
        Ok(term)
    }

    /// Only the first name tells `(ChildOf, floor)` from `(Goblin, Boss)`.
    fn pair_or_group(&mut self) -> Result<TextExpr<'a>, Error> {
        self.group_start = self.text.column();
        if let Ok(steps) = self.text.steps("a relation")
            && self.text.eat(",")
        {
            match self.types.find(Kind::Relation, &steps)? {
                Some(relation) => return self.pair(relation),
                None if self.text.eat("*") => return Err(self.types.unknown(&[Kind::Relation], &steps)),
                None => {}
            }
        }
        self.text.go_back_to(self.group_start);
        Ok(Expr::All(self.list(&mut Vec::new())?))
    }

    fn pair(&mut self, relation: &'a str) -> Result<TextExpr<'a>, Error> {
        if self.text.eat("*") {
            return Ok(Expr::Term(Term::Link(relation, None)));
        }
        let target = self.view.resolve(&self.text.steps("a path, a handle or `*`")?)?;
        Ok(Expr::Term(if relation == IS_A {
            Term::Family { base: target, with_base: true }
        } else {
            Term::Link(relation, Some(target))
        }))
    }

    /// The component that the steps start with, and its fields.
    fn component<'s>(&mut self, steps: &'s [NamePart]) -> Result<(&'a str, &'s [NamePart]), Error> {
        let Some((name, fields)) = self.types.component(steps)? else {
            let may_be_pair = steps[0].column == self.group_start && self.text.peek() == Some(',');
            let kinds: &[Kind] =
                if may_be_pair { &[Kind::Component, Kind::Relation] } else { &[Kind::Component] };
            return Err(self.types.unknown(kinds, steps));
        };
        self.named.push((name, !self.is_negated));
        Ok((name, fields))
    }

    fn component_or_comparison(&mut self) -> Result<TextExpr<'a>, Error> {
        let start = self.text.column();
        let steps = self.text.steps("a component")?;
        let (component, fields) = self.component(&steps)?;
        let subject = self.text.text_since(start);
        #[cfg_attr(not(feature = "serde"), allow(unused_variables))]
        if let Some(sign) = OPERATORS.into_iter().find(|sign| self.text.eat(sign)) {
            #[cfg(feature = "serde")]
            return super::compare::FieldComparison::read(
                self.view,
                &mut self.text,
                start,
                component,
                fields,
                sign,
            )
            .map(|comparison| Expr::Term(Term::Value(comparison)));
            #[cfg(not(feature = "serde"))]
            return Err(mistake(start, "a comparison needs the `serde` feature of sinew"));
        }
        if fields.is_empty() {
            return Ok(Expr::has(component));
        }
        Err(self.text.expected(&format!("a comparison such as `{} < 10`", quote(&subject))))
    }
}
