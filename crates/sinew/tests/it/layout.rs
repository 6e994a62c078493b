//! The source keeps to the layout that the architecture page draws.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

fn paths(path: PathBuf) -> Vec<PathBuf> {
    match fs::read_dir(&path) {
        Ok(entries) => entries.flat_map(|entry| paths(entry.unwrap().path())).collect(),
        Err(_) => vec![path],
    }
}

/// Each file's path under `src`, and its text without comments or unit tests.
fn sources() -> BTreeMap<String, String> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let read = |path: PathBuf| {
        let text = fs::read_to_string(&path).unwrap();
        let code = text.lines().take_while(|line| *line != "#[cfg(test)]");
        let code: Vec<_> = code.filter(|line| !line.trim_start().starts_with("//")).collect();
        (path.strip_prefix(&root).unwrap().to_str().unwrap().replace('\\', "/"), code.join("\n"))
    };
    paths(root.clone()).into_iter().map(read).filter(|(file, _)| !file.ends_with("tests.rs")).collect()
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// For each folder or top-level file, the others that it names. A name from the crate's root counts for its home.
fn imports() -> BTreeMap<String, BTreeSet<String>> {
    let mut sources = sources();
    let root = sources.remove("lib.rs").unwrap();
    let mut homes = BTreeMap::new();
    for export in root.split("\npub use ").skip(1) {
        let mut names = words(export.split(';').next().unwrap());
        let home = names.next().unwrap();
        names.for_each(|name| _ = homes.entry(name).or_insert(home));
    }
    let mut imports = BTreeMap::<_, BTreeSet<_>>::new();
    for (file, code) in &sources {
        let own = words(file).next().unwrap();
        for path in code.split("crate::").skip(1) {
            let group = path.strip_prefix('{').map(|group| group.split('}').next().unwrap());
            let names = words(group.unwrap_or(path)).take(if group.is_some() { usize::MAX } else { 1 });
            // `Up<T, R = ChildOf>` only names its default.
            let names = names.filter(|&name| (file.as_str(), name) != ("raw/fetch/above.rs", "ChildOf"));
            let used =
                names.map(|name| homes.get(name).unwrap_or(&name).to_string()).filter(|used| used != own);
            imports.entry(own.to_owned()).or_default().extend(used);
        }
    }
    imports
}

#[test]
fn no_folders_import_each_other_in_a_circle_except_through_the_world() {
    let mut imports = imports();
    assert!(imports["schedule"].contains("query") && imports["world"].contains("query"));
    imports.remove("world");
    while let Some(leaf) = imports
        .iter()
        .find(|(_, used)| used.iter().all(|used| !imports.contains_key(used)))
        .map(|leaf| leaf.0.clone())
    {
        imports.remove(&leaf);
    }
    assert_eq!(imports, BTreeMap::new());
}

#[test]
fn raw_knows_nothing_of_the_world() {
    assert_eq!(Vec::from_iter(&imports()["raw"]), ["codec", "entity", "error", "kind"]);
}

#[test]
fn unsafe_code_is_in_raw_alone() {
    let sources = sources();
    assert!(sources["raw/column/mod.rs"].contains("unsafe"));
    for (file, code) in sources.iter().filter(|(file, _)| !file.starts_with("raw/")) {
        assert!(!words(code).any(|word| word == "unsafe"), "{file} has unsafe code");
        assert_eq!(
            code.matches("unsafe_code").count(),
            usize::from(file == "lib.rs"),
            "{file} allows unsafe code"
        );
    }
}

#[test]
fn nothing_outside_raw_adds_methods_to_its_types() {
    let sources = sources();
    let (raw, others): (Vec<_>, Vec<_>) = sources.iter().partition(|(file, _)| file.starts_with("raw/"));
    let defined = |files: &[(&String, &String)]| -> BTreeSet<String> {
        let pairs = files.iter().flat_map(|(_, code)| words(code).zip(words(code).skip(1)));
        pairs
            .filter(|(keyword, _)| ["struct", "enum"].contains(keyword))
            .map(|(_, name)| name.to_owned())
            .collect()
    };
    let mut sealed = defined(&raw);
    sealed.extend(made_by("ids", &sources["raw/ids.rs"]).map(str::to_owned));
    assert!(["Storage", "ImplProbe", "TableId"].iter().all(|name| sealed.contains(*name)));
    for (file, code) in others {
        // A file may have a namesake of its own.
        let sealed = &sealed - &defined(&[(file, code)]);
        for header in code.split("\nimpl").skip(1).map(|block| block.split('{').next().unwrap()) {
            // What is left of `<T: Bound> Type<T>` outside the angle brackets.
            let mut depth = 0;
            let outer = header.chars().filter(|&c| {
                depth += i32::from(c == '<') - i32::from(c == '>');
                depth == 0
            });
            let outer: String = outer.collect();
            let is_inherent = !words(&outer).any(|word| word == "for");
            assert!(!is_inherent || !words(&outer).any(|word| sealed.contains(word)), "{file}: impl{header}");
        }
    }
}

#[test]
fn the_calls_of_the_world_are_in_about_a_dozen_files() {
    let files: Vec<_> =
        sources().into_iter().filter(|(_, code)| code.contains("impl World {")).map(|file| file.0).collect();
    assert!((1..=14).contains(&files.len()), "{files:?}");
}

/// The types that a file lists in its call of this macro.
fn made_by<'a>(maker: &str, code: &'a str) -> impl Iterator<Item = &'a str> + use<'a> {
    let list = code.split(&format!("\n{maker}! {{")).nth(1).unwrap_or_default().split("\n}").next().unwrap();
    list.lines().filter_map(|line| line.trim().strip_suffix(';'))
}

#[test]
fn no_two_types_share_a_name() {
    let mut homes = BTreeMap::<String, BTreeSet<String>>::new();
    for (file, code) in sources() {
        for line in code.lines().filter(|line| !line.starts_with(' ')) {
            let mut rest = words(line).skip_while(|word| !["struct", "enum", "trait", "type"].contains(word));
            rest.nth(1)
                .into_iter()
                .for_each(|name| _ = homes.entry(name.to_owned()).or_default().insert(file.clone()));
        }
        for name in ["ids", "filter_types"].iter().flat_map(|maker| made_by(maker, &code)) {
            homes.entry(name.to_owned()).or_default().insert(file.clone());
        }
    }
    assert!(homes.contains_key("TableId") && homes.contains_key("Without"));
    homes.retain(|_, files| files.len() > 1);
    // `reflect::Storage` is public, and a module may have its own alias of `Result`.
    assert_eq!(Vec::from_iter(homes.keys()), ["Result", "Storage"], "{homes:?}");
}
