//! Finds a font for a letter that the bundled ones lack. Nothing is looked for until one is met.

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use egui::epaint::text::{FallbackRequest, FontInsert, FontProvider};
use egui::{Context, FontData};
use egui_system_font_provider::SystemFontProvider;
use skrifa::{FontRef, MetadataProvider};

/// What Windows 10 and 11 come with: for Arabic and Hebrew, Indic scripts, Thai, Chinese and
/// Japanese, Korean, African scripts, and symbols.
const WINDOWS_FONTS: [&str; 9] = [
    "segoeui.ttf",
    "Nirmala.ttf",
    "Nirmala.ttc",
    "LeelawUI.ttf",
    "msyh.ttc",
    "YuGothR.ttc",
    "malgun.ttf",
    "ebrima.ttf",
    "seguisym.ttf",
];

pub fn install(context: &Context) {
    let system: LazyLock<SystemFontProvider> = LazyLock::new(SystemFontProvider::new);
    let windows: LazyLock<Option<PathBuf>> = LazyLock::new(gpu_ready_core::windows_fonts_folder);
    context.add_font_provider(Arc::new(move |request: &FallbackRequest<'_>| {
        system
            .font_for(request)
            .or_else(|| from_windows(windows.as_ref()?, request.cluster))
    }));
}

fn from_windows(folder: &Path, cluster: &str) -> Option<FontInsert> {
    let letter = cluster.chars().next()?;
    WINDOWS_FONTS.into_iter().find_map(|name| {
        let bytes = std::fs::read(folder.join(name)).ok()?;
        FontRef::from_index(&bytes, 0).ok()?.charmap().map(letter)?;
        Some(FontInsert::new(
            name,
            FontData::from_owned(bytes),
            Vec::new(),
        ))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::window::theme::{self, Type};

    /// DejaVu Sans has it, and neither Inter nor egui's own fonts do.
    const HEBREW: &str = "ש";

    #[test]
    fn a_letter_that_the_bundled_fonts_lack_comes_from_the_systems() {
        let is_drawn = |uses_system: bool| {
            let context = Context::default();
            theme::install(&context);
            uses_system.then(|| install(&context));
            let mut has_glyph = false;
            let output = context.run_ui(Default::default(), |ui| {
                has_glyph = ui.fonts_mut(|fonts| fonts.has_glyphs(&Type::Strong.font(), HEBREW));
            });
            output.drop_without_applying_deltas();
            has_glyph
        };
        assert_eq!([is_drawn(false), is_drawn(true)], [false, true]);
    }

    #[test]
    fn of_windows_fonts_the_first_that_has_the_letter_is_taken() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("segoeui.ttf"), "damaged").unwrap();
        std::fs::copy(
            "/usr/share/fonts/truetype/dejavu/DejaVuSans.ttf",
            folder.path().join("msyh.ttc"),
        )
        .unwrap();
        assert_eq!(
            from_windows(folder.path(), HEBREW).unwrap().name,
            "msyh.ttc"
        );
        assert!(from_windows(folder.path(), "한").is_none());
    }
}
