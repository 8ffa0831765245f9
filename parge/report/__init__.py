"""Tables, statistics and figures of a study."""
