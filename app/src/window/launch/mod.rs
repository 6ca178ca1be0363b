//! Gets a window up on a machine whose graphics may be the broken part.
//!
//! The process that the user starts loads no graphics library. It starts itself again for each
//! route to a window, until one works, and watches that child for as long as the window is open.

mod failure;
mod instance;
mod libraries;
pub mod link;
mod overrides;
mod route;
mod watch;

use std::{env, process};

use gpu_ready_core::{load_preference, save_preference};
use instance::Instance;
pub use overrides::Overrides;
pub use route::Server;
use route::{Renderer, Route};
use watch::Outcome;

use super::{Start, renderer};

const RENDERER_PREFERENCE: &str = "renderer";
/// For the user: `opengl` or `cpu`, in place of what was remembered.
const RENDERER_VARIABLE: &str = "GPU_READY_RENDERER";
/// For the child: which route it takes.
const ROUTE_VARIABLE: &str = "GPU_READY_WINDOW_ROUTE";

pub fn has_display() -> bool {
    Server::X11.is_named() || Server::Wayland.is_named()
}

/// Call while the process has one thread. Returns when the window has closed.
pub fn open(start: Start) -> Result<(), String> {
    if let Some(route) = Route::ALL.into_iter().find(|route| is_assigned(*route)) {
        // The watching process reads the reason from standard error.
        return be_the_window(route, start).map_err(|reason| {
            eprintln!("{reason}");
            process::exit(watch::FAILED)
        });
    }
    let instance = match start {
        Start::Check => Instance::claim(),
        _ => Some(Instance::unlisted()),
    };
    let Some(mut instance) = instance else {
        tracing::info!("the window is already open");
        eprintln!("GPU Ready is already open.");
        return Ok(());
    };
    let result = try_routes(&mut instance);
    drop(instance);
    result.map_err(|reasons| failure::report(&reasons))
}

fn is_assigned(route: Route) -> bool {
    env::var(ROUTE_VARIABLE).is_ok_and(|name| name == route.to_string())
}

fn be_the_window(route: Route, start: Start) -> Result<(), String> {
    overrides::forget(ROUTE_VARIABLE);
    link::connect();
    let keyboard_data = route
        .brings_libraries
        .then(libraries::load_bundled)
        .transpose()?;
    let overrides = Overrides::apply(keyboard_data);
    match route.renderer {
        Renderer::OpenGl => renderer::run_opengl(start, overrides),
        Renderer::Cpu => renderer::run_cpu(route.server, start, overrides),
    }
}

/// The error says why each route on the processor failed.
fn try_routes(instance: &mut Instance) -> Result<(), Vec<String>> {
    let remembered = load_preference(RENDERER_PREFERENCE);
    let asked = env::var(RENDERER_VARIABLE)
        .ok()
        .map(|name| name.trim().to_lowercase());
    let wanted = [asked.as_deref(), remembered.as_deref()]
        .into_iter()
        .flatten();
    let wanted = wanted
        .filter_map(Renderer::named)
        .next()
        .unwrap_or(Renderer::OpenGl);
    let mut reasons = Vec::new();
    for route in Route::ALL.into_iter().filter(|route| route.is_open(wanted)) {
        tracing::info!("opening the window: {route}");
        let remember = || {
            tracing::info!("the window is shown: {route}");
            // Another route may have been needed for a reason that is not OpenGL's fault.
            let before = remembered.as_deref().and_then(Renderer::named);
            if route.judges_opengl()
                && before.unwrap_or(Renderer::OpenGl) != route.renderer
                && let Err(error) = save_preference(RENDERER_PREFERENCE, route.renderer.name())
            {
                tracing::warn!(%error, "the renderer will not be remembered");
            }
        };
        let Outcome::Failed { reason, was_shown } = watch::run(route, instance, remember) else {
            return Ok(());
        };
        tracing::warn!("the window failed: {route}: {reason}");
        if route.renderer == Renderer::Cpu {
            reasons.push(reason);
            if was_shown {
                return Err(reasons.split_off(reasons.len() - 1));
            }
        }
    }
    Err(reasons)
}
