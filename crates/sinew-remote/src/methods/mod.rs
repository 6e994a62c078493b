//! The table of methods, which both answers calls and describes them.

mod caches;
mod control;
mod edit;
mod list;
mod params;
mod past;
mod read;
mod sheet;
mod watch;

pub use caches::Caches;
pub use watch::Watcher;

use serde_json::json;

use crate::json::json;
use crate::model::text;
use crate::rpc::{Code, Fault, Outcome, Request};
use crate::session::Call;
use Needs::{Anything, Control, Program};

#[derive(Clone, Copy, PartialEq)]
enum Needs {
    Anything,
    /// A running program, and not files.
    Program,
    /// Leave to change the program or hold it up.
    Control,
}

type Handler = fn(&mut Call<'_>, &Request) -> Outcome;

/// Each method's name, its parameters with `?` after the optional ones, what it needs, its code, and what it does.
#[rustfmt::skip]
const METHODS: &[(&str, &str, Needs, Handler, &str)] = &[
    ("rpc.discover", "", Anything, discover, "Lists the methods, as an OpenRPC document."),
    ("registry.schema", "", Anything, read::schemas, "Gives the JSON Schema of each type."),

    ("world.get_components", "entity components strict? frame?", Anything, read::get_components, "Gives the values of some of an entity's components."),
    ("world.get_components+watch", "entity components strict?", Anything, watch::in_batch, "Streams the changes to those components."),
    ("world.list_components", "entity? frame?", Anything, read::list_components, "Names an entity's components, or all that are known."),
    ("world.list_components+watch", "entity", Anything, watch::in_batch, "Streams the components that an entity gains and loses."),
    ("world.query", "data? filter? strict? offset? limit? frame?", Anything, read::query, "Gives the entities with and without some components, and their values."),
    ("world.get_resources", "resource frame?", Anything, read::get_resource, "Gives a resource's value."),
    ("world.list_resources", "frame?", Anything, read::list_resources, "Names the resources."),
    ("world.spawn_entity", "components", Control, edit::spawn, "Spawns an entity."),
    ("world.despawn_entity", "entity", Control, edit::despawn, "Despawns an entity, with its descendants."),
    ("world.insert_components", "entity components", Control, edit::insert, "Adds or replaces components."),
    ("world.remove_components", "entity components", Control, edit::remove, "Removes components."),
    ("world.mutate_components", "entity component path value", Control, edit::mutate_component, "Sets one field of a component."),
    ("world.reparent_entities", "entities parent?", Control, edit::reparent, "Gives entities a parent, or none."),
    ("world.insert_resources", "resource value", Control, edit::insert_resource, "Adds or replaces a resource."),
    ("world.remove_resources", "resource", Control, edit::remove_resource, "Removes a resource."),
    ("world.mutate_resources", "resource path value", Control, edit::mutate_resource, "Sets one field of a resource."),

    ("sinew.status", "", Anything, control::status, "Says what is served, its frames, and what is switched on."),
    ("sinew.tree", "open? reveal? offset? limit? frame?", Anything, list::tree, "Gives rows of the hierarchy."),
    ("sinew.query", "text offset? limit? frame?", Anything, list::query, "Gives the matches of a text query."),
    ("sinew.why_not", "entity text frame?", Anything, list::why_not, "Says why an entity does not match a text query."),
    ("sinew.complete", "text frame?", Anything, list::complete, "Suggests how a text query may go on."),
    ("sinew.storage", "offset? limit? frame?", Anything, list::storage, "Reports the tables with their memory, the types, events and readers."),
    ("sinew.types", "", Anything, sheet::types, "Lists the types that can be added, each with a sample value."),
    ("sinew.entity", "entity against? limit? frame?", Anything, sheet::entity, "Gives an entity's fields and links, as a form."),
    ("sinew.resources", "against? limit? frame?", Anything, sheet::resources, "Gives the resources' fields, as a form."),
    ("sinew.graph", "entity frame?", Anything, sheet::graph, "Gives the links from and to an entity, two deep."),
    ("sinew.diff", "from to? offset? limit?", Anything, past::diff, "Gives the fields that differ between two frames."),
    ("sinew.why_different", "from to? offset? limit?", Anything, past::why_different, "Names each cause of two frames' being different."),
    ("sinew.plot", "entity? type? path?", Anything, past::plot, "Gives a number in each frame, or else the count of entities."),
    ("sinew.set_field", "entity? type path text?", Control, edit::set_field, "Sets a field from typed text, or with none takes it out of its list or map."),
    ("sinew.set_name", "entity name?", Control, edit::set_name, "Names an entity, or takes its name away."),
    ("sinew.link", "source relation target value?", Control, edit::link, "Makes a link."),
    ("sinew.unlink", "source relation target", Control, edit::unlink, "Breaks a link."),
    ("sinew.undo", "", Control, edit::undo, "Takes back the latest edit."),
    ("sinew.schedule", "", Program, control::schedule, "Describes the schedule, with each system's time in the last frames."),
    ("sinew.time_systems", "on", Program, control::time_systems, "Starts or stops timing the systems."),
    ("sinew.record", "on", Program, past::record, "Starts or stops recording the timeline."),
    ("sinew.arm_blame", "on entities?", Program, past::arm_blame, "Starts or stops noting who writes each field."),
    ("sinew.blame", "entity? type? path? offset? limit? frame?", Program, past::blame, "Gives the latest writes to a field, and who made them."),
    ("sinew.pause", "", Control, control::pause, "Pauses the program."),
    ("sinew.resume", "", Control, control::resume, "Lets the program run."),
    ("sinew.step_frame", "", Control, control::step_frame, "Pauses, and lets one frame run."),
    ("sinew.step_system", "", Control, control::step_system, "Pauses, and runs the next system."),
    ("sinew.switch_system", "path on", Control, control::switch_system, "Enables or disables a system or phase."),
    ("sinew.rewind", "frame", Control, past::rewind, "Pauses, and puts the program back to a recorded frame."),
    ("sinew.add_breakpoint", "text", Control, control::add_breakpoint, "Pauses whenever an entity comes to match a text query."),
    ("sinew.remove_breakpoint", "text", Control, control::remove_breakpoint, "Removes a breakpoint."),
];

fn unknown(method: &str) -> Fault {
    let reason = format_args!("there is no method `{}`; `rpc.discover` lists them", text::shown(method));
    Fault::new(Code::MethodNotFound, reason)
}

pub fn answer(call: &mut Call<'_>, request: &Request) -> Outcome {
    let found = METHODS.iter().find(|method| method.0 == request.method);
    let &(_, _, needs, handler, _) = found.ok_or_else(|| unknown(&request.method))?;
    match needs {
        Program | Control if call.session.archive.is_some() => {
            Err(Fault::new(Code::ReadOnly, "these are files, and that needs a running program"))
        }
        Control if call.session.is_read_only => {
            Err(Fault::new(Code::ReadOnly, "the program serves its world read-only"))
        }
        _ => handler(call, request),
    }
}

fn discover(call: &mut Call<'_>, _: &Request) -> Outcome {
    let describe = |&(name, params, _, _, summary): &(&str, &str, Needs, Handler, &str)| {
        let param = |param: &str| json!({ "name": param.trim_end_matches('?'), "required": !param.ends_with('?'), "schema": {} });
        let params: Vec<_> = params.split_whitespace().map(param).collect();
        let result = json!({ "name": "result", "schema": {} });
        json!({ "name": name, "summary": summary, "paramStructure": "by-name", "params": params, "result": result })
    };
    Ok(json(&json!({
        "openrpc": "1.3.2",
        "info": { "title": "Sinew remote protocol", "version": env!("CARGO_PKG_VERSION") },
        "servers": [{ "name": call.session.title, "url": format!("http://127.0.0.1:{}/", call.session.port) }],
        "methods": METHODS.iter().map(describe).collect::<Vec<_>>(),
    })))
}

/// The result of a method that has nothing to say.
fn done() -> Outcome {
    Ok(json(&()))
}
