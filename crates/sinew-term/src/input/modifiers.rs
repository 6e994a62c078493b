//! Ctrl, Alt and Shift are never reported alone, but as a part of the key or the click that they were held for.

bitflags::bitflags! {
    /// The keys that were held down for a [`Key`](crate::Key) or a [`Mouse`](crate::Mouse) event.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Modifiers: u8 {
        /// Control.
        const CTRL = 1;
        /// Alt or Option.
        const ALT = 1 << 1;
        /// Shift.
        const SHIFT = 1 << 2;
        /// The Windows, Command or Meta key, which few terminals pass on.
        const SUPER = 1 << 3;
    }
}

const PREFIXES: [(&str, Modifiers); 4] = [
    ("ctrl-", Modifiers::CTRL),
    ("alt-", Modifiers::ALT),
    ("shift-", Modifiers::SHIFT),
    ("super-", Modifiers::SUPER),
];

impl Modifiers {
    /// How a script spells them before a name, as in `ctrl-alt-`.
    pub(super) fn prefix(self) -> String {
        PREFIXES.iter().filter(|&&(_, modifier)| self.contains(modifier)).map(|&(prefix, _)| prefix).collect()
    }

    /// Splits a lower-case name into the modifiers at its start, and the rest.
    pub(super) fn split_prefix(mut name: &str) -> (Modifiers, &str) {
        let mut held = Modifiers::empty();
        while let Some((rest, modifier)) =
            PREFIXES.iter().find_map(|&(prefix, modifier)| Some((name.strip_prefix(prefix)?, modifier)))
        {
            held |= modifier;
            name = rest;
        }
        (held, name)
    }
}
