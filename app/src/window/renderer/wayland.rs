//! Sends pictures to a Wayland window through shared memory.

use std::fs::File;
use std::io::Write;
use std::os::fd::AsFd;

use egui_winit::winit::raw_window_handle::{
    HasDisplayHandle, HasWindowHandle, RawDisplayHandle, RawWindowHandle,
};
use egui_winit::winit::window::Window;
use rustix::fs::{MemfdFlags, memfd_create};
use wayland_backend::client::{Backend, ObjectId};
use wayland_client::globals::{GlobalListContents, registry_queue_init};
use wayland_client::protocol::wl_buffer::{self, WlBuffer};
use wayland_client::protocol::wl_registry::{self, WlRegistry};
use wayland_client::protocol::wl_shm::{Format, WlShm};
use wayland_client::protocol::wl_shm_pool::WlShmPool;
use wayland_client::protocol::wl_surface::WlSurface;
use wayland_client::{Connection, Dispatch, EventQueue, Proxy, QueueHandle, delegate_noop};

use super::Fallible;
use super::raster::{Picture, Pixel};

pub struct Canvas {
    queue: EventQueue<Listener>,
    memory: WlShm,
    surface: WlSurface,
}

impl Canvas {
    /// # Safety
    ///
    /// The window and its event loop must outlive the canvas.
    pub unsafe fn new(window: &Window) -> Fallible<Self> {
        let handles = (
            window.display_handle()?.as_raw(),
            window.window_handle()?.as_raw(),
        );
        let (RawDisplayHandle::Wayland(display), RawWindowHandle::Wayland(surface)) = handles
        else {
            return Err("the window is not a Wayland one".into());
        };
        // SAFETY: these are winit's own display and surface, which the caller keeps alive.
        let (backend, surface) = unsafe {
            (
                Backend::from_foreign_display(display.display.as_ptr().cast()),
                ObjectId::from_ptr(WlSurface::interface(), surface.surface.as_ptr().cast())?,
            )
        };
        let connection = Connection::from_backend(backend);
        let (globals, queue) = registry_queue_init::<Listener>(&connection)?;
        let memory = globals.bind(&queue.handle(), 1..=1, ())?;
        Ok(Self {
            queue,
            memory,
            surface: WlSurface::from_id(&connection, surface)?,
        })
    }

    /// Each picture has memory of its own, so none changes while the compositor reads it.
    pub fn show(&mut self, picture: &Picture) -> Fallible {
        self.queue.dispatch_pending(&mut Listener)?;
        let bytes = picture.pixels.as_flattened();
        let mut file = File::from(memfd_create("picture", MemfdFlags::CLOEXEC)?);
        file.write_all(bytes)?;
        let (width, height) = (picture.width.try_into()?, picture.height.try_into()?);
        let (stride, queue) = (
            (picture.width * size_of::<Pixel>()).try_into()?,
            self.queue.handle(),
        );
        let pool = self
            .memory
            .create_pool(file.as_fd(), bytes.len().try_into()?, &queue, ());
        let buffer = pool.create_buffer(0, width, height, stride, Format::Xrgb8888, &queue, ());
        pool.destroy();
        self.surface.attach(Some(&buffer), 0, 0);
        self.surface.damage(0, 0, width, height);
        self.surface.commit();
        Ok(self.queue.flush()?)
    }
}

struct Listener;

delegate_noop!(Listener: ignore WlShm);
delegate_noop!(Listener: WlShmPool);

impl Dispatch<WlBuffer, ()> for Listener {
    /// A buffer's only event is its release.
    fn event(
        _: &mut Self,
        buffer: &WlBuffer,
        _: wl_buffer::Event,
        (): &(),
        _: &Connection,
        _: &QueueHandle<Self>,
    ) {
        buffer.destroy();
    }
}

impl Dispatch<WlRegistry, GlobalListContents> for Listener {
    fn event(
        _: &mut Self,
        _: &WlRegistry,
        _: wl_registry::Event,
        _: &GlobalListContents,
        _: &Connection,
        _: &QueueHandle<Self>,
    ) {
    }
}
