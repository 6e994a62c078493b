//! A world and what outlives a panic beside it, and what each operation does to them.

use super::audit::{self, Contents};
use super::op::{Edit, Link, NUMBERS, Nth, Op, Shape, Watch};
use super::values::*;
use sinew::Executor;
use sinew::prelude::*;

macro_rules! with_shape {
    ($shape:expr, $T:ident => $body:expr) => {
        match $shape {
            Shape::InTable => {
                type $T = InTable;
                $body
            }
            Shape::InSet => {
                type $T = InSet;
                $body
            }
            Shape::Needy => {
                type $T = Needy;
                $body
            }
            Shape::EmptyInTable => {
                type $T = EmptyInTable;
                $body
            }
            Shape::EmptyInSet => {
                type $T = EmptyInSet;
                $body
            }
            Shape::TwoInTable => {
                type $T = (InTable, Second);
                $body
            }
            Shape::Mixed => {
                type $T = Mixed;
                $body
            }
        }
    };
}

macro_rules! with_link {
    ($link:expr, $R:ident => $body:expr) => {
        match $link {
            Link::ChildOf => {
                type $R = ChildOf;
                $body
            }
            Link::Likes => {
                type $R = Likes;
                $body
            }
            Link::PartOf => {
                type $R = PartOf;
                $body
            }
            Link::Knows => {
                type $R = Knows;
                $body
            }
        }
    };
}

type Mixed = (InTable, InSet, EmptyInTable, Second, EmptyInSet);

pub struct Scene {
    pub world: World,
    /// The newest comes first. Each is kept with what the world held at the time.
    pub snapshots: Vec<(Snapshot, Contents)>,
    #[cfg(feature = "serde")]
    pub save: Option<(Vec<u8>, Contents)>,
    pub commands: CommandBuffer,
    schedule: Schedule,
}

impl Scene {
    pub fn new(entities: usize) -> Scene {
        let mut world = blank_world();
        world.spawn_batch((0..entities).map(|at| Mixed::of(at as u8 % NUMBERS)));
        Scene {
            world,
            snapshots: Vec::new(),
            #[cfg(feature = "serde")]
            save: None,
            commands: CommandBuffer::new(),
            schedule: schedule(),
        }
    }

    /// An operation may be refused, as for a cycle or a dead entity, which is as good a step as any.
    pub fn perform(&mut self, op: &Op) {
        let world = &mut self.world;
        match *op {
            Op::Direct(edit) => apply(world, edit),
            Op::Queued(ref edits) => {
                edits.iter().for_each(|&edit| queue(&mut self.commands, world, edit));
                self.commands.apply(world);
            }
            Op::SpawnBatch(shape, count) => with_shape!(shape, T => {
                let numbers = (0..count).inspect(|_| may_panic(Call::Iterator));
                world.spawn_batch(numbers.map(|at| T::of(at % NUMBERS)));
            }),
            Op::SpawnPrefab(shape, number) => with_shape!(shape, T => _ = world.spawn_prefab(T::of(number))),
            Op::InstantiateMany(prefab, count) => _ = world.instantiate_many(nth(world, prefab), count),
            Op::DespawnAllInSet => _ = world.despawn_all::<With<InSet>>(),
            Op::Clear => world.clear(),
            Op::Shrink => world.shrink_to_fit(),
            Op::Observe(watch) => observe(world, watch),
            Op::Send(number) => world.send(Message::of(number)),
            Op::Trigger(entity, number) => _ = world.trigger(nth(world, entity), Message::of(number)),
            Op::RemoveResource => _ = world.remove_resource::<Setting>(),
            Op::LendResource => {
                _ = world.with_resource(|world, setting: &mut Setting| {
                    world.insert_resource(setting.clone());
                    may_panic(Call::System);
                });
            }
            Op::ReadChanges => audit::readers(world),
            Op::Find(number) => audit::indexes(world, number),
            Op::RunSystems => _ = self.schedule.run(world).unwrap(),
            Op::Snapshot => {
                self.snapshots.insert(0, (world.snapshot().unwrap(), audit::contents(world)));
                self.snapshots.truncate(3);
            }
            Op::DropSnapshot(at) => _ = (at < self.snapshots.len()).then(|| self.snapshots.remove(at)),
            Op::Restore(at) => {
                if let Some((snapshot, _)) = self.snapshots.get(at) {
                    world.restore(snapshot).unwrap();
                }
            }
            Op::RestoreEntity(at, entity) => {
                if let Some((snapshot, _)) = self.snapshots.get(at) {
                    let entity = snapshot.entities().nth(entity % snapshot.len().max(1));
                    _ = world.restore_entity(entity.unwrap_or(Entity::PLACEHOLDER), snapshot);
                }
            }
            Op::Revive(entity) => {
                let entity = nth(world, entity);
                if let Ok(alone) = world.snapshot_of(entity) {
                    world.despawn(entity).unwrap();
                    _ = world.restore_entity(entity, &alone);
                }
            }
            Op::Diff(at) => {
                if let Some((earlier, _)) = self.snapshots.get(at) {
                    _ = earlier.diff(&self.snapshots[0].0);
                }
            }
            Op::ReplaceWorld => drop(std::mem::replace(world, blank_world())),
            #[cfg(feature = "serde")]
            Op::Save(format) => {
                let mut file = Vec::new();
                world.write_to(&mut file, format).unwrap();
                self.save = Some((file, audit::contents(world)));
            }
            #[cfg(feature = "serde")]
            Op::Load => self.save.iter().for_each(|(file, _)| world.read_from(&file[..]).unwrap()),
            #[cfg(feature = "serde")]
            Op::Checksum => _ = world.checksum().unwrap(),
        }
    }
}

fn blank_world() -> World {
    #[cfg_attr(not(feature = "serde"), expect(unused_mut))]
    let mut world = World::new();
    #[cfg(feature = "serde")]
    {
        world.register::<InTable>();
        world.register::<InSet>();
        world.register::<Needy>();
        world.register::<Second>();
        world.register::<EmptyInTable>();
        world.register::<EmptyInSet>();
        world.register_relation::<Likes>();
        world.register_relation::<PartOf>();
        world.register_relation::<Knows>();
        world.register_resource::<Setting>();
        world.register_event::<Message>();
    }
    world
}

fn nth(world: &World, nth: Nth) -> Entity {
    world.entities().nth(nth % world.len().max(1)).unwrap_or(Entity::PLACEHOLDER)
}

fn first_target<R: Relation>(world: &World, source: Entity) -> Entity {
    world.targets::<R>(source).next().unwrap_or(source)
}

fn apply(world: &mut World, edit: Edit) {
    match edit {
        Edit::Spawn(shape, number) => with_shape!(shape, T => _ = world.spawn(T::of(number))),
        Edit::Insert(entity, shape, number) => {
            with_shape!(shape, T => _ = world.insert(nth(world, entity), T::of(number)))
        }
        Edit::Remove(entity, shape) => with_shape!(shape, T => _ = world.remove::<T>(nth(world, entity))),
        Edit::Despawn(entity) => _ = world.despawn(nth(world, entity)),
        Edit::Relate(source, link, number, target) => {
            with_link!(link, R => _ = world.relate(nth(world, source), R::of(number), nth(world, target)))
        }
        Edit::Unrelate(source, link) => {
            let source = nth(world, source);
            with_link!(link, R => _ = world.unrelate::<R>(source, first_target::<R>(world, source)))
        }
        Edit::Instantiate(prefab) => _ = world.instantiate(nth(world, prefab)),
        Edit::CloneEntity(original) => _ = world.clone_entity(nth(world, original)),
        Edit::SetResource(number) => _ = world.insert_resource(Setting::of(number)),
    }
}

fn queue(commands: &mut CommandBuffer, world: &World, edit: Edit) {
    match edit {
        Edit::Spawn(shape, number) => {
            let held = Second::of(number);
            with_shape!(shape, T => commands.spawn(T::of(number))).then(move |world, entity| {
                may_panic(Call::Command);
                _ = world.insert(entity, held);
                Ok(())
            });
        }
        Edit::Insert(entity, shape, number) => {
            with_shape!(shape, T => commands.insert(nth(world, entity), T::of(number)))
        }
        Edit::Remove(entity, shape) => with_shape!(shape, T => commands.remove::<T>(nth(world, entity))),
        Edit::Despawn(entity) => commands.despawn(nth(world, entity)),
        Edit::Relate(source, link, number, target) => {
            with_link!(link, R => commands.relate(nth(world, source), R::of(number), nth(world, target)))
        }
        Edit::Unrelate(source, link) => {
            let source = nth(world, source);
            with_link!(link, R => commands.unrelate::<R>(source, first_target::<R>(world, source)))
        }
        Edit::Instantiate(prefab) => _ = commands.instantiate(nth(world, prefab)),
        Edit::CloneEntity(original) => _ = commands.clone_entity(nth(world, original)),
        Edit::SetResource(number) => commands.insert_resource(Setting::of(number)),
    }
}

/// Each observer reads what it is shown, and leaves a command that owns a value. That sets off no other.
fn observe(world: &mut World, watch: Watch) {
    fn react(number: u8, commands: &mut Commands<'_>) {
        commands.insert_resource(Setting::of(number));
        may_panic(Call::Observer);
    }
    fn components<T: Component + Numbered>(world: &mut World) {
        world.on_add::<T>(|_, value, _, commands| react(value.number(), commands));
        world.on_overwrite::<T>(|_, old, new, _, commands| react(old.number().max(new.number()), commands));
        world.on_remove::<T>(|_, value, _, commands| react(value.number(), commands));
    }
    fn links<R: Relation + Numbered>(world: &mut World) {
        world.on_relate::<R>(|_, _, link, _, commands| react(link.number(), commands));
        world.on_unrelate::<R>(|_, _, link, _, commands| react(link.number(), commands));
    }
    type Filter = (With<Second>, Without<EmptyInSet>, Not<Related<Likes>>);
    match watch {
        Watch::Components => {
            components::<InTable>(world);
            components::<InSet>(world);
            components::<EmptyInTable>(world);
        }
        Watch::Despawns => _ = world.on_despawn(|_, _, commands| react(0, commands)),
        Watch::Filters => {
            world.on_enter::<Filter>(|_, _, commands| react(0, commands));
            world.on_exit::<Filter>(|_, _, commands| react(0, commands));
        }
        Watch::Links => {
            links::<ChildOf>(world);
            links::<Likes>(world);
            links::<PartOf>(world);
        }
        Watch::Events => {
            _ = world.on_event::<Message>(|_, event, _, commands| react(event.number(), commands))
        }
    }
}

fn schedule() -> Schedule {
    let mut schedule = Schedule::new();
    // On several threads, a fuse would not blow in the same call each time.
    schedule.set_executor(Executor::Serial);
    schedule.add(|mut commands: Commands, mut messages: EventWriter<Message>| {
        commands.spawn(Needy::of(1));
        messages.send(Message::of(1));
        may_panic(Call::System);
    });
    let listen = |mut messages: EventReader<Message>, mut commands: Commands| {
        for message in messages.read() {
            commands.insert_resource(Setting::of(message.number()));
            may_panic(Call::System);
        }
    };
    schedule.add(listen).named("listen");
    let count_up = |in_table: &mut InTable, in_set: &mut InSet| {
        *in_table = InTable::of((in_table.number() + 1) % NUMBERS);
        *in_set = InSet::of(in_table.number());
    };
    schedule.add(each(count_up).filter::<Changed<Second>>()).named("count_up");
    schedule
}
