"""The job file, runs, islands and migration."""
