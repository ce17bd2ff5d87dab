"""Data that stays in a database or a cluster. Every request is written here once, over the primitives of `Relation`."""
