"""Stanley and Miikkulainen's NEAT (2002)."""
