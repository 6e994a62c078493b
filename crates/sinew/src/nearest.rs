//! Finds the known name that someone most likely meant.
//!
//! An error about an unknown name helps most if it offers the right one. Names are compared by how many slips
//! of typing lie between them, and a name that is too far away is not offered at all.

const MOST_EDITS: usize = 6;

/// A name that was not found, in lower case.
pub(crate) struct Misspelling {
    wanted: String,
    letters: usize,
}

impl Misspelling {
    pub fn new(wanted: &str) -> Misspelling {
        let wanted: String = wanted.chars().flat_map(char::to_lowercase).collect();
        Misspelling { letters: wanted.chars().count(), wanted }
    }

    /// The insertions, deletions, replacements and swaps between the two, ignoring letter case, if there are
    /// few enough for the names to be alike. A name that is only cut short is always alike.
    pub fn distance(&self, known: &str) -> Option<usize> {
        let alike = self.letters.div_ceil(2).min(MOST_EDITS);
        // A name from a file may be of any length, and letters past these cannot change the answer.
        let known: String =
            known.chars().flat_map(char::to_lowercase).take(self.letters + alike + 1).collect();
        let difference = known.chars().count().abs_diff(self.letters);
        if self.letters > 2 && known.starts_with(&self.wanted) {
            return Some(difference.min(alike));
        }
        (difference <= alike)
            .then(|| strsim::osa_distance(&self.wanted, &known))
            .filter(|&edits| edits <= alike)
    }
}

/// The nearest of the names with its distance; of equally near ones, the first in the alphabet.
pub(crate) fn nearest<'a>(wanted: &str, known: &[&'a str]) -> Option<(usize, &'a str)> {
    let misspelling = Misspelling::new(wanted);
    known.iter().filter_map(|&name| Some((misspelling.distance(name)?, name))).min()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_each_kind_of_slip_as_one() {
        for slip in ["Helth", "Heallth", "Hwalth", "Haelth", "ehalth", "Healt"] {
            assert_eq!(nearest(slip, &["Health"]), Some((1, "Health")), "{slip}");
        }
        assert_eq!(nearest("HEALTH", &["Wealth", "Health"]), Some((0, "Health")));
        assert_eq!(nearest("Pos", &["Position"]), Some((2, "Position")));
        assert_eq!(nearest("Dragon", &["Health", ""]), None);
    }
}
