pub(crate) mod ollama;
