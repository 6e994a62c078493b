//! Reads a value that was written before a struct or variant gained or lost a field.
//!
//! Fields with names need no help. But the encoding of the others depends on their number: none is a null, one
//! is that field itself, and more are a list. So `[1, 2]` may be two fields or one, and a save does not say.
//!
//! A value that fails to decode is therefore tried again, supposing that one of the types around the failure
//! has changed, then two, and so on. The reading with the fewest changes wins. If two such readings differ,
//! the value is refused, since either might be wrong.

use std::any::TypeId;

use super::fault::{Fault, Result, fault};
use super::{ByteCursor, Decoder, EncodedValue, Token, cbor};

/// Bounds the work on one value, which may be hostile.
const MAX_ATTEMPTS: usize = 256;

/// Decodes a value and keeps it, in place of whatever an earlier call kept.
pub(crate) type Keep<'a> = &'a mut dyn FnMut(&mut Decoder<'_>) -> Result<()>;

/// A struct or variant whose fields have no names, as it is today.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum TupleShape {
    Newtype,
    Tuple(usize),
}

/// What such a type may have been before.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Was {
    Newtype,
    Fieldless,
    /// A tuple, whose last fields have gone since.
    Longer,
}

/// A type, by its visitor and, where variants share one, by its name.
#[derive(Clone, PartialEq, Eq)]
struct VisitedType(TypeId, String);

type Differences = Vec<(VisitedType, Was)>;

/// One try at a value. Places in it are counts of the bytes left, so they fall.
#[derive(Default)]
pub(super) struct RefitAttempt {
    supposed: Differences,
    /// Whether the outermost type is known to have had no fields.
    was_tag: bool,
    /// The types around the place that the decoder has reached, outermost first.
    around: Vec<Visit>,
    /// Where the changes had data to move. Readings that agree on this give the same value.
    effects: Vec<(usize, Was)>,
}

struct Visit {
    visited: VisitedType,
    end: usize,
    /// Where the first item ends, if the value is a list that has one.
    first_end: Option<usize>,
    possible: Vec<Was>,
}

fn end_of(mut cursor: ByteCursor<'_>) -> Result<usize> {
    cursor.skip(1)?;
    Ok(cursor.rest.len())
}

impl Decoder<'_> {
    /// Whether the value is being tried as one from before its type changed.
    pub(crate) fn is_refit(&self) -> bool {
        self.attempt.is_some()
    }

    /// Stands in for data that an older variant lacks.
    pub(super) fn for_missing_field() -> Self {
        let mut decoder = Decoder::new(EncodedValue::NULL.0);
        decoder.attempt = Some(Box::default());
        decoder
    }

    /// Passes the next value if this is a refit and either the value or the type has no fields.
    #[cold]
    pub(super) fn skip_if_fieldless(&mut self, has_fields: bool) -> Result<bool> {
        let Some(attempt) = &mut self.attempt else { return Ok(false) };
        attempt.was_tag = false;
        let is_fieldless = !has_fields || self.upcoming().is_blank();
        if is_fieldless {
            self.skip_value()?;
        }
        Ok(is_fieldless)
    }

    /// Applies the change that is supposed of a type, if any. Then it gives the number of old fields, which
    /// come next.
    #[cold]
    pub(super) fn old_fields(
        &mut self,
        visitor: TypeId,
        name: &str,
        shape: TupleShape,
    ) -> Result<Option<usize>> {
        let visited = VisitedType(visitor, name.to_owned());
        if shape == TupleShape::Tuple(0) {
            return Ok(self.skip_if_fieldless(false)?.then_some(0));
        }
        let (start, value) = (self.cursor, self.upcoming());
        let Some(attempt) = &mut self.attempt else { return Ok(None) };
        let mut items = start;
        let len = if let Token::List(len) = items.next()? { len } else { 0 };
        let is_longer = len > if let TupleShape::Tuple(fields) = shape { fields } else { 0 };
        let fits = |was: &Was| match was {
            Was::Newtype => shape != TupleShape::Newtype,
            Was::Fieldless => value.is_blank(),
            Was::Longer => is_longer,
        };
        let supposed = attempt.supposed.iter().find(|(known, _)| *known == visited).map(|&(_, was)| was);
        let was = if std::mem::take(&mut attempt.was_tag) { Some(Was::Fieldless) } else { supposed };
        attempt.around.retain(|visit| visit.end < start.rest.len());
        if was.is_none() {
            let possible = [Was::Newtype, Was::Fieldless, Was::Longer].into_iter().filter(fits).collect();
            let first_end = (len > 0 && shape == TupleShape::Newtype).then(|| end_of(items)).transpose()?;
            attempt.around.push(Visit { visited, end: end_of(start)?, first_end, possible });
        }
        let Some(was) = was.filter(fits) else { return Ok(None) };
        if !value.is_blank() {
            attempt.effects.push((start.rest.len(), was));
        }
        match was {
            Was::Newtype => self.enter_wrapper().map(|()| Some(1)),
            Was::Fieldless => self.skip_value().map(|()| Some(0)),
            Was::Longer => Ok(self.open(cbor::LIST)),
        }
    }
}

impl RefitAttempt {
    /// The further changes that could explain a failure with `left` bytes to go.
    fn suspects(&self, left: usize, fault: &Fault) -> impl Iterator<Item = (VisitedType, Was)> {
        let around = self.around.iter().filter(move |visit| visit.end <= left);
        around.flat_map(move |visit| {
            // A bad item in a list must stay an error, and not be dropped or wrapped out of sight.
            let explains = move |was: &&Was| match was {
                Was::Newtype => fault.is_about_shape() || visit.possible.contains(&Was::Fieldless),
                Was::Fieldless => true,
                Was::Longer => visit.first_end.is_none_or(|end| end <= left),
            };
            visit.possible.iter().filter(explains).map(|&was| (visit.visited.clone(), was))
        })
    }
}

/// Reads the old values of one type. They have all changed alike, so it remembers the last reading.
#[derive(Default)]
pub(crate) struct Refit {
    last: Differences,
}

impl Refit {
    /// Reads a value that was a struct without fields, so that each field gets its own default.
    pub fn read_tag(&mut self, value: EncodedValue<'_>, keep: Keep<'_>) -> Result<()> {
        run(value, RefitAttempt { was_tag: true, ..RefitAttempt::default() }, keep)
            .0
            .or_else(|_| self.read(value, keep))
    }

    /// Reads a value that its type has refused as it stands.
    #[cold]
    pub fn read(&mut self, value: EncodedValue<'_>, keep: Keep<'_>) -> Result<()> {
        if suppose(value, &self.last, keep).0.is_ok() {
            return Ok(());
        }
        match search(value, keep) {
            Ok(changes) => self.last = changes,
            Err(fault) => return keep(&mut value.numbers_as_handles()).map_err(|_| fault),
        }
        suppose(value, &self.last, keep).0
    }
}

/// Gives also the attempt's notes, and how many bytes it left.
fn run(
    value: EncodedValue<'_>,
    attempt: RefitAttempt,
    keep: Keep<'_>,
) -> (Result<()>, Box<RefitAttempt>, usize) {
    let mut decoder = Decoder::new(value.0);
    decoder.attempt = Some(Box::new(attempt));
    (keep(&mut decoder), decoder.attempt.unwrap_or_default(), decoder.cursor.rest.len())
}

fn suppose(
    value: EncodedValue<'_>,
    changes: &Differences,
    keep: Keep<'_>,
) -> (Result<()>, Box<RefitAttempt>, usize) {
    run(value, RefitAttempt { supposed: changes.clone(), ..RefitAttempt::default() }, keep)
}

/// The fewest changes under which the value decodes, or else the fault of the reading that got furthest.
fn search(value: EncodedValue<'_>, keep: Keep<'_>) -> Result<Differences> {
    let mut furthest: Option<(usize, Fault)> = None;
    // Each with the bytes that were left without its last change.
    let mut guesses = vec![(Differences::new(), usize::MAX)];
    let mut attempts = 0;
    while !guesses.is_empty() && attempts + guesses.len() <= MAX_ATTEMPTS {
        attempts += guesses.len();
        let mut found: Option<Box<RefitAttempt>> = None;
        for (changes, left_before) in std::mem::take(&mut guesses) {
            match suppose(value, &changes, keep) {
                (Ok(()), attempt, _) if found.as_ref().is_some_and(|it| it.effects != attempt.effects) => {
                    return Err(fault!(
                        "a type has gained or lost a field that has no name, and {value} fits in more than one \
                         way; raise `version` and add a migration"
                    ));
                }
                (Ok(()), attempt, _) => _ = found.get_or_insert(attempt),
                (Err(_), _, left) if left > left_before => {}
                (Err(fault), attempt, left) => {
                    for suspect in attempt.suspects(left, &fault) {
                        let more = [&changes[..], &[suspect]].concat();
                        let is_same = |other: &Differences| more.iter().all(|change| other.contains(change));
                        if !guesses.iter().any(|(other, _)| is_same(other)) {
                            guesses.push((more, left));
                        }
                    }
                    if furthest.as_ref().is_none_or(|(least, _)| left < *least) {
                        furthest = Some((left, fault));
                    }
                }
            }
        }
        if let Some(attempt) = found {
            return Ok(attempt.supposed);
        }
    }
    Err(furthest.expect("the first guess has failed").1)
}
