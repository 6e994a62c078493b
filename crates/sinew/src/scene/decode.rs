//! Decoding a value that a person wrote, in which a field that its type lacks is a mistake.
//!
//! The decoder's strict mode checks the fields of a plain struct. With `flatten`, `tag` or `untagged`, serde does not
//! say which fields there are. Then a field is suspect if it is gone when the value is encoded again, and is unknown
//! if nonsense in its place makes no difference.

use crate::codec::fault::{Fault, Result, fault};
use crate::codec::{Decoder, EncodedValue, Encoder, Value, unknown_name};
use crate::raw::{Column, ValueRef};
use crate::types::fieldless;
use crate::types::value::ignores_field;
use std::collections::HashMap;

/// Each costs decoding the whole value.
const MAX_SUSPECTS: usize = 32;

/// Appends the value to the column, or leaves it as it was.
#[inline]
pub(super) fn push_checked(value: EncodedValue<'_>, column: &mut Column) -> Result<()> {
    let (info, row) = (column.info(), column.len());
    if info.impls.fieldless || !info.impls.deserialize {
        return push_without_serde(value, column);
    }
    let mut decoder = Decoder::new(value.0);
    if info.functions.push_decoded(&mut decoder, column).is_ok() && !decoder.scrutiny.has_doubts {
        return Ok(());
    }
    column.truncate(row);
    push_strictly(value, column).inspect_err(|_| column.truncate(row))
}

fn push_without_serde(value: EncodedValue<'_>, column: &mut Column) -> Result<()> {
    let (info, impls) = (column.info(), column.info().impls);
    if !impls.fieldless || impls.sealed && !impls.deserialize {
        Err(fault!("the type cannot be read from a file: derive `Deserialize`"))
    } else if value.is_blank() {
        fieldless::push_from_null(info, column)
    } else {
        Err(fault!("the type has no fields, so its value is null"))
    }
}

#[cold]
fn push_strictly(value: EncodedValue<'_>, column: &mut Column) -> Result<()> {
    let mut decoder = Decoder::new(value.0);
    decoder.scrutiny.is_strict = true;
    column.info().functions.push_decoded(&mut decoder, column)?;
    let Some(kept) = value_of(column.value(column.len() - 1)) else { return Ok(()) };
    let given = value.to_value();
    let mut suspects = Vec::new();
    find_suspects(&given, &kept, &mut Vec::new(), &mut suspects);
    for (way, fault) in suspects {
        let info = column.info();
        if ignores_field(
            info,
            given.clone(),
            |tree| way.iter().try_fold(tree, |at, step| at.get_mut(step)),
            &kept,
        ) {
            return Err(way.iter().rfold(fault, |fault, step| match step.parse::<usize>() {
                Ok(item) => fault.under(format_args!("[{item}]")),
                Err(_) => fault.under(format_args!(".{step}")),
            }));
        }
    }
    Ok(())
}

/// Lists the way to each field that is given and not kept, with the fault that it would be.
fn find_suspects(given: &Value, kept: &Value, way: &mut Vec<String>, found: &mut Vec<(Vec<String>, Fault)>) {
    match (given, kept) {
        (Value::List(given), Value::List(kept)) => {
            for (at, (given, kept)) in given.iter().zip(kept).enumerate() {
                way.push(at.to_string());
                find_suspects(given, kept, way, found);
                way.pop();
            }
        }
        (Value::Map(given), Value::Map(kept)) => {
            let by_name: HashMap<_, _> = fields(kept).collect();
            for (name, given) in fields(given) {
                way.push(name.to_owned());
                match by_name.get(name) {
                    Some(kept) => find_suspects(given, kept, way, found),
                    None if found.len() < MAX_SUSPECTS => {
                        let known: Vec<_> = fields(kept).map(|field| field.0).collect();
                        found.push((way.clone(), unknown_name("field", name, &known)));
                    }
                    None => {}
                }
                way.pop();
            }
        }
        _ => {}
    }
}

/// The entries of a map whose keys are text.
pub(super) fn fields(entries: &[(Value, Value)]) -> impl Iterator<Item = (&str, &Value)> {
    entries
        .iter()
        .filter_map(|(key, value)| if let Value::Text(key) = key { Some((&**key, value)) } else { None })
}

/// `None` if the type has no `Serialize`.
pub(super) fn encode(value: ValueRef<'_>) -> Option<Result<Encoder>> {
    let mut encoded = Encoder::plain();
    let impls = value.info().impls;
    (impls.serialize || impls.fieldless).then(|| value.encode(&mut encoded).map(|()| encoded))
}

/// `None` if the type has no `Serialize`, or that fails.
pub(super) fn value_of(value: ValueRef<'_>) -> Option<Value> {
    crate::types::value::encode(value).ok()
}

/// Appends a value that the library put together, and so needs no scrutiny.
pub(super) fn push_value(value: &Value, column: &mut Column) -> Result<()> {
    let (info, encoded) = (column.info(), value.encoded()?);
    match info.impls.fieldless || !info.impls.deserialize {
        true => push_without_serde(EncodedValue(encoded.cursor()), column),
        false => info.functions.push_decoded(&mut Decoder::new(encoded.cursor()), column),
    }
}
