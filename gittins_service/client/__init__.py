"""The sources that answer over HTTP."""
