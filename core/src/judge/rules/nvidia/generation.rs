//! Generations of GPU, grouped by the driver that they need.

use crate::model::snapshot::Snapshot;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Generation {
    Fermi,
    Kepler,
    MaxwellToVolta,
    TuringToHopper,
    Blackwell,
}

impl Generation {
    /// Of each NVIDIA card, the oldest first. Without a driver, only the PCI id tells.
    pub fn all(snapshot: &Snapshot) -> Vec<Self> {
        let by_id = snapshot
            .host
            .nvidia_cards()
            .map(|card| Self::of_device(card.device));
        let capabilities = snapshot
            .gpus()
            .iter()
            .filter_map(|gpu| gpu.compute_capability);
        let mut generations: Vec<Self> =
            by_id.chain(capabilities.map(Self::of_capability)).collect();
        generations.sort_unstable();
        generations
    }

    /// The one to choose a driver for: an old card beside a new one usually drives only a display.
    pub fn newest(snapshot: &Snapshot) -> Option<Self> {
        Self::all(snapshot).pop()
    }

    /// `None` while new drivers still support it.
    pub fn last_branch(self) -> Option<u32> {
        match self {
            Self::Fermi => Some(390),
            Self::Kepler => Some(470),
            Self::MaxwellToVolta => Some(580),
            Self::TuringToHopper | Self::Blackwell => None,
        }
    }

    /// NVIDIA hands out device ids in rising blocks, one per chip.
    fn of_device(id: u16) -> Self {
        match id {
            0x0fc0..0x1040 | 0x1180..0x1200 | 0x1280..0x1340 => Self::Kepler,
            0x1340..0x1e00 => Self::MaxwellToVolta,
            0x1e00..0x2900 => Self::TuringToHopper,
            0x2900.. => Self::Blackwell,
            _ => Self::Fermi,
        }
    }

    fn of_capability(capability: (u32, u32)) -> Self {
        match capability {
            (..3, _) => Self::Fermi,
            (3, _) => Self::Kepler,
            (4..7, _) | (7, ..5) => Self::MaxwellToVolta,
            (7..10, _) => Self::TuringToHopper,
            _ => Self::Blackwell,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Generation;

    #[test]
    fn the_last_fermi_chips_lie_between_two_blocks_of_kepler() {
        let (gtx_680, gtx_550_ti, gt_710) = (0x1180, 0x1244, 0x128b);
        assert_eq!(
            [gtx_680, gtx_550_ti, gt_710].map(Generation::of_device),
            [Generation::Kepler, Generation::Fermi, Generation::Kepler]
        );
    }
}
