//! The numbers of a version: a driver's, CUDA's, Python's, glibc's or a package's.

use pep440_rs::Version;

/// `[2, 8, 0]` of `2.8.0+cu126`, and `[580, 95, 5]` of `580.95.05`. Empty for other text.
pub(crate) fn numbers(text: &str) -> Vec<u32> {
    let release = text
        .parse()
        .map(|version: Version| version.release().to_vec())
        .unwrap_or_default();
    release
        .into_iter()
        .map_while(|number| number.try_into().ok())
        .collect()
}

pub(crate) fn major(text: &str) -> Option<u32> {
    numbers(text).first().copied()
}

pub(crate) fn major_minor(text: &str) -> Option<(u32, u32)> {
    numbers(text)
        .first_chunk()
        .map(|[major, minor]| (*major, *minor))
}

/// The first `count` numbers as text: `3.12` of `3.12.3`.
pub(crate) fn shortened(text: &str, count: usize) -> String {
    let numbers = numbers(text)
        .into_iter()
        .take(count)
        .map(|number| number.to_string());
    numbers.collect::<Vec<_>>().join(".")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn drivers_packages_and_capabilities_share_one_reader() {
        assert_eq!(numbers("12.535.54.03"), [12, 535, 54, 3]);
        assert_eq!(major_minor("2.8.0+cu126"), Some((2, 8)));
        assert_eq!(shortened("0.4.30.dev20240601", 3), "0.4.30");
        assert_eq!((major("x86_64"), major_minor("13")), (None, None));
    }
}
