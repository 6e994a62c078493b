//! The queue through which input and signals reach the main thread, in the order they came.

use std::collections::VecDeque;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use std::{io, process, thread};

use super::{modes, platform};
use crate::{Exit, Input, Key, lock};

/// How many messages may wait before the reader does, so that an endless pipe cannot fill the memory.
const CAPACITY: usize = 1024;
/// How long a program that must leave may go without taking a message.
const PATIENCE: Duration = Duration::from_secs(5);

#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(not(unix), allow(dead_code))]
pub(crate) enum Message {
    Input(Input),
    Resized,
    SuspendKey,
    SuspendSignal,
    Continued,
    Wake,
    Leave(Exit),
}

impl From<Input> for Message {
    fn from(input: Input) -> Message {
        match input {
            Input::Key(Key::Ctrl('c')) => Message::Leave(Exit::Interrupted),
            Input::Key(Key::Ctrl('z')) => Message::SuspendKey,
            input => Message::Input(input),
        }
    }
}

struct Inbox {
    open: bool,
    waiting: VecDeque<Message>,
    /// Counts the messages taken, which tells a slow program from a stuck one.
    taken: u64,
    hung_up: bool,
}

static INBOX: Mutex<Inbox> =
    Mutex::new(Inbox { open: false, waiting: VecDeque::new(), taken: 0, hung_up: false });
static CHANGED: Condvar = Condvar::new();

fn wait_while(
    timeout: Option<Duration>,
    unmet: impl FnMut(&mut Inbox) -> bool,
) -> MutexGuard<'static, Inbox> {
    match timeout {
        Some(timeout) => {
            CHANGED.wait_timeout_while(lock(&INBOX), timeout, unmet).unwrap_or_else(PoisonError::into_inner).0
        }
        None => CHANGED.wait_while(lock(&INBOX), unmet).unwrap_or_else(PoisonError::into_inner),
    }
}

/// Queues a message, and says whether it will be, or has been, answered.
pub(super) fn post(message: Message) -> bool {
    let mut inbox = lock(&INBOX);
    let repeated = !matches!(message, Message::Input(_)) && inbox.waiting.contains(&message);
    let is_hang_up = message == Message::Leave(Exit::HungUp);
    if inbox.open && !repeated {
        if let Message::Leave(exit) = message
            && exit != Exit::InputEnded
        {
            thread::spawn(move || end_if_stuck(exit));
        }
        inbox.waiting.push_back(message);
        CHANGED.notify_all();
    }
    // One closed terminal is reported several times, perhaps after the first report has ended the game.
    inbox.hung_up |= inbox.open && is_hang_up;
    inbox.open || (is_hang_up && inbox.hung_up)
}

pub(crate) fn wake() {
    post(Message::Wake);
}

/// Queues each input once there is room for it.
pub(super) fn post_inputs(inputs: impl IntoIterator<Item = Input>) {
    for input in inputs {
        // A few flicks of the wheel would fill the queue of a game that hangs, and keep Ctrl-C from being read.
        if matches!(input, Input::Mouse(_)) && lock(&INBOX).waiting.len() >= CAPACITY / 2 && modes::is_read()
        {
            continue;
        }
        drop(wait_while(None, |inbox| inbox.open && inbox.waiting.len() >= CAPACITY));
        post(input.into());
    }
}

/// Whether the program has taken all that there is.
pub(crate) fn is_empty() -> bool {
    lock(&INBOX).waiting.is_empty()
}

/// The reason to leave that is waiting in the queue, if any.
pub(super) fn pending_exit() -> Option<Exit> {
    lock(&INBOX).waiting.iter().find_map(|message| match message {
        Message::Leave(exit) => Some(*exit),
        _ => None,
    })
}

/// Waits up to `timeout` for `message`, and throws it away.
#[cfg(unix)]
pub(super) fn discard(message: Message, timeout: Duration) {
    let mut inbox = wait_while(Some(timeout), |inbox| !inbox.waiting.contains(&message));
    inbox.waiting.retain(|waiting| *waiting != message);
}

/// Catching Ctrl-C and `SIGTERM` must not make a program that hangs impossible to end.
fn end_if_stuck(exit: Exit) {
    loop {
        let taken = lock(&INBOX).taken;
        thread::sleep(PATIENCE);
        let inbox = lock(&INBOX);
        if !inbox.waiting.contains(&Message::Leave(exit)) {
            return;
        } else if inbox.taken == taken {
            break;
        }
    }
    modes::leave_for_good();
    // On a thread of its own, because what the program is stuck on may be the terminal.
    thread::spawn(modes::hand_back);
    thread::sleep(Duration::from_secs(1));
    process::exit(exit.code().into());
}

/// Reads keys and catches signals for as long as it lives.
pub(crate) struct Listener {
    reader: Option<platform::Reader>,
}

impl Listener {
    pub(crate) fn start() -> io::Result<Listener> {
        if std::mem::replace(&mut lock(&INBOX).open, true) {
            return Err(io::Error::other("the terminal is already open"));
        }
        let mut listener = Listener { reader: None };
        listener.reader = Some(platform::Reader::start()?);
        Ok(listener)
    }

    pub(crate) fn next(&self, timeout: Option<Duration>) -> Option<Message> {
        let mut inbox = wait_while(timeout, |inbox| inbox.waiting.is_empty());
        let message = inbox.waiting.pop_front()?;
        inbox.taken += 1;
        CHANGED.notify_all();
        Some(message)
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        let mut inbox = lock(&INBOX);
        inbox.open = false;
        inbox.waiting.clear();
        CHANGED.notify_all();
        drop(inbox);
        if let Some(reader) = self.reader.take() {
            reader.stop();
        }
    }
}
