def check_consistent(p): pass
