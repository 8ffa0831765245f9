"""Stanley and Miikkulainen's NEAT (2002). Sections and equations are that paper's."""
