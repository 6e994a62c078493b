//! The game's events, for sound and effects.
//!
//! A rollback runs frames again, and each run sends its events again. A feed remembers what it has told of the frames
//! that are not yet confirmed. A rewind withdraws those events, and an equal event from a later run reinstates one.
//! What is still withdrawn some frames after its own was confirmed never happened.

use crate::{Error, wire};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use sinew::reflect::StoredType;
use sinew::{Event, Resource, World};
use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Weak};

const READER: &str = "sinew-net/feed";
const MAX_UNREAD: usize = 4096;
/// How many frames later than it was predicted an event may come, and be the same one.
const MAX_SHIFT: u32 = 8;

/// News of one event. Each event that happens is heard first as `Predicted` or as `Confirmed`, and only once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Heard<E> {
    /// It happened in a frame that may be rolled back. `Upheld` or `Cancelled` will follow.
    Predicted(E),
    /// It happened for certain, and had not been predicted.
    Confirmed(E),
    /// It was predicted, and is now certain.
    Upheld(E),
    /// It was predicted, and never happened.
    Cancelled(E),
}

impl<E> Heard<E> {
    /// The event, if this is the first news of it: the moment for a spark or a sound.
    pub fn first(self) -> Option<E> {
        match self {
            Heard::Predicted(event) | Heard::Confirmed(event) => Some(event),
            Heard::Upheld(_) | Heard::Cancelled(_) => None,
        }
    }

    /// The event, if it has just become certain: the moment for what cannot be taken back.
    pub fn certain(self) -> Option<E> {
        match self {
            Heard::Confirmed(event) | Heard::Upheld(event) => Some(event),
            Heard::Predicted(_) | Heard::Cancelled(_) => None,
        }
    }
}

/// A local resource with the news of one type of event. A local system takes it as `ResMut<Feed<E>>`.
///
/// Two runs send the same event if the values are equal, even if a correction has made it earlier, or up to 8 frames
/// later. So leave out of an event's `PartialEq` what a correction may shift a little, such as the exact place of a hit.
///
/// An event that a rollback repeats costs one comparison. One that it adds or moves is compared with all that it undid.
///
/// ```
/// use sinew::prelude::*;
/// use sinew_net::{Feed, Heard, Inputs, run_frame};
///
/// #[derive(Event, Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
/// struct Jumped(usize);
///
/// let mut schedule = Schedule::new();
/// schedule.add(|inputs: Ctx<Inputs<bool>>, mut jumps: EventWriter<Jumped>| {
///     jumps.send_all(inputs.iter().filter(|(_, jump)| **jump).map(|(player, _)| Jumped(player)));
/// });
/// let mut world = World::new();
/// Feed::<Jumped>::add_to(&mut world);
///
/// run_frame(&mut world, &mut schedule, Inputs::new([Some(false), Some(true)]))?;
/// assert!(world.resource_mut::<Feed<Jumped>>()?.drain().eq([Heard::Confirmed(Jumped(1))]));
/// # Ok::<(), sinew_net::Error>(())
/// ```
#[derive(Resource)]
#[resource(local)]
pub struct Feed<E: Event> {
    /// In the order of their frames.
    unconfirmed: Vec<Unconfirmed<E>>,
    /// Those that were told and then rewound, by frame.
    withdrawn: BTreeMap<u32, VecDeque<E>>,
    unread: VecDeque<Heard<E>>,
    /// On a server, the events that its mirrors have yet to be sent.
    unsent: Vec<E>,
    server: Weak<Subscription>,
}

struct Unconfirmed<E> {
    frame: u32,
    event: E,
    is_told: bool,
}

impl<E: Event + Clone + PartialEq + Serialize + DeserializeOwned> Feed<E> {
    /// Adds the feed to a world, and registers its event. Call it before a session starts, and on a server as well as
    /// on its mirrors.
    pub fn add_to(world: &mut World) {
        if world.has_resource::<Feed<E>>() {
            return;
        }
        world.register_event::<E>();
        world.reader(READER).events::<E>().for_each(drop);
        world.insert_resource(Feed::<E> {
            unconfirmed: Vec::new(),
            withdrawn: BTreeMap::new(),
            unread: VecDeque::new(),
            unsent: Vec::new(),
            server: Weak::new(),
        });
        world.resource_or_insert_with(Listeners::default).0.push(Listener {
            name: StoredType::event::<E>().name(),
            follow: Feed::<E>::follow,
            take_unsent: Feed::<E>::take_unsent,
            hear_sent: Feed::<E>::hear_sent,
        });
    }

    /// Takes the news so far, oldest first. A feed that is not drained keeps the latest 4,096.
    pub fn drain(&mut self) -> impl Iterator<Item = Heard<E>> {
        self.unread.drain(..)
    }

    fn tell(&mut self, news: Heard<E>) {
        if self.unread.len() == MAX_UNREAD {
            self.unread.pop_front();
        }
        self.unread.push_back(news);
    }

    fn follow(world: &mut World, step: Step) {
        let sent: Vec<E> = match step {
            Step::RanCertain | Step::Ran(_) | Step::RanAgain => {
                world.reader(READER).events().cloned().collect()
            }
            Step::Rewound(_) | Step::Confirmed(_) | Step::Ended => Vec::new(),
        };
        let Ok(feed) = world.resource_mut::<Feed<E>>() else { return };
        match step {
            Step::RanCertain => {
                match feed.server.strong_count() {
                    0 => feed.unsent.clear(),
                    _ => feed.unsent.extend_from_slice(&sent),
                }
                sent.into_iter().for_each(|event| feed.tell(Heard::Confirmed(event)));
            }
            Step::Ran(frame) => feed.note(frame, sent),
            Step::RanAgain => {}
            Step::Rewound(frame) => feed.withdraw_from(frame),
            Step::Confirmed(frames) => feed.settle(frames),
            Step::Ended => {
                feed.withdraw_from(0);
                feed.settle(u32::MAX);
            }
        }
    }

    fn withdraw_from(&mut self, frame: u32) {
        let first = self.unconfirmed.partition_point(|it| it.frame < frame);
        for it in self.unconfirmed.drain(first..).rev().filter(|it| it.is_told) {
            self.withdrawn.entry(it.frame).or_default().push_front(it.event);
        }
    }

    fn note(&mut self, frame: u32, events: Vec<E>) {
        let mut nearest_first = Vec::from_iter(&mut self.withdrawn);
        nearest_first.sort_by_key(|(other, _)| other.abs_diff(frame));
        for event in events {
            let is_told = nearest_first.iter_mut().any(|(_, withdrawn)| {
                let Some(at) = withdrawn.iter().position(|it| *it == event) else { return false };
                // Events mostly come again in the same order, so the next search starts after this one.
                withdrawn.rotate_left(at);
                withdrawn.pop_front().is_some()
            });
            self.unconfirmed.push(Unconfirmed { frame, event, is_told });
        }
    }

    fn settle(&mut self, confirmed_frames: u32) {
        let recent = self.withdrawn.split_off(&confirmed_frames.saturating_sub(MAX_SHIFT));
        let expired = std::mem::replace(&mut self.withdrawn, recent);
        expired.into_values().flatten().for_each(|event| self.tell(Heard::Cancelled(event)));
        for it in std::mem::take(&mut self.unconfirmed) {
            if it.frame < confirmed_frames {
                self.tell(if it.is_told { Heard::Upheld(it.event) } else { Heard::Confirmed(it.event) });
                continue;
            }
            if !it.is_told {
                self.tell(Heard::Predicted(it.event.clone()));
            }
            self.unconfirmed.push(Unconfirmed { is_told: true, ..it });
        }
    }

    fn take_unsent(world: &mut World, server: &Arc<Subscription>) -> Result<Option<Vec<u8>>, Error> {
        let Ok(feed) = world.resource_mut::<Feed<E>>() else { return Ok(None) };
        feed.server = Arc::downgrade(server);
        let unsent = std::mem::take(&mut feed.unsent);
        (!unsent.is_empty()).then(|| wire::encode(&unsent)).transpose()
    }

    fn hear_sent(world: &mut World, bytes: &[u8]) -> Option<()> {
        let events: Vec<E> = wire::decode(bytes)?;
        if let Ok(feed) = world.resource_mut::<Feed<E>>() {
            events.into_iter().for_each(|event| feed.tell(Heard::Confirmed(event)));
        }
        Some(())
    }
}

/// What has just happened to a world.
#[derive(Clone, Copy)]
pub(crate) enum Step {
    /// It ran a frame that cannot be rolled back.
    RanCertain,
    /// It ran this frame, which was not yet confirmed.
    Ran(u32),
    /// It ran a confirmed frame once more, on the way from an old snapshot.
    RanAgain,
    /// It went back to the start of this frame.
    Rewound(u32),
    /// This many of its frames are now final.
    Confirmed(u32),
    /// Its session is over, so nothing more of it will be confirmed.
    Ended,
}

/// One frame's events of one type, on their way to mirrors.
#[derive(Serialize, Deserialize)]
pub(crate) struct SentEvents {
    name: String,
    bytes: Vec<u8>,
}

/// A server holds one, and feeds keep events for it for as long as it does.
pub(crate) struct Subscription;

type TakeUnsent = fn(&mut World, &Arc<Subscription>) -> Result<Option<Vec<u8>>, Error>;

/// A feed, without its type.
#[derive(Clone, Copy)]
struct Listener {
    name: &'static str,
    follow: fn(&mut World, Step),
    take_unsent: TakeUnsent,
    hear_sent: fn(&mut World, &[u8]) -> Option<()>,
}

#[derive(Resource, Default)]
#[resource(local, name = "sinew_net.Listeners")]
struct Listeners(Vec<Listener>);

fn listeners(world: &World) -> Vec<Listener> {
    world.resource::<Listeners>().map(|all| all.0.clone()).unwrap_or_default()
}

/// Keeps every feed of the world in step with it.
pub(crate) fn follow(world: &mut World, step: Step) {
    listeners(world).into_iter().for_each(|listener| (listener.follow)(world, step));
}

/// The events since the last call. Feeds keep none for it until the first.
pub(crate) fn take_unsent(world: &mut World, server: &Arc<Subscription>) -> Result<Vec<SentEvents>, Error> {
    follow(world, Step::RanCertain);
    let mut all = Vec::new();
    for Listener { name, take_unsent, .. } in listeners(world) {
        all.extend(take_unsent(world, server)?.map(|bytes| SentEvents { name: name.to_owned(), bytes }));
    }
    Ok(all)
}

/// Gives a server's events to their feed, if the world has one. Gives `None` if they cannot be decoded.
pub(crate) fn hear_sent(world: &mut World, events: &SentEvents) -> Option<()> {
    let listener = listeners(world).into_iter().find(|listener| listener.name == events.name);
    listener.map_or(Some(()), |listener| (listener.hear_sent)(world, &events.bytes))
}
