"""The theorems of Kłopotek and Kłopotek, put to the engine, and a checker that readers can audit."""
