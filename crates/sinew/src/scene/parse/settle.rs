//! Works out what needs the whole of a scene's text, and no world.

use crate::codec::fault::fault;
use crate::error::Error;
use crate::scene::MAX_BASES;
use crate::scene::document::{Document, ROOT};
use std::collections::HashMap;

/// `prefab_flags` has what each entry's `prefab` says.
pub(super) fn settle(mut document: Document, prefab_flags: &[Option<bool>]) -> Result<Document, Error> {
    let Document { paths, index, types, components, links, .. } = &mut document;
    for path in paths.iter_mut().filter(|path| !path.is_outside) {
        path.entry =
            path.steps.iter().try_fold(ROOT, |parent, step| index.get(&(parent, step.clone())).copied());
    }
    for written in components.iter().chain(links.iter().map(|link| &link.value)) {
        types[written.of_type].has_values = true;
    }
    let mut signatures = HashMap::new();
    for (entry, flag) in prefab_flags.iter().enumerate() {
        let is_prefab = flag.unwrap_or(document.entries[document.entries[entry].parent].is_prefab);
        if is_prefab && document.entries[entry].without.is_some() {
            let fault = fault!(r#"a prefab has all that its base has, so it cannot have "without""#);
            return Err(document.mistake_in_entry(entry, fault));
        }
        check_bases(&document, entry)?;
        let given: Vec<_> = document.components_of(entry).iter().map(|written| written.of_type).collect();
        let next = signatures.len();
        let signature = (is_prefab, given, document.types_left_out(entry).to_vec());
        document.entries[entry].signature = *signatures.entry(signature).or_insert(next);
        document.entries[entry].is_prefab = is_prefab;
    }
    Ok(document)
}

fn check_bases(document: &Document, entry: usize) -> Result<(), Error> {
    let bases = || std::iter::successors(document.base_entry(entry), |&base| document.base_entry(base));
    let (Some(reference), Some(far)) = (document.entries[entry].base, bases().nth(MAX_BASES)) else {
        return Ok(());
    };
    let fault = match bases().take(MAX_BASES).any(|base| base == far) {
        true => fault!(r#""is_a" goes round in a cycle, through {}"#, document.path_of(far)),
        false => fault!("it has more than the limit of {MAX_BASES} bases"),
    };
    Err(document.mistake_in_reference(reference, fault))
}
