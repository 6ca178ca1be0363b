//! Turns an amount of memory into the sizes of models, as an estimate.

use crate::model::live::CardMemory;

/// For CUDA itself, and a short conversation or one picture.
const WORKING_BYTES: f64 = 1.5 * (1u64 << 30) as f64;
/// With their scales, 4-bit weights take about 4.8 bits each and 8-bit ones 8.5.
const CHAT_MODELS: [(&str, f64); 3] = [
    ("Chat models, compressed (4-bit)", 0.6),
    ("Chat models, lightly compressed (8-bit)", 1.06),
    ("Chat models, full size (16-bit)", 2.0),
];
/// The billions of parameters that make the picture, and the bytes of each. Text encoders are
/// left out, since apps unload them first.
const PICTURE_MODELS: [(&str, f64, f64); 4] = [
    ("FLUX.1", 12.0, 2.0),
    ("FLUX.1 (8-bit)", 12.0, 1.0),
    ("SDXL", 2.6, 2.0),
    ("Stable Diffusion 1.5", 0.86, 2.0),
];

/// The largest model of one kind that is likely to fit.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Fit {
    pub kind: &'static str,
    /// In the memory that is free.
    pub now: String,
    /// If nothing else used the card.
    pub when_empty: String,
}

impl Fit {
    pub const BASIS: &str = "This is an estimate. It counts a model's parameters (the “B” in \
        names such as 8B is billions of them) and adds 1.5 GB to work in. Long conversations, \
        large pictures and training need more.";
}

impl CardMemory {
    pub fn fits(self) -> Vec<Fit> {
        let fit = |kind, largest: &dyn Fn(f64) -> Option<String>| {
            let [now, when_empty] = [self.free_bytes, self.total_bytes].map(|bytes| {
                let billions_of_bytes = (bytes as f64 - WORKING_BYTES) / 1e9;
                largest(billions_of_bytes).map_or("None".to_owned(), |it| format!("Up to {it}"))
            });
            Fit {
                kind,
                now,
                when_empty,
            }
        };
        let chat = CHAT_MODELS.map(|(kind, bytes)| {
            fit(kind, &|room| {
                (room >= bytes).then(|| format!("{}B", (room / bytes).floor()))
            })
        });
        let pictures = fit("Picture models", &|room| {
            let mut models = PICTURE_MODELS.iter();
            let largest = models.find(|(_, billions, bytes)| billions * bytes <= room);
            largest.map(|(name, ..)| (*name).to_owned())
        });
        chat.into_iter().chain([pictures]).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_estimate_follows_the_free_and_the_whole_memory() {
        let fits = CardMemory {
            total_bytes: 8 << 30,
            free_bytes: 381 << 20,
        }
        .fits();
        assert!(fits.iter().all(|fit| fit.now == "None"));
        let when_empty: Vec<&str> = fits.iter().map(|fit| fit.when_empty.as_str()).collect();
        assert_eq!(
            when_empty,
            ["Up to 11B", "Up to 6B", "Up to 3B", "Up to SDXL"]
        );
    }
}
