//! The game's events, for sound and effects.
//!
//! A rollback runs frames again, and each run sends its events again. A feed remembers what it has told of the frames
//! that are not yet confirmed. A rewind withdraws those events, and an equal event from a later run reinstates one.
//! What is still withdrawn some frames after its own was confirmed never happened.

use crate::{Error, wire};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use sinew::reflect::StoredType;
use sinew::{Event, Resource, World};
use std::collections::VecDeque;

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
/// Two runs send the same event if the values are equal, even if a correction has made it earlier, or up to 8
/// frames later. So leave out
/// of an event's `PartialEq` what a correction may shift a little, such as the exact place of a hit.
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
    unconfirmed: Vec<Unconfirmed<E>>,
    unread: VecDeque<Heard<E>>,
    /// On a server, the events that its mirrors have yet to be sent.
    unsent: Option<Vec<E>>,
}

struct Unconfirmed<E> {
    frame: u32,
    event: E,
    is_withdrawn: bool,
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
        world.insert_resource(Feed::<E> { unconfirmed: Vec::new(), unread: VecDeque::new(), unsent: None });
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
                // So many wait only if the server is gone.
                feed.unsent.take_if(|unsent| unsent.len() > 16 * MAX_UNREAD);
                feed.unsent.iter_mut().for_each(|unsent| unsent.extend_from_slice(&sent));
                sent.into_iter().for_each(|event| feed.tell(Heard::Confirmed(event)));
            }
            Step::Ran(frame) => sent.into_iter().for_each(|event| feed.note(frame, event)),
            Step::RanAgain => {}
            Step::Rewound(frame) => {
                feed.unconfirmed.iter_mut().for_each(|it| it.is_withdrawn |= it.frame >= frame)
            }
            Step::Confirmed(frames) => feed.settle(frames),
            Step::Ended => {
                feed.unconfirmed.iter_mut().for_each(|it| it.is_withdrawn = true);
                feed.settle(u32::MAX);
            }
        }
    }

    fn note(&mut self, frame: u32, event: E) {
        let equals = self.unconfirmed.iter_mut().filter(|it| it.is_withdrawn && it.event == event);
        match equals.min_by_key(|it| it.frame.abs_diff(frame)) {
            Some(same) => *same = Unconfirmed { frame, event, is_withdrawn: false, is_told: same.is_told },
            None => self.unconfirmed.push(Unconfirmed { frame, event, is_withdrawn: false, is_told: false }),
        }
    }

    fn settle(&mut self, confirmed_frames: u32) {
        self.unconfirmed.sort_by_key(|it| it.frame);
        for mut it in std::mem::take(&mut self.unconfirmed) {
            if it.frame + if it.is_withdrawn { MAX_SHIFT } else { 0 } < confirmed_frames {
                match (it.is_told, it.is_withdrawn) {
                    (true, false) => self.tell(Heard::Upheld(it.event)),
                    (true, true) => self.tell(Heard::Cancelled(it.event)),
                    (false, false) => self.tell(Heard::Confirmed(it.event)),
                    (false, true) => {}
                }
                continue;
            }
            if !it.is_told && !it.is_withdrawn {
                it.is_told = true;
                self.tell(Heard::Predicted(it.event.clone()));
            }
            self.unconfirmed.push(it);
        }
    }

    fn take_unsent(world: &mut World) -> Result<Option<Vec<u8>>, Error> {
        let unsent = world.resource_mut::<Feed<E>>().ok().and_then(|feed| feed.unsent.replace(Vec::new()));
        unsent.filter(|events| !events.is_empty()).map(|events| wire::encode(&events)).transpose()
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

/// A feed, without its type.
#[derive(Clone, Copy)]
struct Listener {
    name: &'static str,
    follow: fn(&mut World, Step),
    take_unsent: fn(&mut World) -> Result<Option<Vec<u8>>, Error>,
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
pub(crate) fn take_unsent(world: &mut World) -> Result<Vec<SentEvents>, Error> {
    follow(world, Step::RanCertain);
    let mut all = Vec::new();
    for Listener { name, take_unsent, .. } in listeners(world) {
        all.extend(take_unsent(world)?.map(|bytes| SentEvents { name: name.to_owned(), bytes }));
    }
    Ok(all)
}

/// Gives a server's events to their feed, if the world has one. Gives `None` if they cannot be decoded.
pub(crate) fn hear_sent(world: &mut World, events: &SentEvents) -> Option<()> {
    let listener = listeners(world).into_iter().find(|listener| listener.name == events.name);
    listener.map_or(Some(()), |listener| (listener.hear_sent)(world, &events.bytes))
}
