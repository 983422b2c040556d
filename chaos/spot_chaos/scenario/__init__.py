"""What a drill is asked to do: the model, its flags and its file, and each cloud's terms."""
