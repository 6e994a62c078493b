//! Imports point down the floors that the architecture page lists.

use std::fs;
use std::path::{Path, PathBuf};

const FLOORS: [&[&str]; 6] = [
    &["entity", "component", "error", "report", "cpu", "sort", "codec"],
    &["storage"],
    &["world"],
    &["lifecycle", "query", "command", "relation", "name", "observer", "event", "reader", "index"],
    &["snapshot", "schedule", "prefab"],
    &["save", "reflect"],
];

/// An observer's callback takes the world and its commands. A world holds the migrations for its saves.
const EXCEPTIONS: [(&str, &str); 3] =
    [("storage/observers.rs", "world"), ("storage/observers.rs", "command"), ("world/mod.rs", "save")];

fn floor(module: &str) -> Option<usize> {
    FLOORS.iter().position(|modules| modules.contains(&module))
}

fn sources(path: PathBuf) -> Vec<PathBuf> {
    match fs::read_dir(&path) {
        Ok(entries) => entries.flat_map(|entry| sources(entry.unwrap().path())).collect(),
        Err(_) => vec![path],
    }
}

#[test]
fn no_module_imports_from_a_higher_floor() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let (mut imports, mut upward) = (0, Vec::new());
    for path in sources(root.clone()).into_iter().filter(|path| *path != root.join("lib.rs")) {
        let file = path.strip_prefix(&root).unwrap().to_str().unwrap().replace('\\', "/");
        let module = file.split(['/', '.']).next().unwrap();
        let own = floor(module).unwrap_or_else(|| panic!("{module} is on no floor"));
        let text = fs::read_to_string(&path).unwrap();
        for line in text.lines().filter(|line| !line.trim_start().starts_with("//")) {
            for rest in line.split("crate::").skip(1) {
                let used = rest.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap();
                imports += 1;
                if floor(used) > Some(own) && !EXCEPTIONS.contains(&(&file, used)) {
                    upward.push(format!("{file} uses {used}"));
                }
            }
        }
    }
    assert!(imports > 100, "only {imports} imports were found");
    assert_eq!(upward, [""; 0]);
}
