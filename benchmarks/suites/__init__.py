"""Tables of single operations. A module here that defines `SUITES` is found by itself."""
