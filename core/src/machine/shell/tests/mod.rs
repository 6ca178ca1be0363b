mod bases;
mod origins;
mod terminals;
