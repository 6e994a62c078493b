//! Loads a script's components into a world, and its systems into a schedule.
//!
//! A script's top level runs once, and only declares. Its systems are plain Rhai functions, which can see no variable
//! from outside. So all that a script remembers is in components, and rewinds with them.

use crate::sandbox::{Sandbox, at, in_system};
use crate::values::{from_script, to_script};
use anyhow::{Context, Result, bail, ensure};
use rhai::{AST, CallFnOptions, Dynamic, Map, NativeCallContext, Position, Scope};
use sinew::prelude::*;
use sinew::reflect::{DynamicQuery, Fields, Kind, StoredType};
use sinew::save::Value;
use std::sync::{Arc, Mutex};

/// A call of `component` or `system`.
struct Declaration {
    is_system: bool,
    name: String,
    details: Map,
    position: Position,
}

struct Script {
    sandbox: Sandbox,
    code: AST,
}

/// After an error, the schedule has none of the script's systems.
pub fn load(source: &str, world: &mut World, schedule: &mut Schedule) -> Result<()> {
    let mut sandbox = Sandbox::new();
    // It is taken once the top level has run.
    let declared = Arc::new(Mutex::new(Some(Vec::new())));
    for (function, is_system) in [("component", false), ("system", true)] {
        let declared = Arc::clone(&declared);
        sandbox.engine.register_fn(function, move |call: NativeCallContext, name: &str, details: Map| {
            let declaration =
                Declaration { is_system, name: name.into(), details, position: call.call_position() };
            let added = declared.lock().unwrap().as_mut().map(|list| list.push(declaration));
            added.ok_or_else(|| Box::<rhai::EvalAltResult>::from("a system cannot declare anything"))
        });
    }
    let source = source.strip_prefix('\u{feff}').unwrap_or(source);
    let code = sandbox.engine.compile(source).map_err(|error| at(error.position(), error.err_type()))?;
    sandbox.run(|engine| engine.run_ast(&code))?;
    let declared = declared.lock().unwrap().take().unwrap_or_default();

    let script = Arc::new(Script { sandbox, code });
    let (systems, components): (Vec<_>, Vec<_>) = declared.iter().partition(|each| each.is_system);
    for component in components {
        define(component, world).map_err(|why| at(component.position, why))?;
    }
    let mut ready: Vec<System> = Vec::new();
    for system in systems {
        if ready.iter().any(|earlier| earlier.name == system.name) {
            return Err(at(system.position, format!("the system {} is declared twice", system.name)));
        }
        ready.push(System::new(system, &script, world).map_err(|why| at(system.position, why))?);
    }
    schedule.module("mod", |schedule| {
        for system in ready {
            let name = system.name.clone();
            schedule.add(move |world: &mut World| system.run(world)).named(name);
        }
    });
    Ok(())
}

fn define(component: &Declaration, world: &mut World) -> Result<StoredType> {
    let fields = Fields::from_value(&from_script(&component.details.clone().into())?)?;
    Ok(world.define_component(&component.name, &fields)?)
}

struct System {
    script: Arc<Script>,
    name: String,
    position: Position,
    query: DynamicQuery,
    /// What the function finds in `this`, and whether it may change each.
    components: Vec<(StoredType, bool)>,
}

impl System {
    fn new(declared: &Declaration, script: &Arc<Script>, world: &World) -> Result<System> {
        let Declaration { name, position, .. } = declared;
        let has_function =
            script.code.iter_functions().any(|each| each.name == name && each.params.is_empty());
        ensure!(has_function, "there is no `fn {name}()`");
        let (mut query, mut components) = (DynamicQuery::new(), Vec::new());
        for (role, names) in &declared.details {
            for name in from_script(names)?.to::<Vec<String>>()? {
                let component = world.stored_type(Kind::Component, &name)?;
                match role.as_str() {
                    "has" => query.with(component)?,
                    "lacks" => query.without(component)?,
                    "reads" | "writes" => {
                        ensure!(
                            components.iter().all(|&(other, _)| other != component),
                            "{name} is listed twice"
                        );
                        components.push((component, role == "writes"));
                        query.read_value(component)?
                    }
                    _ => bail!("a system has `reads`, `writes`, `has` and `lacks`, but no `{role}`"),
                };
            }
        }
        Ok(System { script: Arc::clone(script), name: name.clone(), position: *position, query, components })
    }

    fn run(&self, world: &mut World) -> Result<()> {
        let mut matches = Vec::new();
        self.query.clone().on(world)?.try_for_each_chunk(|chunk| {
            for (row, entity) in chunk.entities().enumerate() {
                let values = self.components.iter().map(|&(component, _)| chunk.value(component, row));
                matches.push((entity, values.collect::<Result<Vec<_>, _>>()?));
            }
            Ok::<_, Error>(())
        })?;
        for (entity, before) in matches {
            let after = self.call(&before)?;
            let written = self.write_back(world, entity, &before, after);
            written.map_err(|why| in_system(self.position, why))?;
        }
        Ok(())
    }

    /// What the function leaves in `this`.
    fn call(&self, values: &[Value]) -> Result<Dynamic> {
        let names = self.components.iter().map(|(component, _)| component.name().into());
        let mut this = Dynamic::from_map(names.zip(values.iter().map(to_script)).collect());
        let options = CallFnOptions::new().eval_ast(false).bind_this_ptr(&mut this);
        let Script { sandbox, code } = &*self.script;
        let _ignored: Dynamic = sandbox
            .run(|engine| engine.call_fn_with_options(options, &mut Scope::new(), code, &self.name, ()))?;
        Ok(this)
    }

    /// Makes the entity as the function left it. These are ordinary edits, which observers and readers see.
    fn write_back(&self, world: &mut World, entity: Entity, before: &[Value], after: Dynamic) -> Result<()> {
        let mut after = after.try_cast::<Map>().context("`this` must stay a map")?;
        for (&(component, may_write), before) in self.components.iter().zip(before) {
            let name = component.name();
            match after.remove(name).as_ref().map(from_script).transpose()? {
                Some(value) if value == *before => {}
                _ if !may_write => bail!("{name} is changed, but is not among its `writes`"),
                Some(value) => world.insert_value(entity, name, &value)?,
                None => _ = world.remove_by_stable_name(entity, name),
            }
        }
        after
            .iter()
            .try_for_each(|(name, value)| Ok(world.insert_value(entity, name, &from_script(value)?)?))
    }
}
