use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::RawFd;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use filedescriptor::FileDescriptor;
use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Signal, kill_process};
use rustix::termios::{LocalModes, tcgetattr};
use tempfile::TempDir;

const TIMEOUT: Duration = Duration::from_secs(20);
/// Longer than a program waits before it takes a lone `ESC` for the Esc key.
const PAUSE: Duration = Duration::from_millis(50);
const GLANCE: Timespec = Timespec { tv_sec: 0, tv_nsec: 10_000_000 };

const NAMED_KEYS: [(&str, &str); 23] = [
    ("<left>", "\x1b[D"),
    ("<right>", "\x1b[C"),
    ("<up>", "\x1b[A"),
    ("<down>", "\x1b[B"),
    ("<enter>", "\r"),
    // The unambiguous form, since a bare ESC byte would join the key after it.
    ("<esc>", "\x1b[27u"),
    ("<tab>", "\t"),
    ("<backtab>", "\x1b[Z"),
    ("<backspace>", "\x7f"),
    ("<delete>", "\x1b[3~"),
    ("<home>", "\x1b[H"),
    ("<end>", "\x1b[F"),
    ("<pageup>", "\x1b[5~"),
    ("<pagedown>", "\x1b[6~"),
    ("<f1>", "\x1bOP"),
    ("<ctrl-c>", "\x03"),
    ("<ctrl-l>", "\x0c"),
    ("<ctrl-u>", "\x15"),
    ("<ctrl-z>", "\x1a"),
    ("<paste>", "\x1b[200~"),
    ("</paste>", "\x1b[201~"),
    ("<space>", " "),
    ("<lt>", "<"),
];

/// A way of leaving that a program does not choose.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Leave {
    /// The Ctrl-C key.
    CtrlC,
    /// `SIGINT`.
    Interrupt,
    /// `SIGTERM`.
    Terminate,
    /// `SIGHUP`, with the terminal still open.
    HangUp,
    /// The terminal goes away.
    CloseTerminal,
}

impl Leave {
    /// Every way.
    pub const ALL: [Leave; 5] =
        [Leave::CtrlC, Leave::Interrupt, Leave::Terminate, Leave::HangUp, Leave::CloseTerminal];
}

/// A program running on a pseudo-terminal. Dropping it kills the program.
pub struct Session {
    child: Box<dyn Child + Send + Sync>,
    /// The terminal's own end, until it is closed.
    terminal: Option<(Box<dyn MasterPty + Send>, File)>,
    emulator: vt100::Parser,
    output: Vec<u8>,
    home: TempDir,
}

fn pty_size(cols: u16, rows: u16) -> PtySize {
    PtySize { rows, cols, ..PtySize::default() }
}

impl Session {
    pub(crate) fn start(command: CommandBuilder, (width, height): (u16, u16), home: TempDir) -> Session {
        let pty = native_pty_system().openpty(pty_size(width, height)).expect("a pseudo-terminal");
        let child = pty.slave.spawn_command(command).expect("the program to start");
        // portable-pty's own writer would type Enter and Ctrl-D on being dropped.
        let descriptor: RawFd = pty.master.as_raw_fd().expect("a file descriptor");
        let file = FileDescriptor::dup(&descriptor).and_then(|copy| copy.as_file()).expect("a copy of it");
        let emulator = vt100::Parser::new(height, width, 0);
        Session { child, terminal: Some((pty.master, file)), emulator, output: Vec::new(), home }
    }

    /// The program's home and working folder.
    pub fn home(&self) -> &Path {
        self.home.path()
    }

    /// Types keys and pastes, spelled as in a script.
    pub fn send(&mut self, keys: &str) {
        let typed = NAMED_KEYS.iter().fold(keys.to_owned(), |keys, (name, bytes)| keys.replace(name, bytes));
        self.send_bytes(typed.as_bytes());
    }

    /// Types bytes as they are.
    pub fn send_bytes(&mut self, bytes: &[u8]) {
        self.file().write_all(bytes).expect("the keys to be written");
    }

    /// Types each piece after a pause, as a slow link would deliver them.
    pub fn send_pieces(&mut self, pieces: &[&str]) {
        for piece in pieces {
            std::thread::sleep(PAUSE);
            self.send_bytes(piece.as_bytes());
        }
    }

    /// Types `keys` again and again, with pauses, until `text` is on screen.
    #[track_caller]
    pub fn repeat_until(&mut self, keys: &str, text: &str) {
        let mut last = Instant::now();
        self.wait(&format!("{text:?}"), |session| {
            let is_shown = session.screen().contains(text);
            if !is_shown && last.elapsed() > 4 * PAUSE {
                session.send(keys);
                last = Instant::now();
            }
            is_shown.then_some(())
        });
    }

    /// Has the terminal act on `output`, as if another program had written it.
    pub fn disturb(&mut self, output: &[u8]) {
        self.drain();
        self.emulator.process(output);
    }

    /// Pastes as a terminal does: lines end in returns, and the text is marked only if the program has asked.
    pub fn paste(&mut self, text: &str) {
        let text = text.replace('\n', "\r");
        let is_marked = self.emulator.screen().bracketed_paste();
        self.send_bytes(if is_marked { format!("\x1b[200~{text}\x1b[201~") } else { text }.as_bytes());
    }

    /// Whether the program has asked for the mouse, as of the last wait.
    pub fn reports_mouse(&self) -> bool {
        self.emulator.screen().mouse_protocol_mode() != vt100::MouseProtocolMode::None
    }

    /// Presses and releases the left button in a cell, counted from 0. The program must have asked for it.
    #[track_caller]
    pub fn click(&mut self, x: u16, y: u16) {
        self.wait("the mouse to be asked for", |session| session.reports_mouse().then_some(()));
        let cell = format!("{};{}", x + 1, y + 1);
        self.send_bytes(format!("\x1b[<0;{cell}M\x1b[<0;{cell}m").as_bytes());
    }

    /// Waits until `text` is on screen, and clicks its first cell. No wide character may be left of it.
    #[track_caller]
    pub fn click_on(&mut self, text: &str) {
        let screen = self.wait_for(text);
        let find = |(y, line): (u16, &str)| Some((line[..line.find(text)?].chars().count() as u16, y));
        let (x, y) = (0..).zip(screen.lines()).find_map(find).expect("the text to be on one row");
        self.click(x, y);
    }

    /// Resizes the window.
    pub fn resize(&mut self, width: u16, height: u16) {
        self.drain();
        self.emulator.screen_mut().set_size(height, width);
        let (master, _) = self.terminal.as_ref().expect("an open terminal");
        master.resize(pty_size(width, height)).expect("the window to be resized");
    }

    /// Sends the program a signal.
    pub fn signal(&self, signal: Signal) {
        let pid = Pid::from_raw(self.pid() as i32).expect("a process id");
        kill_process(pid, signal).expect("the signal to be sent");
    }

    /// Closes the terminal under the program.
    pub fn hang_up(&mut self) {
        self.terminal = None;
    }

    /// The text on screen as of the last wait, a line for each row.
    pub fn screen(&self) -> String {
        let screen = self.emulator.screen();
        screen.rows(0, screen.size().1).map(|row| row.trim_end().to_owned()).collect::<Vec<_>>().join("\n")
    }

    /// One cell of the screen, with its style.
    pub fn cell(&self, x: u16, y: u16) -> vt100::Cell {
        self.emulator.screen().cell(y, x).expect("a cell on screen").clone()
    }

    /// Every byte that the program has written, as of the last wait.
    pub fn output(&self) -> &[u8] {
        &self.output
    }

    /// Waits until `text` is on screen, and gives the screen.
    #[track_caller]
    pub fn wait_for(&mut self, text: &str) -> String {
        self.wait_until(&format!("{text:?}"), |screen| screen.contains(text))
    }

    /// Waits until the screen passes a test, and gives the screen.
    #[track_caller]
    pub fn wait_until(&mut self, what: &str, mut passes: impl FnMut(&str) -> bool) -> String {
        self.wait(what, |session| Some(session.screen()).filter(|screen| passes(screen)))
    }

    /// Waits until the program ends, and gives its exit status. It must not have died of a signal.
    #[track_caller]
    pub fn wait_exit(&mut self) -> u32 {
        let status = self.wait("the program to end", |session| session.child.try_wait().expect("a status"));
        self.drain();
        assert_eq!(status.signal(), None, "the program was killed:\n{}", self.screen());
        status.exit_code()
    }

    /// Whether the terminal passes keys on as they are typed, without echoing them.
    pub fn is_raw(&self) -> bool {
        !self.local_modes().intersects(LocalModes::ICANON | LocalModes::ECHO)
    }

    /// Checks that the terminal is as a shell expects to find it.
    #[track_caller]
    pub fn assert_handed_back(&mut self) {
        self.drain();
        let (screen, shown) = (self.emulator.screen(), self.screen());
        let cooked = LocalModes::ICANON | LocalModes::ECHO | LocalModes::ISIG;
        assert!(self.local_modes().contains(cooked), "still in raw mode:\n{shown}");
        assert!(!screen.alternate_screen(), "still on the alternate screen:\n{shown}");
        assert!(!screen.hide_cursor(), "the cursor is still hidden:\n{shown}");
        assert!(!screen.bracketed_paste(), "pastes are still marked:\n{shown}");
        assert!(!self.reports_mouse(), "the mouse is still reported:\n{shown}");
        assert_eq!(screen.attributes_formatted(), b"\x1b[m", "a style is still set:\n{shown}");
    }

    /// Makes the program leave, and checks its exit status and the terminal it leaves behind.
    #[track_caller]
    pub fn leave(&mut self, way: Leave) {
        match way {
            Leave::CtrlC => self.send("<ctrl-c>"),
            Leave::Interrupt => self.signal(Signal::INT),
            Leave::Terminate => self.signal(Signal::TERM),
            Leave::HangUp => self.signal(Signal::HUP),
            Leave::CloseTerminal => self.hang_up(),
        }
        let expected = match way {
            Leave::CtrlC | Leave::Interrupt => 130,
            Leave::Terminate => 143,
            Leave::HangUp | Leave::CloseTerminal => 129,
        };
        assert_eq!(self.wait_exit(), expected, "the status after {way:?}:\n{}", self.screen());
        if way != Leave::CloseTerminal {
            self.assert_handed_back();
        }
    }

    /// Waits until the process has stopped, as after Ctrl-Z.
    #[track_caller]
    pub fn wait_stopped(&mut self) {
        self.wait("the program to stop", |session| session.is_stopped().then_some(()));
    }

    /// Presses Ctrl-Z, checks that the terminal is handed back, continues the program, and waits until it
    /// has drawn the same screen again. The screen must be still.
    #[track_caller]
    pub fn suspend_and_resume(&mut self) {
        self.wait_quiet(Duration::from_millis(300));
        let before = self.screen();
        self.send("<ctrl-z>");
        self.wait_stopped();
        self.assert_handed_back();
        self.signal(Signal::CONT);
        self.wait("the same screen again", |session| {
            let taken = session.is_raw() && session.emulator.screen().alternate_screen();
            (taken && session.screen() == before).then_some(())
        });
    }

    /// Checks that the program comes to rest: for half a second it writes nothing and, where the system
    /// can tell, is never woken.
    #[track_caller]
    pub fn assert_idle(&mut self) {
        self.wait_quiet(Duration::from_millis(500));
    }

    #[track_caller]
    fn wait_quiet(&mut self, span: Duration) {
        let (mut last, mut since) = (None, Instant::now());
        self.wait("the program to come to rest", |session| {
            let activity = Some((session.output.len(), session.scheduling()));
            if activity != last {
                (last, since) = (activity, Instant::now());
            }
            (since.elapsed() >= span).then_some(())
        });
    }

    /// Linux's account of how often, and for how long, each thread has run.
    fn scheduling(&self) -> Vec<String> {
        let threads = std::fs::read_dir(format!("/proc/{}/task", self.pid())).into_iter().flatten().flatten();
        let files = threads.flat_map(|thread| ["status", "schedstat"].map(|file| thread.path().join(file)));
        let text: String = files.filter_map(|file| std::fs::read_to_string(file).ok()).collect();
        let counts =
            |line: &&str| line.contains("ctxt_switches") || line.starts_with(|c: char| c.is_ascii_digit());
        text.lines().filter(counts).map(str::to_owned).collect()
    }

    fn is_stopped(&self) -> bool {
        let pid = self.pid().to_string();
        match std::fs::read_to_string(format!("/proc/{pid}/status")) {
            Ok(status) => status.contains("State:\tT"),
            Err(_) => (Command::new("ps").args(["-o", "state=", "-p", &pid]).output())
                .is_ok_and(|listed| listed.stdout.starts_with(b"T")),
        }
    }

    fn pid(&self) -> u32 {
        self.child.process_id().expect("a process id")
    }

    fn file(&self) -> &File {
        &self.terminal.as_ref().expect("an open terminal").1
    }

    fn local_modes(&self) -> LocalModes {
        tcgetattr(self.file()).expect("the terminal's modes").local_modes
    }

    #[track_caller]
    fn wait<T>(&mut self, what: &str, mut found: impl FnMut(&mut Session) -> Option<T>) -> T {
        let start = Instant::now();
        loop {
            self.drain();
            if let Some(found) = found(self) {
                return found;
            }
            assert!(start.elapsed() < TIMEOUT, "gave up waiting for {what}. The screen:\n{}", self.screen());
            std::thread::sleep(Duration::from_millis(5));
        }
    }

    /// Reads until the program pauses, so that a frame is seldom seen half drawn.
    fn drain(&mut self) {
        let Some((_, file)) = &mut self.terminal else { return };
        let (start, mut bytes) = (Instant::now(), [0; 16 * 1024]);
        while start.elapsed() < Duration::from_millis(500)
            && poll(&mut [PollFd::new(&*file, PollFlags::IN)], Some(&GLANCE)) != Ok(0)
            && let Ok(count @ 1..) = file.read(&mut bytes)
        {
            self.emulator.process(&bytes[..count]);
            self.output.extend_from_slice(&bytes[..count]);
        }
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        if let Ok(None) = self.child.try_wait() {
            self.signal(Signal::KILL);
            let _ = self.child.wait();
        }
    }
}
