"""What a data file holds, before it is taken for scores, labels, classes or examples."""
