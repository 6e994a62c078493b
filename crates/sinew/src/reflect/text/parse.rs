//! Turns a query's text into terms.
//!
//! Whether `(A, b)` is a link or a group, and where a type's name ends and its fields begin, depends on which
//! types exist. So names are resolved while parsing, by recursive descent over this grammar:
//!
//! ```text
//! query = [list]
//! list  = any {"," any}
//! any   = term {"||" term}
//! term  = "!" term | "(" list ")"
//!       | "?" component ["(" variable ")"]
//!       | component ["(" variable ")"] [{"." field} operator value]
//!       | "(" relation ["+"] "," (entity | "*") ")" | relation ["+"] "(" entity "," (entity | "*") ")"
//!       | variable ("==" | "!=") entity
//! entity = variable | path
//! ```

use super::names::TypeNames;
use super::scanner::{NamePart, QueryScanner, mistake, quote};
use super::variables::{Leaf, THIS, Variables};
use super::{MAX_QUERY_DEPTH, MAX_QUERY_LEN, Parsed, TextExpr};
use crate::error::Error;
use crate::kind::Kind;
use crate::query::join::{Constraint, Test};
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
    variables: Variables<'a>,
}

/// A relation, and whether it is followed to any depth.
type Path<'a> = (&'a str, bool);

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
        variables: Variables::new(),
    };
    let mut goes_on = parser.text.peek().is_some();
    while goes_on {
        let column = parser.text.column();
        let term = parser.any()?;
        parser.variables.end_term(term, parser.text.text_since(column), column)?;
        goes_on = parser.text.eat(",");
    }
    match parser.text.peek() {
        None => parser.variables.finish(),
        Some(_) => Err(parser.text.expected("`,` or `||`")),
    }
}

impl<'a> QueryParser<'a> {
    fn list(&mut self) -> Result<TextExpr<'a>, Error> {
        let mut terms = vec![self.any()?];
        while self.text.eat(",") {
            terms.push(self.any()?);
        }
        Ok(Expr::All(terms))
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
            self.optional_or_identity(column)
        } else {
            self.component_or_comparison()
        }
    }

    /// What follows a `?` that starts a term: `?Sprite`, or `?ship != ?other`.
    fn optional_or_identity(&mut self, column: usize) -> Result<TextExpr<'a>, Error> {
        let steps = self.text.steps("a component after `?`")?;
        if let [name] = &steps[..]
            && let Some(sign) = ["==", "!="].into_iter().find(|sign| self.text.eat(sign))
        {
            let ends = [self.variables.named(&name.text, column)?, self.entity()?];
            return Ok(self.constraint(ends, Test::Same, sign == "=="));
        }
        match self.component(&steps)? {
            (name, []) => self.subject(name).map(|()| Expr::All(Vec::new())),
            (_, [field, ..]) => Err(mistake(field.column, "`?` takes a component, not a field")),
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
            match self.path(&steps)? {
                Some(path) => return self.link(THIS, path),
                None if self.text.eat("*") => return Err(self.types.unknown(&[Kind::Relation], &steps)),
                None => {}
            }
        }
        self.text.go_back_to(self.group_start);
        self.list()
    }

    /// The relation that the steps name, perhaps with a `+` after it.
    fn path(&self, steps: &[NamePart]) -> Result<Option<Path<'a>>, Error> {
        if let Some(relation) = self.types.find(Kind::Relation, steps)? {
            return Ok(Some((relation, false)));
        }
        let mut steps = steps.to_vec();
        if steps.last_mut().and_then(|last| last.text.pop()) != Some('+') {
            return Ok(None);
        }
        Ok(self.types.find(Kind::Relation, &steps)?.map(|relation| (relation, true)))
    }

    /// The rest of a link, from its target on.
    fn link(&mut self, source: usize, (relation, is_chain): Path<'a>) -> Result<TextExpr<'a>, Error> {
        let term = if self.text.eat("*") {
            Term::Link(relation, None)
        } else if is_chain || self.text.peek() == Some('?') {
            let ends = [source, self.entity()?];
            return Ok(self.constraint(
                ends,
                if is_chain { Test::Reach(relation) } else { Test::Link(relation) },
                true,
            ));
        } else {
            match self.view.resolve(&self.text.steps("a path, a handle or `*`")?)? {
                base if relation == IS_A => Term::Family { base, with_base: true },
                target => Term::Link(relation, Some(target)),
            }
        };
        self.variables.leaves.push(Leaf::About(source));
        Ok(Expr::Term(term))
    }

    /// Notes a term about two variables, and gives what stands in for it.
    fn constraint(&mut self, ends: [usize; 2], test: Test<&'a str>, wanted: bool) -> TextExpr<'a> {
        self.variables.leaves.push(Leaf::Between(Constraint {
            ends,
            test,
            wanted: wanted != self.is_negated,
        }));
        Expr::All(Vec::new())
    }

    /// A variable, or an entity's path.
    fn entity(&mut self) -> Result<usize, Error> {
        let column = self.text.column();
        if !self.text.eat("?") {
            let entity =
                self.view.resolve(&self.text.steps("a variable such as `?x`, a path or a handle")?)?;
            return Ok(self.variables.given(entity, self.text.text_since(column)));
        }
        match &self.text.steps("a variable's name")?[..] {
            [name] => self.variables.named(&name.text, column),
            _ => Err(mistake(column, "a variable has no fields; write `Health(?x).hp`")),
        }
    }

    /// Reads whom a component is asked of: `(?x)`, or nothing for the query's own entity.
    fn subject(&mut self, component: &'a str) -> Result<(), Error> {
        let mut subject = THIS;
        if self.text.eat("(") {
            subject = self.entity()?;
            self.close()?;
        }
        self.variables.mention(subject, component, !self.is_negated);
        Ok(())
    }

    fn close(&mut self) -> Result<(), Error> {
        if self.text.eat(")") { Ok(()) } else { Err(self.text.expected("`)`")) }
    }

    /// The component that the steps start with, and its fields.
    fn component<'s>(&mut self, steps: &'s [NamePart]) -> Result<(&'a str, &'s [NamePart]), Error> {
        let Some((name, fields)) = self.types.component(steps)? else {
            let next = self.text.peek();
            let may_be_pair = (steps[0].column == self.group_start && next == Some(',')) || next == Some('(');
            let kinds: &[Kind] =
                if may_be_pair { &[Kind::Component, Kind::Relation] } else { &[Kind::Component] };
            return Err(self.types.unknown(kinds, steps));
        };
        Ok((name, fields))
    }

    fn component_or_comparison(&mut self) -> Result<TextExpr<'a>, Error> {
        let start = self.text.column();
        let steps = self.text.steps("a component")?;
        if self.text.peek() == Some('(')
            && let Some(path) = self.path(&steps)?
        {
            self.text.eat("(");
            let source = self.entity()?;
            if !self.text.eat(",") {
                return Err(self.text.expected("`,` and the link's target"));
            }
            let link = self.link(source, path)?;
            return self.close().map(|()| link);
        }
        let (component, fields) = self.component(&steps)?;
        let mut fields = fields.to_vec();
        self.subject(component)?;
        if self.text.eat(".") {
            fields.extend(self.text.steps("a field")?);
        }
        let fields = &fields[..];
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
