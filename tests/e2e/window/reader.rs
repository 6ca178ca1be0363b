//! A screen reader's view of the window, through a private accessibility bus.
//!
//! It finds controls by their names, so the product needs no hook for tests.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use zbus::zvariant::OwnedObjectPath;
use zbus::{Connection, block_on, connection, interface};

type Reference = (String, OwnedObjectPath);
/// An item of `org.a11y.atspi.Cache.GetItems`.
type Item = (
    Reference,
    Reference,
    Reference,
    i32,
    i32,
    Vec<String>,
    String,
    u32,
    String,
    Vec<u32>,
);

const ROOT: &str = "/org/a11y/atspi/accessible/root";
/// Needed because the app never answers a call that arrives just as it joins the bus.
const REPLY_DEADLINE: Duration = Duration::from_secs(15);
const CHECKED_STATE: u32 = 1 << 4;
const ENABLED_STATE: u32 = 1 << 8;
const FOCUSED_STATE: u32 = 1 << 12;
const WINDOW_COORDINATES: u32 = 1;

struct Bus(String);

#[interface(name = "org.a11y.Bus")]
impl Bus {
    fn get_address(&self) -> String {
        self.0.clone()
    }
}

struct Status;

#[interface(name = "org.a11y.Status")]
impl Status {
    #[zbus(property)]
    fn is_enabled(&self) -> bool {
        true
    }
}

/// Learns the app's name on the bus when the app announces itself.
struct Registry(Arc<OnceLock<String>>);

#[interface(name = "org.a11y.atspi.Socket")]
impl Registry {
    fn embed(&self, plug: Reference) -> (Reference,) {
        self.0.get_or_init(|| plug.0.clone());
        (plug,)
    }
}

pub struct Reader {
    connection: Connection,
    app: Arc<OnceLock<String>>,
}

pub struct Node {
    path: OwnedObjectPath,
    pub name: String,
    pub is_clickable: bool,
    pub is_focused: bool,
    pub is_chosen: bool,
    /// It lends a name to the controls in it, and shows none itself.
    pub is_group: bool,
}

impl Reader {
    pub fn connect(address: &str) -> Self {
        let app = Arc::default();
        let connect = async {
            connection::Builder::address(address)?
                .method_timeout(REPLY_DEADLINE)
                .serve_at("/org/a11y/bus", Bus(address.to_owned()))?
                .serve_at("/org/a11y/bus", Status)?
                .serve_at(ROOT, Registry(Arc::clone(&app)))?
                .name("org.a11y.Bus")?
                .name("org.a11y.atspi.Registry")?
                .build()
                .await
        };
        Self {
            connection: block_on(connect).expect("the private bus answers"),
            app,
        }
    }

    /// Everything in the window that has a name; nothing until the app has announced itself.
    pub fn nodes(&self) -> Vec<Node> {
        let Some(app) = self.app.get().map(String::as_str) else {
            return Vec::new();
        };
        let (path, interface) = ("/org/a11y/atspi/cache", Some("org.a11y.atspi.Cache"));
        let reply =
            block_on(
                self.connection
                    .call_method(Some(app), path, interface, "GetItems", &()),
            );
        let Ok(reply) = reply else { return Vec::new() };
        let items: Vec<Item> = reply
            .body()
            .deserialize()
            .expect("the items are as AT-SPI says");
        let node = |((_, path), _, _, _, children, interfaces, name, _, _, states): Item| Node {
            path,
            name,
            is_group: children > 0,
            is_focused: states[0] & FOCUSED_STATE != 0,
            is_chosen: states[0] & CHECKED_STATE != 0,
            is_clickable: interfaces
                .iter()
                .any(|interface| interface == "org.a11y.atspi.Action")
                && states[0] & ENABLED_STATE != 0,
        };
        items
            .into_iter()
            .map(node)
            .filter(|node| !node.name.is_empty())
            .collect()
    }

    /// What a field holds.
    pub fn text(&self, node: &Node) -> Option<String> {
        let (app, interface) = (self.app.get()?.as_str(), Some("org.a11y.atspi.Text"));
        let reply = block_on(self.connection.call_method(
            Some(app),
            &node.path,
            interface,
            "GetText",
            &(0, -1),
        ));
        reply.ok()?.body().deserialize().ok()
    }

    /// The middle of a node, in the window's pixels; `None` once the node has gone.
    pub fn centre(&self, node: &Node) -> Option<(i32, i32)> {
        let reply = block_on(self.connection.call_method(
            Some(self.app.get()?.as_str()),
            &node.path,
            Some("org.a11y.atspi.Component"),
            "GetExtents",
            &WINDOW_COORDINATES,
        ));
        let (x, y, width, height): (i32, i32, i32, i32) = reply.ok()?.body().deserialize().ok()?;
        Some((x + width / 2, y + height / 2))
    }
}
