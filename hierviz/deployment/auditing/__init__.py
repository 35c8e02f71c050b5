"""Whether a policy keeps its promise, from a sample of its new answers that someone labels."""
