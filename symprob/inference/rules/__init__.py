"""The rules that hold for discrete and continuous variables alike, which are tried before any sum or integral."""
