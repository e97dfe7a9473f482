"""Float k-means. It proposes partitions and never decides a verdict."""
