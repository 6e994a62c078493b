//! The error that the save code passes around until it becomes an [`Error`].

use std::fmt::{self, Display};

use crate::error::{Error, is_unprintable};

/// What went wrong, behind the places that it has passed on its way out. One word wide, since each field
/// of each value returns a result.
#[derive(Debug)]
pub struct Fault(Box<Details>);

#[derive(Debug)]
struct Details {
    /// The way from a value to the part of it that failed, such as `.items[1]`.
    path: String,
    message: String,
}

pub(crate) type Result<T, E = Fault> = std::result::Result<T, E>;

/// Makes a [`Fault`] from format arguments.
macro_rules! fault {
    ($($arguments:tt)*) => { $crate::codec::fault::Fault::new(format_args!($($arguments)*)) };
}
pub(crate) use fault;

/// A file may put megabytes where a name belongs, and messages quote names.
const LONGEST_MESSAGE: usize = 2000;

/// Messages quote files and end up on terminals, so control codes are spelled out.
fn tidy(text: &str) -> String {
    let (head, tail) = (LONGEST_MESSAGE / 2, text.len().saturating_sub(LONGEST_MESSAGE / 2));
    let mut tidy = String::new();
    for (at, c) in text.char_indices() {
        if head <= at && at < tail {
            if !tidy.ends_with('…') {
                tidy.push('…');
            }
        } else if is_unprintable(c) {
            tidy += &format!("{}", c.escape_default());
        } else {
            tidy.push(c);
        }
    }
    tidy
}

impl Fault {
    #[cold]
    pub(crate) fn new(message: fmt::Arguments<'_>) -> Fault {
        Fault(Box::new(Details { path: String::new(), message: tidy(&fmt::format(message)) }))
    }

    /// Names the place that encloses this fault.
    #[cold]
    pub(crate) fn at(self, place: fmt::Arguments<'_>) -> Fault {
        fault!("{place}: {self}")
    }

    /// Names the field or item of a value that encloses this fault.
    #[cold]
    pub(super) fn under(mut self, step: fmt::Arguments<'_>) -> Fault {
        self.0.path = tidy(&format!("{step}{}", self.0.path));
        self
    }
}

/// Names the place that encloses a failure.
pub(crate) trait AtPlace {
    fn at(self, place: fmt::Arguments<'_>) -> Self;
}

impl<T> AtPlace for Result<T> {
    #[inline]
    fn at(self, place: fmt::Arguments<'_>) -> Self {
        match self {
            Err(fault) => Err(fault.at(place)),
            fine => fine,
        }
    }
}

impl Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.0.path.is_empty() {
            write!(f, "at {}: ", self.0.path)?;
        }
        f.write_str(&self.0.message)
    }
}

impl std::error::Error for Fault {}

#[doc(hidden)]
impl From<Fault> for Error {
    fn from(fault: Fault) -> Error {
        Error::BadData(format!("{fault}"))
    }
}

impl serde_core::ser::Error for Fault {
    #[cold]
    fn custom<T: Display>(message: T) -> Fault {
        fault!("{message}")
    }
}

impl serde_core::de::Error for Fault {
    #[cold]
    fn custom<T: Display>(message: T) -> Fault {
        fault!("{message}")
    }
}
