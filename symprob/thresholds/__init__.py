"""The sizes at which one method gives way to another, or working is shortened, with what each trades.

None of them can make an answer wrong. The limits that users are told of are in `symprob.limits`.
"""
