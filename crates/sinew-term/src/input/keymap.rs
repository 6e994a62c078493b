use super::{Input, Key, Script};

/// What each key means in one scene, in either letter case. An arrow or the like means the same with Shift,
/// unless that has a binding of its own.
///
/// ```
/// use sinew_term::{Key, KeyMap};
///
/// let steps = KeyMap::new().bind("a<left>", -1).bind("d<right>", 1);
/// assert_eq!(steps.get(Key::Char('D')), Some(1));
/// assert_eq!(steps.get(Key::Up), None);
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KeyMap<A> {
    bindings: Vec<(Key, A)>,
}

impl<A> Default for KeyMap<A> {
    fn default() -> KeyMap<A> {
        KeyMap { bindings: Vec::new() }
    }
}

impl<A: Clone> KeyMap<A> {
    /// A map in which no key means anything.
    pub fn new() -> KeyMap<A> {
        KeyMap::default()
    }

    /// Binds each of `keys`, spelled as in a [`Script`], replacing what it meant before.
    ///
    /// # Panics
    /// If a name is misspelled, or is not a key's. For names that come from a player, parse a [`Script`] and use
    /// [`insert`](KeyMap::insert).
    #[must_use]
    #[track_caller]
    pub fn bind(mut self, keys: &str, action: A) -> KeyMap<A> {
        let script = match keys.parse::<Script>() {
            Ok(script) => script,
            Err(error) => panic!("cannot bind {keys:?}: {error}"),
        };
        for input in script.inputs() {
            let Input::Key(key) = input else { panic!("cannot bind {keys:?}: {input} is not a key") };
            self.insert(*key, action.clone());
        }
        self
    }

    /// Binds one key, replacing what it meant before.
    pub fn insert(&mut self, key: Key, action: A) {
        let key = key.to_lowercase();
        self.bindings.retain(|(bound, _)| *bound != key);
        self.bindings.push((key, action));
    }

    /// What `key` means here.
    pub fn get(&self, key: Key) -> Option<A> {
        let key = key.to_lowercase();
        let find = |key: Key| self.iter().find(|(bound, _)| *bound == key);
        find(key).or_else(|| find(key.unshifted())).map(|(_, action)| action.clone())
    }

    /// The bindings in the order they were made, for a help screen.
    pub fn iter(&self) -> impl Iterator<Item = (Key, &A)> {
        self.bindings.iter().map(|(key, action)| (*key, action))
    }
}
