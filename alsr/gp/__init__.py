"""Compiled genetic programming: genomes, variation, selection, fitness and islands."""
