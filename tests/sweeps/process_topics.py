"""Random worksheets on waiting times, Markov chains, random walks and Poisson processes."""

from tests.sweeps.worksheet_topics import WORDS, topic

WORDS |= {
    "roll": ["Die(<2..6>)", "Die(<2..3>)", "{1: 1/2, 2: 1/3, 3: 1/6}", "{1: p, 2: 1 - p}"],
    "stop": [
        *("first(D = <1..2>)", "first(D[i-1] = <1..2> and D[i] = <1..2> for i in 2..inf)"),
        *("first(sum(D[1..i]) > <2..8> for i in 1..inf)", "first(count(D[1..i] = 1) = <2..3> for i in 1..inf)"),
        *("first(distinct(D[1..i]) = <2..3> for i in 1..inf)", "first(D[i] <sign> D[i-1] for i in 2..inf)"),
    ],
    "waiting_question": [
        *("E(T)", "E(T)", "Var(T)", "P(T <rel> <1..6>)", "P(T < inf)", "E(T | D[1] = 1)", "E(T | T > <1..3>)"),
        *("P(D[1] = 1 | T <sign> <2..4>)", "E(sum(D[1..T]))", "P(D[T] = 1)", "P(T <sign> <stop>)"),
    ],
    "two_states": ["[1/2, 1/2]", "[0.9, 0.1]", "[1/3, 2/3]", "[0, 1]", "[1, 0]", "[0.3, 0.7]", "[1 - a, a]"],
    "three_states": [
        *("[1/2, 1/4, 1/4]", "[0, 1/2, 1/2]", "[1/3, 0, 2/3]", "[0.2, 0.8, 0]", "[0.1, 0.3, 0.6]", "[1/3, 1/3, 1/3]"),
        *("[1, 0, 0]", "[0, 1, 0]", "[0, 0, 1]"),
    ],
    "chain_question": [
        *("P(X[<1..6>] = <1..2>)", "P(X[<3..5>] = <1..2> | X[<1..2>] = <1..2>)", "P(X[1] = <1..2> | X[3] = <1..2>)"),
        *("stationary(X)", "P(X[n] = <1..2>)", "limit(P(X[n] = <1..2>), n)", "E(first(X = <1..2>))", "E(X[<1..9>])"),
        *("P(any(X = 2))", "E(count(X[1..<2..6>] = 1))", "Cov(X[1], X[<2..4>])", "P(first(X = 2) <rel> <1..4>)"),
    ],
    "time": ["<r>", "<1..5>"],
    "arrival_question": [
        *("P(N(<time>) <rel> <0..4>)", "P(N(<1..2>) = <0..2>, N(<2..4>) <rel> <0..4>)", "Cov(N(<time>), N(<time>))"),
        *("P(N(<time>) <rel> <0..2> | N(<time>) = <0..4>)", "E(N(<time>) | N(<time>) = <0..4>)"),
        *("E(arrival(N, <1..4>))", "P(arrival(N, <1..3>) <sign> <r>)", "E(arrival(N, <1..2>) | N(<time>) = <0..3>)"),
        *("E(N(<time>)*N(<time>))", "Var(N(<3..5>) - <1..2>*N(<r>))"),
    ],
}


@topic(5)
def waiting_times(chance, folder):
    yield from ("D[1..inf] ~ <roll>", "T = <stop>", "<waiting_question>")


@topic(6)
def markov_chains(chance, folder):
    row, states = chance.choice([("<two_states>", 2), ("<three_states>", 3)])
    start = chance.choice(["1", "1", "2", "{1: 1/4, 2: 3/4}"])
    yield "assume integer n\nassume n >= 0"
    yield from (f"X[0..inf] ~ MarkovChain([{', '.join([row] * states)}], start = {start})", "<chain_question>")


@topic(2)
def random_walks(chance, folder):
    steps = ["{1: 1/2, -1: 1/2}", "{1: 0.4, -1: 0.6}", "{1: 2/3, -1: 1/3}", "{1: 1/4, 0: 1/2, -1: 1/4}", "{2, -1}"]
    yield f"S[1..inf] ~ {chance.choice(steps)}\nX[0] = <1..3>\nX[i] = X[i-1] + S[i] for i in 1..inf"
    yield chance.choice(["T = first(X <= 0 or X >= <4..9>)", "T = first(X <= 0 or X >= <4..9>)", "T = first(X = 0)"])
    yield chance.choice(["E(T)", "P(X[T] = 0)", "P(T < inf)", "Var(T)", "P(T <= <2..6>)", "E(T | X[T] = 0)"])


@topic(3)
def poisson_processes(chance, folder):
    yield from (chance.choice(["N ~ PoissonProcess(<r>)", "N ~ PoissonProcess(a)"]), "<arrival_question>")
