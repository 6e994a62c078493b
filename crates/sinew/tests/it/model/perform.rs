//! What each operation does to a real world, directly or as a command.

use super::expect::Answer;
use super::op::{Loop, NUMBERS, Op, Sight, counted_up};
use super::oracle::Fault;
use super::types::*;
use crate::support::{Log, Ping, Score, sorted};
use sinew::QueryFilter;
use sinew::prelude::*;

pub fn fault_of(error: &Error) -> Fault {
    match error {
        Error::NoSuchEntity(_) => Fault::Dead,
        Error::Cycle { .. } => Fault::Cycle,
        Error::NotRelated { .. } => Fault::NotRelated,
        Error::TargetInUse { .. } => Fault::InUse,
        Error::DuplicateName { .. } => Fault::NameTaken,
        other => panic!("the model knows no such error: {other}"),
    }
}

fn count_up<T: Numbered>(value: &mut T) {
    *value = T::of(counted_up(value.number()));
}

fn answer(value: Option<impl Numbered>) -> Answer {
    Answer::number(value.map(|value| value.number()))
}

/// The three ways to read changes have code of their own, and must agree, also on the order.
fn changes<F: QueryFilter>(world: &mut World, reader: &str) -> Vec<Entity> {
    let (mut query, mut visited) = (world.reader(reader).query::<Entity, F>(), Vec::new());
    query.for_each(|entity| visited.push(entity));
    assert!(query.iter().eq(visited.iter().copied()) && query.len() == visited.len());
    assert!(visited.iter().all(|&entity| query.contains(entity)));
    visited
}

/// Adds each new entity to `made`, a tree depth first.
pub fn perform(world: &mut World, op: Op, made: &mut Vec<Entity>) -> Result<Answer, Error> {
    // Removing answers `None` for the dead, where its command fails.
    let alive =
        |world: &World, entity| world.contains(entity).then_some(()).ok_or(Error::NoSuchEntity(entity));
    let mut roots = Vec::new();
    match op {
        Op::Spawn(kind, number) => made.push(with_kind!(kind, T => world.spawn(T::of(number)))),
        Op::SpawnBundle(shape, number) => made.push(with_shape!(shape, T => world.spawn(T::of(number)))),
        Op::SpawnPrefab(shape, number) => {
            made.push(with_shape!(shape, T => world.spawn_prefab(T::of(number))))
        }
        Op::SpawnBatch(shape, count) => {
            made.extend(
                with_shape!(shape, T => world.spawn_batch((0..count as i32).map(|at| T::of(at % NUMBERS)))),
            );
        }
        Op::Insert(entity, kind, number) => with_kind!(kind, T => world.insert(entity, T::of(number))?),
        Op::InsertBundle(entity, shape, number) => {
            with_shape!(shape, T => world.insert(entity, T::of(number))?)
        }
        Op::Remove(entity, kind) => {
            let old = with_kind!(kind, T => answer(world.remove::<T>(entity)));
            return alive(world, entity).map(|()| old);
        }
        Op::RemoveBundle(entity, shape) => {
            let old = with_shape!(shape, T => answer(world.remove::<T>(entity)));
            return alive(world, entity).map(|()| old);
        }
        Op::Take(entity, shape) => {
            let old = with_shape!(shape, T => answer(world.take::<T>(entity)));
            return alive(world, entity).map(|()| old);
        }
        Op::Despawn(entity) => world.despawn(entity)?,
        Op::DespawnTagged => _ = world.despawn_all::<With<Tag>>()?,
        Op::Clear => world.clear(),
        Op::SetTreeEnabled(root, true) => world.enable_tree(root)?,
        Op::SetTreeEnabled(root, false) => world.disable_tree(root)?,
        Op::Write(entity, kind, number) => {
            return Ok(with_data!(kind, T => {
                answer(world.get_mut::<T>(entity).map(|value| std::mem::replace(value, T::of(number))))
            }));
        }
        Op::WriteUntagged(kind, style) => with_data!(kind, T => {
            let mut query = world.query_mut::<&mut T>().filter::<Without<Tag>>();
            match style {
                Loop::For => for value in query { count_up(value) },
                Loop::ForEach => query.for_each(count_up),
                Loop::Chunks => query.for_each_chunk(|values| values.iter_mut().for_each(count_up)),
                Loop::Parallel => query.par_for_each(count_up),
            }
        }),
        Op::WriteMarked(kind) => {
            with_data!(kind, T => world.query_mut::<&mut T>().filter::<With<SparseTag>>().for_each(count_up));
        }
        Op::WriteEqual(kind, number) => {
            with_data!(kind, T => world.query_mut::<Mut<T>>().for_each(|mut value| {
                if value.number() == number {
                    count_up(&mut *value);
                }
            }))
        }
        Op::Cascade => world.query_mut::<&mut A>().cascade::<ChildOf>(|own, above| {
            own.0 = above.map_or(own.0, |above| counted_up(above.0));
        }),
        Op::Relate(source, link, number, target) => {
            with_link!(link, R => world.relate(source, R::of(number), target)?);
        }
        Op::Unrelate(source, link, target) => {
            let old = with_link!(link, R => answer(world.unrelate::<R>(source, target)?));
            return alive(world, source).and(alive(world, target)).map(|()| old);
        }
        Op::Reorder(source, link, target, at) => {
            with_link!(link, R => world.reorder::<R>(source, target, at)?)
        }
        Op::WriteLink(source, number, target) => {
            world.relation_mut::<Likes>(source, target).into_iter().for_each(|likes| *likes.0 = number);
        }
        Op::Name(entity, name) => world.set_name(entity, name)?,
        Op::Unname(entity) => _ = world.remove_name(entity),
        Op::Instantiate(prefab) => roots.push(world.instantiate(prefab)?),
        Op::InstantiateMany(prefab, count) => roots = world.instantiate_many(prefab, count)?,
        Op::CloneEntity(original) => roots.push(world.clone_entity(original)?),
        Op::Read(reader, kind, sight) => {
            return Ok(Answer::Entities(sorted(with_data!(kind, T => match sight {
                Sight::Added => changes::<Added<T>>(world, reader),
                Sight::Changed => changes::<Changed<T>>(world, reader),
                Sight::Removed => world.reader(reader).removed::<T>().collect(),
            }))));
        }
        Op::Forget(reader) => _ = world.forget_reader(reader),
        Op::Find(kind, number) => {
            return Ok(Answer::Entities(with_data!(kind, T => {
                world.add_index::<T>();
                world.find(&T::of(number))?.collect()
            })));
        }
        Op::Send(number) => world.send(Ping(number)),
        Op::ReadEvents => {
            return Ok(Answer::Numbers(world.reader("post").events::<Ping>().map(|ping| ping.0).collect()));
        }
        Op::SetScore(Some(score)) => {
            return Ok(Answer::number(world.insert_resource(Score(score)).map(|old| old.0)));
        }
        Op::SetScore(None) => return Ok(Answer::number(world.remove_resource::<Score>().map(|old| old.0))),
        Op::Shrink => world.shrink_to_fit(),
    }
    made.extend(
        roots.into_iter().flat_map(|root| [root].into_iter().chain(world.descendants::<ChildOf>(root))),
    );
    Ok(Answer::Nothing)
}

pub fn queue(commands: &mut CommandBuffer, op: Op, made: &Log<Entity>) {
    let made = made.clone();
    let record = move |_: &mut World, entity| {
        made.push(entity);
        Ok(())
    };
    match op {
        Op::Spawn(kind, number) => _ = with_kind!(kind, T => commands.spawn(T::of(number))).then(record),
        Op::SpawnBundle(shape, number) => {
            _ = with_shape!(shape, T => commands.spawn(T::of(number))).then(record)
        }
        Op::Insert(entity, kind, number) => with_kind!(kind, T => commands.insert(entity, T::of(number))),
        Op::InsertBundle(entity, shape, number) => {
            with_shape!(shape, T => commands.insert(entity, T::of(number)))
        }
        Op::Remove(entity, kind) => with_kind!(kind, T => commands.remove::<T>(entity)),
        Op::RemoveBundle(entity, shape) => with_shape!(shape, T => commands.remove::<T>(entity)),
        Op::Despawn(entity) => commands.despawn(entity),
        Op::SetTreeEnabled(root, true) => commands.enable_tree(root),
        Op::SetTreeEnabled(root, false) => commands.disable_tree(root),
        Op::Relate(source, link, number, target) => {
            with_link!(link, R => commands.relate(source, R::of(number), target))
        }
        Op::Unrelate(source, link, target) => with_link!(link, R => commands.unrelate::<R>(source, target)),
        Op::Reorder(source, link, target, at) => {
            with_link!(link, R => commands.reorder::<R>(source, target, at))
        }
        Op::Name(entity, name) => commands.set_name(entity, name),
        other => unreachable!("{other:?} has no command"),
    }
}
