"""Tools for people: the command line, the profiler, timing, magics and assertions."""
