//! A language model of one layer, so that a test needs none of the user's and no download.
//!
//! The format is in <https://github.com/ggml-org/ggml/blob/master/docs/gguf.md>.

const WIDTH: u32 = 64;
const ALIGNMENT: usize = 32;
const VERSION: u32 = 3;
/// The format's numbers for the types of a setting's value, and for a tensor of floats.
const INTEGER: u32 = 4;
const FLOAT: u32 = 6;
const TEXT: u32 = 8;
const FLOATS: u32 = 0;

const NUMBERS: [(&str, u32); 6] = [
    ("llama.vocab_size", WIDTH),
    ("llama.context_length", 256),
    ("llama.embedding_length", WIDTH),
    ("llama.feed_forward_length", WIDTH),
    ("llama.block_count", 1),
    ("llama.attention.head_count", 1),
];
const VECTORS: [&str; 3] = ["output_norm", "blk.0.attn_norm", "blk.0.ffn_norm"];
const MATRICES: [&str; 9] = [
    "token_embd",
    "output",
    "blk.0.attn_q",
    "blk.0.attn_k",
    "blk.0.attn_v",
    "blk.0.attn_output",
    "blk.0.ffn_gate",
    "blk.0.ffn_up",
    "blk.0.ffn_down",
];

pub(super) fn bytes() -> Vec<u8> {
    let size = |count: usize| (count as u64).to_le_bytes();
    let text = |text: &str| [&size(text.len()), text.as_bytes()].concat();
    let setting =
        |name, kind: u32, value: &[u8]| [&text(name)[..], &kind.to_le_bytes(), value].concat();
    let mut settings = vec![
        setting("general.architecture", TEXT, &text("llama")),
        setting("tokenizer.ggml.model", TEXT, &text("no_vocab")),
        setting(
            "llama.attention.layer_norm_rms_epsilon",
            FLOAT,
            &1e-5_f32.to_le_bytes(),
        ),
    ];
    settings.extend(NUMBERS.map(|(name, value)| setting(name, INTEGER, &value.to_le_bytes())));
    let tensors = [
        &VECTORS.map(|name| (name, 1_u32))[..],
        &MATRICES.map(|name| (name, 2)),
    ]
    .concat();
    let mut file = [
        &b"GGUF"[..],
        &VERSION.to_le_bytes(),
        &size(tensors.len()),
        &size(settings.len()),
    ]
    .concat();
    file.extend(settings.concat());
    let mut weights: Vec<u8> = Vec::new();
    for (name, dimensions) in tensors {
        file.extend(text(&format!("{name}.weight")));
        file.extend(dimensions.to_le_bytes());
        (0..dimensions).for_each(|_| file.extend(u64::from(WIDTH).to_le_bytes()));
        file.extend(FLOATS.to_le_bytes());
        file.extend(size(weights.len()));
        weights.extend((0..WIDTH.pow(dimensions)).flat_map(|_| 0.01_f32.to_le_bytes()));
    }
    file.resize(file.len().next_multiple_of(ALIGNMENT), 0);
    [file, weights].concat()
}
