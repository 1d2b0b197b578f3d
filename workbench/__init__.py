"""Everything that people and other programs touch."""
