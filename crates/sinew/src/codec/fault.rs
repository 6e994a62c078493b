//! An error in data, which gathers its place on the way out.
//!
//! The code that finds a bad number does not know which entity or file it belongs to. So it returns a
//! [`Fault`] with the cause alone, and each caller puts its own place in front. At a public call, the fault
//! becomes [`Error::BadData`].

use std::fmt::{self, Display};

use serde::de::{self, Expected, Unexpected};

use crate::error::{Error, affixed, printable};

/// What went wrong, and where. It is one word wide, since each field of each value returns a result.
#[derive(Debug, thiserror::Error)]
#[error("{}{}", affixed("at ", .0.path.as_ref(), ": "), .0.message)]
pub struct Fault(Box<Details>);

#[derive(Debug)]
struct Details {
    /// The way from a value to the part of it that failed, such as `.items[1]`.
    path: Option<String>,
    message: String,
    is_about_shape: bool,
}

pub(crate) type Result<T, E = Fault> = std::result::Result<T, E>;

/// Makes a [`Fault`] from format arguments.
macro_rules! fault {
    ($($arguments:tt)*) => { $crate::codec::fault::Fault::new(format_args!($($arguments)*)) };
}
pub(crate) use fault;

/// A file may put megabytes where a name belongs, and messages quote names.
const LONGEST_MESSAGE: usize = 2000;

/// Messages quote files and end up on terminals, so control codes are spelled out, and a long one loses
/// its middle.
fn tidy(text: &str) -> String {
    let head = text.ceil_char_boundary(LONGEST_MESSAGE / 2);
    let tail = text.ceil_char_boundary(text.len().saturating_sub(LONGEST_MESSAGE / 2));
    if head >= tail {
        return printable(text).into_owned();
    }
    // An earlier cut may end just here.
    let mark = if text[..head].ends_with('…') { "" } else { "…" };
    format!("{}{mark}{}", printable(&text[..head]), printable(&text[tail..]))
}

impl Fault {
    #[cold]
    pub(crate) fn new(message: fmt::Arguments<'_>) -> Fault {
        Fault(Box::new(Details { path: None, message: tidy(&fmt::format(message)), is_about_shape: false }))
    }

    /// Marks this as a type's refusal of the layout of a value, and not of a number or text in it.
    pub(super) fn about_shape(mut self) -> Fault {
        self.0.is_about_shape = true;
        self
    }

    pub(crate) fn is_about_shape(&self) -> bool {
        self.0.is_about_shape
    }

    /// The way to the part of a value that failed, or nothing.
    pub(crate) fn path(&self) -> &str {
        self.0.path.as_deref().unwrap_or_default()
    }

    /// Names the place that encloses this fault.
    #[cold]
    pub(crate) fn at(self, place: impl Display) -> Fault {
        fault!("{place}: {self}")
    }

    /// Names the field or item of a value that encloses this fault.
    #[cold]
    pub(crate) fn under(mut self, step: fmt::Arguments<'_>) -> Fault {
        self.0.path = Some(tidy(&format!("{step}{}", self.0.path.unwrap_or_default())));
        self
    }
}

/// Names the place that encloses a failure.
pub(crate) trait AtPlace {
    fn at(self, place: impl Display) -> Self;
}

impl<T> AtPlace for Result<T> {
    #[inline]
    fn at(self, place: impl Display) -> Self {
        self.map_err(|fault| fault.at(place))
    }
}

#[doc(hidden)]
impl From<Fault> for Error {
    fn from(fault: Fault) -> Error {
        Error::BadData(fault.to_string())
    }
}

impl serde::ser::Error for Fault {
    #[cold]
    fn custom<T: Display>(message: T) -> Fault {
        fault!("{message}")
    }
}

/// Serde's own messages, marked.
macro_rules! shape_faults {
    ($($method:ident($($argument:ident: $type:ty),*))*) => {$(
        #[cold]
        fn $method($($argument: $type),*) -> Fault {
            fault!("{}", de::value::Error::$method($($argument),*)).about_shape()
        }
    )*};
}

impl de::Error for Fault {
    #[cold]
    fn custom<T: Display>(message: T) -> Fault {
        let fault = fault!("{message}");
        // Serde has no method for an untagged enum that fits nothing.
        if fault.0.message.starts_with("data did not match any variant") {
            fault.about_shape()
        } else {
            fault
        }
    }

    shape_faults! {
        invalid_type(found: Unexpected<'_>, expected: &dyn Expected)
        invalid_length(len: usize, expected: &dyn Expected)
        unknown_variant(variant: &str, expected: &'static [&'static str])
        unknown_field(field: &str, expected: &'static [&'static str])
        missing_field(field: &'static str)
        duplicate_field(field: &'static str)
    }
}
