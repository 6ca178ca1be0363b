use super::log::read;
use crate::model::apps::ollama::Placement;

pub(crate) fn logs(input: &[u8]) {
    let text = String::from_utf8_lossy(input).replace('\r', "");
    let log = read(&text);
    assert_eq!(read(&text.replace('\n', "\r\n")), log);
    if let Some(Placement::Partly { on_gpu, layers }) = log.last_model.map(|model| model.placement)
    {
        assert!(0 < on_gpu && on_gpu < layers);
    }
}
