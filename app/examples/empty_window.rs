//! An empty eframe app: what tests/benchmark measures the window's start against.

struct Empty;

impl eframe::App for Empty {
    fn ui(&mut self, ui: &mut egui::Ui, _: &mut eframe::Frame) {
        egui::CentralPanel::default().show(ui, |ui| ui.label("Empty"));
    }
}

fn main() -> eframe::Result {
    eframe::run_native(
        "Empty",
        eframe::NativeOptions::default(),
        Box::new(|_| Ok(Box::new(Empty))),
    )
}
