"""What each table of the report holds, whatever its format."""
