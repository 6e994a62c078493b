//! Makes each page the documentation of a module, so that a new page is tested without being listed.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

/// A page may show a file `src/rules.rs`, which its other examples import. That file is written out for them.
fn link_rules(text: &str, rules_path: &Path) -> io::Result<String> {
    let Some((_, rest)) = text.split_once("// src/rules.rs") else { return Ok(text.to_owned()) };
    fs::write(rules_path, rest.split("```").next().unwrap_or(rest))?;
    Ok(text.replace("mod rules;", &format!("#[path = {rules_path:?}] mod rules;")))
}

fn module_for(page: &Path, root: &Path, out: &Path) -> io::Result<String> {
    let name = page.strip_prefix(root).unwrap_or(page).to_string_lossy().to_lowercase();
    let name = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    let copy = out.join(format!("{name}.md"));
    fs::write(&copy, link_rules(&fs::read_to_string(page)?, &out.join(format!("{name}_rules.rs")))?)?;
    Ok(format!("#[doc = include_str!({copy:?})]\nmod {name} {{}}\n"))
}

fn main() -> io::Result<()> {
    let folder = |variable| PathBuf::from(env::var_os(variable).expect("cargo sets it"));
    let root = folder("CARGO_MANIFEST_DIR").join("../..");
    let mut pages = vec![root.join("README.md")];
    // `cargo package --workspace` builds a copy of this crate, away from the pages.
    if !root.join("crates/sinew-manual").is_dir() {
        return fs::write(folder("OUT_DIR").join("pages.rs"), "");
    }
    for entry in fs::read_dir(root.join("docs"))? {
        pages.push(entry?.path());
    }
    for entry in fs::read_dir(root.join("crates"))? {
        pages.push(entry?.path().join("README.md"));
    }
    pages.retain(|page| page.is_file() && page.extension().is_some_and(|extension| extension == "md"));
    pages.sort();
    println!("cargo::rerun-if-changed=../../docs");
    pages.iter().for_each(|page| println!("cargo::rerun-if-changed={}", page.display()));
    let out = folder("OUT_DIR");
    let modules: io::Result<String> = pages.iter().map(|page| module_for(page, &root, &out)).collect();
    fs::write(out.join("pages.rs"), modules?)
}
