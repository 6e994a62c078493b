//! How a server is started.

use std::sync::Arc;
use std::time::Duration;
use std::{env, fmt, io};

use crate::Remote;

const TOKEN_VARIABLE: &str = "SINEW_REMOTE_TOKEN";
const SHORTEST_TOKEN: usize = 16;

/// The settings of a [`Remote`].
///
/// ```
/// let remote = sinew_remote::RemoteOptions::new().port(0).read_only(true).start()?;
/// assert!(remote.url().starts_with("http://127.0.0.1:"));
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Clone)]
#[must_use = "options do nothing until they are started"]
pub struct RemoteOptions {
    pub(crate) port: Option<u16>,
    token: Option<String>,
    pub(crate) title: Option<String>,
    pub(crate) is_read_only: bool,
    pub(crate) records: bool,
    pub(crate) is_quiet: bool,
    pub(crate) timeout: Duration,
    pub(crate) wake: Arc<dyn Fn() + Send + Sync>,
}

impl Default for RemoteOptions {
    fn default() -> RemoteOptions {
        RemoteOptions::new()
    }
}

impl RemoteOptions {
    /// The settings of [`Remote::start`].
    pub fn new() -> RemoteOptions {
        RemoteOptions {
            port: None,
            token: None,
            title: None,
            is_read_only: false,
            records: false,
            is_quiet: false,
            timeout: Duration::from_secs(10),
            wake: Arc::new(|| {}),
        }
    }

    /// Listens on this port of 127.0.0.1; 0 picks a free one. With `None`, the default, it is 15702 unless that is taken.
    pub fn port(self, port: impl Into<Option<u16>>) -> RemoteOptions {
        RemoteOptions { port: port.into(), ..self }
    }

    /// Asks clients for this token, so that an open page finds the program again after a restart. It needs at least 16
    /// letters, digits, `-` or `_`. The default is the variable `SINEW_REMOTE_TOKEN`, or else a random one.
    pub fn token(self, token: impl Into<String>) -> RemoteOptions {
        RemoteOptions { token: Some(token.into()), ..self }
    }

    /// What the page calls the program. The default is the name of its file.
    pub fn title(self, title: impl Into<String>) -> RemoteOptions {
        RemoteOptions { title: Some(title.into()), ..self }
    }

    /// Refuses whatever would change the world or hold it up: edits, pausing, rewinding, breakpoints and switching
    /// systems. A networked game needs this, since any of those would desync it.
    pub fn read_only(self, is_read_only: bool) -> RemoteOptions {
        RemoteOptions { is_read_only, ..self }
    }

    /// Records the timeline and the systems' times from the first frame, and not from when a client asks.
    pub fn record(self, records: bool) -> RemoteOptions {
        RemoteOptions { records, ..self }
    }

    /// Does not print the address. [`Remote::url`] gives it.
    pub fn quiet(self, is_quiet: bool) -> RemoteOptions {
        RemoteOptions { is_quiet, ..self }
    }

    /// How long a client may stall, and how long a request waits for a poll. The default is 10 seconds.
    pub fn timeout(self, timeout: Duration) -> RemoteOptions {
        RemoteOptions { timeout, ..self }
    }

    /// Calls `wake`, on any thread, when a request waits for a poll. It is for a program that sleeps between inputs.
    pub fn on_request(self, wake: impl Fn() + Send + Sync + 'static) -> RemoteOptions {
        RemoteOptions { wake: Arc::new(wake), ..self }
    }

    /// Starts the server, and prints its address on standard error. Fails if the port cannot be had, or the token is weak.
    pub fn start(self) -> io::Result<Remote> {
        Remote::start_with(&self, None)
    }

    /// Starts a server for files, which [`Remote::serve`] then answers from.
    #[doc(hidden)]
    pub fn start_on(self, archive: impl crate::Archive) -> io::Result<Remote> {
        if archive.frames() == 0 {
            return Err(io::Error::new(io::ErrorKind::InvalidInput, "there is no frame to serve"));
        }
        Remote::start_with(&self.read_only(true), Some(Box::new(archive)))
    }

    pub(crate) fn choose_token(&self) -> io::Result<String> {
        let from_outside = || env::var_os(TOKEN_VARIABLE).map(|token| token.to_string_lossy().into_owned());
        let Some(token) = self.token.clone().or_else(|| from_outside().filter(|token| !token.is_empty()))
        else {
            return random_hex();
        };
        let is_plain = token.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
        if is_plain && token.len() >= SHORTEST_TOKEN {
            return Ok(token);
        }
        let source = if self.token.is_some() { "the inspector's token" } else { TOKEN_VARIABLE };
        let reason =
            format!("{source} needs at least {SHORTEST_TOKEN} characters, all letters, digits, - or _");
        Err(io::Error::new(io::ErrorKind::InvalidInput, reason))
    }
}

/// 128 bits from the operating system.
pub(crate) fn random_hex() -> io::Result<String> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).map_err(|error| io::Error::other(format!("cannot make a token: {error}")))?;
    Ok(format!("{:032x}", u128::from_le_bytes(bytes)))
}

impl fmt::Debug for RemoteOptions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let RemoteOptions { port, is_read_only, .. } = self;
        f.debug_struct("RemoteOptions")
            .field("port", port)
            .field("read_only", is_read_only)
            .finish_non_exhaustive()
    }
}
