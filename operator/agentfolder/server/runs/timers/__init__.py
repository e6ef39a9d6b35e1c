"""Work that the clock starts: the folder's schedules, and the server's periodic jobs."""
