//! Applies what observers queued, when the outermost operation ends.
//!
//! An observer runs in the middle of a change, when the world may only be read. So it queues commands, and those
//! may set off more observers, round after round, until none is left or the chain looks endless.

use super::rows;
use crate::error::Error;
use crate::relation::Call;
use crate::world::World;

/// A chain is endless once it is this many rounds deep, each applying what the one before queued,
/// plus one for each entity so that an event can climb any tree...
const MAX_ROUNDS: usize = 100_000;
/// ...or once it has applied this many commands, plus `FAN_OUT` for each in its first round and
/// `PER_ENTITY` for each entity.
const MAX_COMMANDS: usize = 1_000_000;
const FAN_OUT: usize = 64;
const PER_ENTITY: usize = 8;
const MAX_STRAY_ERRORS: usize = 1024;

#[inline]
pub(super) fn run_and_settle<R>(
    world: &mut World,
    change: impl FnOnce(&mut World) -> R,
) -> (R, Option<Box<Error>>) {
    world.storage.check_copy();
    if world.observers.are_rows_stale {
        rows::find_anew(world);
    }
    if world.observers.is_empty() || world.observers.is_busy() {
        return (change(world), None);
    }
    // A world that was swapped away in the middle of an operation may still hold commands.
    end_operation(world);
    world.observers.changing = true;
    // It also ends after a panic, and what is still queued then never runs.
    let mut world = scopeguard::guard(world, end_operation);
    (change(&mut world), settle(&mut world))
}

#[inline]
fn end_operation(world: &mut World) {
    world.observers.changing = false;
    if world.observers.has_queued {
        drop_queued(world);
    }
}

#[inline(never)]
fn drop_queued(world: &mut World) {
    if !world.observers.is_busy() {
        world.observers.queues.iter_mut().flatten().for_each(|queue| queue.clear());
        world.observers.has_queued = false;
    }
}

#[inline]
fn settle(world: &mut World) -> Option<Box<Error>> {
    if world.observers.are_rows_in_doubt {
        rows::settle(world);
    }
    if world.observers.has_queued { apply_queued(world) } else { None }
}

#[inline(never)]
fn apply_queued(world: &mut World) -> Option<Box<Error>> {
    let call = Call::default();
    (world.observers.changing, world.observers.settling) = (false, call.caller());
    if world.scopes.parent().is_some() {
        // What an observer spawns is not the business of its caller's scope.
        world.scopes.enter(None, &call);
    }
    let settled = apply_rounds(world, false);
    // The caller may be the game, which must not learn how local observers fared.
    if let Err(error) = apply_rounds(world, true) {
        keep_error(world, error);
    }
    settled.err().map(Box::new)
}

#[inline]
fn apply_rounds(world: &mut World, is_local: bool) -> Result<(), Error> {
    let mut budget = MAX_COMMANDS.saturating_add(world.observers.queued(is_local).saturating_mul(FAN_OUT));
    budget = budget.saturating_add(world.len().saturating_mul(PER_ENTITY));
    let max_rounds = MAX_ROUNDS.saturating_add(world.len());
    let mut rounds = 0;
    while world.observers.queued(is_local) > 0 {
        let mut round = world.observers.lend_queue(is_local);
        if rounds == max_rounds || round.len() > budget {
            let subject = if is_local { "a local component" } else { world.observers.last_subject };
            return Err(Error::EndlessChain { rounds, subject });
        }
        rounds += 1;
        budget -= round.len();
        for error in round.flush_as(world, is_local) {
            keep_error(world, error);
        }
        if world.observers.are_rows_in_doubt {
            rows::settle(world);
        }
        if world.observers.queued(is_local) == 0 {
            // Keeps the memory for the next operation.
            world.observers.queues[usize::from(is_local)] = Some(round);
        }
    }
    Ok(())
}

#[cold]
pub(crate) fn keep_error(world: &mut World, error: Error) {
    if world.observers.stray_errors.len() < MAX_STRAY_ERRORS {
        world.observers.stray_errors.push(error);
    }
}
