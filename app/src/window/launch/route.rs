//! The ways to get a window, best first.

use std::{env, fmt};

use super::libraries;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Server {
    X11,
    Wayland,
}

impl Server {
    pub fn is_named(self) -> bool {
        let variable = match self {
            Self::X11 => "DISPLAY",
            Self::Wayland => "WAYLAND_DISPLAY",
        };
        env::var_os(variable).is_some_and(|value| !value.is_empty())
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Renderer {
    OpenGl,
    Cpu,
}

impl Renderer {
    pub fn name(self) -> &'static str {
        match self {
            Self::OpenGl => "opengl",
            Self::Cpu => "cpu",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        [Self::OpenGl, Self::Cpu]
            .into_iter()
            .find(|renderer| renderer.name() == name)
    }
}

#[derive(Clone, Copy)]
pub struct Route {
    pub server: Server,
    pub renderer: Renderer,
    pub brings_libraries: bool,
}

impl Route {
    /// X11 comes first, because winit's Wayland windows can crash WSLg's compositor
    /// (https://github.com/microsoft/wslg/issues/1386), and take no dropped files anywhere.
    /// OpenGL never gets the bundled libraries, which may be too old for the system's drivers.
    pub const ALL: [Self; 5] = [
        Self {
            server: Server::X11,
            renderer: Renderer::OpenGl,
            brings_libraries: false,
        },
        Self {
            server: Server::X11,
            renderer: Renderer::Cpu,
            brings_libraries: false,
        },
        Self {
            server: Server::X11,
            renderer: Renderer::Cpu,
            brings_libraries: true,
        },
        Self {
            server: Server::Wayland,
            renderer: Renderer::Cpu,
            brings_libraries: false,
        },
        Self {
            server: Server::Wayland,
            renderer: Renderer::Cpu,
            brings_libraries: true,
        },
    ];

    pub fn is_open(self, wanted: Renderer) -> bool {
        self.server.is_named()
            && (self.renderer == Renderer::Cpu || wanted == Renderer::OpenGl)
            && (!self.brings_libraries || libraries::folder().is_some())
    }

    /// Whether this route's success shows that OpenGL works, or that only OpenGL does not.
    pub fn judges_opengl(self) -> bool {
        self.server == Server::X11 && !self.brings_libraries
    }
}

impl fmt::Display for Route {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let server = if self.server == Server::X11 {
            "X11"
        } else {
            "Wayland"
        };
        let libraries = if self.brings_libraries {
            " with bundled libraries"
        } else {
            ""
        };
        write!(formatter, "{} on {server}{libraries}", self.renderer.name())
    }
}
