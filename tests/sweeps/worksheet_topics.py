"""The kinds of random worksheet. Each topic yields the lines of one, from a source of chance."""

import re
from fractions import Fraction
from itertools import product

TOPICS = {}

# In a template, <name> is a random choice from the list of that name, and <2..5> is a random integer.
WORDS = {
    "p": ["1/2", "1/3", "2/3", "1/4", "0.2", "0.7", "90%"],
    "r": ["1", "2", "3", "1/2", "3/2", "5/2"],
    "c": ["0", "1", "2", "3", "-1", "1/2", "3/2"],
    "sign": ["<", "<=", ">", ">="],
    "rel": ["<", "<=", ">", ">=", "=", "=", "!="],
    "finite": [
        *("Die(<2..6>)", "Bernoulli(<p>)", "Binomial(<1..5>, <p>)", "DiscreteUniform(<-2..0>, <1..3>)"),
        *("Hypergeometric(<6..9>, <2..5>, <1..4>)", "BetaBinomial(<1..4>, <r>, <r>)", "{-1: 1/4, 0: 1/4, <1..4>: 1/2}"),
        *("{1/2, <1..2>, <3..5>}", "Bernoulli(p)", "Binomial(<1..3>, p)", "{0: p^2, 1: 2p*(1 - p), <2..4>: (1 - p)^2}"),
    ],
    "child": [
        *("<finite>", "Binomial(<1..3>, if X <rel> <0..2> then <p> else <p>)", "Die(floor(abs(X)) + <1..2>)"),
        *("if X <rel> <0..2> then <finite> else <finite>", "Bernoulli(1/(2 + X^2))"),
    ],
    "countable": [
        *("Poisson(<r>)", "Geometric(<p>)", "NegativeBinomial(<1..3>, <p>)", "Poisson(m)", "Geometric(p)"),
        *(
            "Binomial(n, <p>)",
            "Binomial(n, p)",
            "Die(n)",
            "Mass(k, 1/(k*(k + 1)), k >= 1)",
            "Mass(k, k/2^(k + 1), k >= 1)",
        ),
    ],
    "simple": ["Uniform(0, <1..3>)", "Uniform(<-2..0>, <1..3>)", "Exponential(<r>)", "Normal(<-1..2>, <r>)"],
    "continuous": [
        *("<simple>", "<simple>", "<simple>", "Gamma(<1..4>, rate = <r>)", "Beta(<1..3>, <r>)", "Laplace(<c>, <r>)"),
        *("Triangular(0, <0..2>, <2..4>)", "Pareto(<1..2>, <1..5>)", "Rayleigh(<r>)", "Weibull(<r>, <r>)"),
        *("Cauchy(<c>, <r>)", "Logistic(<c>, <r>)", "LogNormal(<0..1>, 1/2)", "ChiSquared(<1..5>)", "StudentT(<1..5>)"),
        *("InverseGamma(<2..5>, <r>)", "Exponential(a)", "Uniform(0, b)", "Normal(mu, sigma)", "Gamma(a, rate = b)"),
        *("Density(x, 3x^2/2, -1 < x < 1)", "Density(x, 1 - abs(x), abs(x) < 1)", "Density(x, sin(x)/2, 0 < x < pi)"),
        "CDF(x, if x < 0 then 0 else if x < <1..2> then (x + <0..1>)/4 else 1)",
    ],
    "of_one": [
        *("X", "X", "X", "<2..3>X + <c>", "<c> - X", "X^2", "abs(X - <c>)", "min(X, <c>)", "max(X, <c>)"),
        *("X*(<1..2> - X)", "(if X <sign> <c> then X else <c>)"),
    ],
    "of_two": [
        *("<of_one>", "Y", "X + Y", "X + Y", "X - Y", "<2..3>X - Y", "X*Y", "max(X, Y)", "min(X, Y)", "abs(X - Y)"),
    ],
    "whole": ["<of_two>", "<of_two>", "<of_two>", "((X + Y) mod <2..3>)", "floor(X/2)", "2^X", "(X <rel> Y)"],
    "event": ["<whole> <rel> <0..4>", "X <rel> Y", "(X <rel> <0..3> or Y <rel> <0..3>)", "not X in {<0..1>, <2..3>}"],
    "given": ["", "", " | <event>"],
    "discrete_question": [
        *("P(<event><given>)", "P(<event><given>)", "P(<event>, <event>)", "E(<whole><given>)", "E(<whole><given>)"),
        *("Var(<whole><given>)", "Cov(<of_two>, <of_two>)", "Corr(X, <of_two>)", "mgf(<of_two>, <c>/4)"),
        *("independent(<whole>, <whole>)", "cdf(<of_two>, t)", "quantile(<of_two>, <p>)", "distribution(<of_two>)"),
    ],
    "finite_question": [
        *("<discrete_question>",) * 4,
        *("pmf(<whole><given>)", "entropy(<whole><given>)", "MAP(X<given>)", "pmf(X, <whole>)", "SD(<whole>)"),
    ],
    "cut": ["X <sign> <c>", "abs(X - <c>) <sign> <r>", "<of_one> <sign> <c>"],
    "smooth": ["<of_one>", "<of_one>", "exp(-X)", "sqrt(abs(X))", "1/X", "floor(X)", "X^3", "log(abs(X))"],
    "single_question": [
        *("P(<cut>)", "P(<cut> | <cut>)", "E(<smooth>)", "E(<of_one> | <cut>)", "Var(<of_one>)", "pdf(<smooth>, z)"),
        *("cdf(<smooth>, z)", "quantile(<of_one>, <p>)", "median(X | <cut>)", "mgf(X, t)", "entropy(X)"),
        *("distribution(<smooth>)", "Cov(X, <of_one>)"),
    ],
    "region": ["<of_two> <sign> <c>", "X <sign> <r>*Y", "X <sign> <c>, Y <sign> <c>"],
    "joint_question": [
        *("P(<region>)", "P(<region>)", "P(<region> | <region>)", "E(<of_two>)", "E(<of_two> | <region>)"),
        *("Var(<of_two>)", "Cov(<of_two>, Y)", "pdf(<of_two>, z)", "cdf(<of_two>, z)", "E(X | Y = <p>)"),
        *("E(X | X + Y = <r>)", "independent(X, <of_two>)", "pdf(X, z | Y = <p>)"),
    ],
    "shape": [
        *("0 < x < y < <1..2>", "0 < x < <1..2>, 0 < y < <1..2>", "x > 0, y > 0, x + <1..2>y < <1..2>"),
        *("0 < x, x^2 < y < 1", "x^2 + y^2 < 1, x > 0, y > 0"),
    ],
    "height": ["1", "x", "x*y", "(x + <1..2>y)", "y^2", "(1 + x^2)"],
    "aggregate": [
        *("sum(D)", "sum(D)", "max(D)", "min(D)", "count(D <sign> <1..3>)", "sorted(D)[2]", "sum(highest(D, 2))"),
        *("(max(D) - min(D))", "mean(D)", "sum(D^2)", "D[1]"),
    ],
    "about": ["<aggregate> <sign> <1..6>", "any(D <sign> <1..3>)", "all(D <sign> <1..4>)", "D[1] <sign> D[2]"],
    "sequence_question": [
        *("P(<about>)", "P(<about> | <about>)", "E(<aggregate>)", "Var(<aggregate>)", "E(<aggregate> | <about>)"),
        "Cov(<aggregate>, <aggregate>)",
    ],
    "bare": ["A", "B", "C", "not A", "A and B", "A or B", "A and not C", "B or C", "A and B and C", "A or B or C"],
    "positive": ["<1..9>", "0.<1..9>", "<1..4>.<1..9>"],
    "unit": ["0.<1..9>", "0.<10..99>"],
    "real": ["<-4..6>", "<-3..3>.<1..9>"],
    "degenerate": [
        *("Bernoulli(<0..1>)", "Binomial(0, <p>)", "Binomial(<1..3>, <0..1>)", "Die(1)", "Poisson(0)", "Geometric(1)"),
        *("NegativeBinomial(<1..2>, 1)", "Hypergeometric(4, <0..4>, <0..4>)", "DiscreteUniform(0, n)", "Bernoulli(q)"),
        *("Binomial(n, p)", "{0: 1 - p, 1: p*q, 2: p*(1 - q)}", "Hypergeometric(4, m, 2)", "{0: 0, <1..2>: 1}"),
    ],
    "hierarchy": [
        *("X ~ Beta(<1..3>, <r>)\nY ~ <trials>", "X ~ Uniform(0, <p>)\nY ~ <trials>", "X ~ <scale>\nY ~ <arrivals>"),
        *(
            "X ~ <simple>\nY ~ Normal(<1..2>X, <r>)",
            "X ~ Die(<2..3>)\nY ~ <arrivals>",
            "X ~ <scale>\nY ~ Uniform(0, X)",
        ),
        *("X ~ Geometric(<p>)\nY ~ Gamma(X, rate = <r>)", "X ~ <simple>\nY ~ Uniform(X, X + <r>)"),
        *("X ~ <finite>\nY ~ if X <rel> <0..2> then <simple> else <finite>", "X ~ <countable>\nY ~ Normal(X, 1)"),
        *("X ~ <simple>\nY ~ if X <sign> <p> then <finite> else <either>", "X ~ <atomic>\nY ~ <either>"),
    ],
    "trials": ["Bernoulli(X)", "Binomial(<2..4>, X)", "Geometric(X)", "Binomial(n, X)"],
    "arrivals": ["Poisson(X)", "Poisson(<r>*X)", "Exponential(X)", "Exponential(mean = X)", "Normal(0, variance = X)"],
    "atomic": ["CDF(x, if x < 0 then 0 else if x < <1..2> then (x + <0..1>)/4 else 1)"],
    "either": ["<simple>", "<finite>"],
    "seen": ["Y = <0..2>", "Y = <p>", "Y <sign> <0..2>", "Y = y", "X + Y = <1..2>", "X <sign> <p>"],
    "hierarchy_question": [
        *("E(X | <seen>)", "E(X | <seen>)", "P(X <sign> <p> | <seen>)", "Var(X | <seen>)", "E(<of_two>)", "Var(Y)"),
        *("P(Y <rel> <c>)", "P(X <rel> Y)", "Cov(X, Y)", "cdf(Y, z)", "pdf(Y, z)", "distribution(Y)", "mgf(Y, t)"),
        *("posterior(X | Y = <0..2>)", "MAP(X | Y = <0..2>)", "median(Y)", "E(Y | <seen>)"),
    ],
    "level": [
        *("abs(X - <c>)", "X^2", "X*(2 - X)", "max(X, Y)", "min(X, Y)", "min(X, <r>)", "max(X, <p>)", "abs(X - Y)"),
        *("X - Y", "X + Y", "<2..3>X + Y", "X*Y", "X/Y", "X^2 + Y", "(if X <sign> <p> then X else Y)"),
    ],
    "null": ["<level> = <p>", "<level> = <r>", "<level> = <p>, <cut>", "X = Y", "X = <c>", "X + Y = s"],
    "threshold": [
        *("P(X <sign> t)", "P(<of_one> <rel> t)", "E(X | X <sign> t)", "E(min(X, t))", "E(max(X - t, 0))"),
        *("E(abs(X - t))", "P(X > t + <r> | X > t)", "P(t*X <sign> <c>)", "Var(t*X + <c>)", "P(t < X < <r>)"),
    ],
}

# A law in theta, what its observations look like, and priors for theta.
FITS = [
    ("Bernoulli(theta)", "<0..1>", "chance"),
    ("Binomial(4, theta)", "<0..4>", "chance"),
    ("Geometric(theta)", "<1..6>", "chance"),
    ("NegativeBinomial(<1..3>, theta)", "<0..5>", "chance"),
    ("{0: theta^2, 1: 2theta*(1 - theta), 2: (1 - theta)^2}", "<0..2>", "chance"),
    ("{0: (2 + theta)/4, 1: (1 - theta)/2, 2: theta/4}", "<0..2>", "chance"),
    ("Poisson(<1..2>*theta)", "<0..6>", "scale"),
    ("Exponential(theta)", "<positive>", "scale"),
    ("Exponential(mean = theta)", "<positive>", "scale"),
    ("Gamma(<1..3>, rate = theta)", "<positive>", "scale"),
    ("Uniform(0, theta)", "<positive>", "scale"),
    ("Uniform(theta, 3theta)", "<2..4>.<0..9>", "scale"),
    ("Rayleigh(theta)", "<positive>", "scale"),
    ("Weibull(2, theta)", "<positive>", "scale"),
    ("Pareto(1, theta)", "<1..5>.<1..9>", "scale"),
    ("Beta(theta, 1)", "<unit>", "scale"),
    ("Normal(<c>, variance = theta)", "<real>", "scale"),
    ("Normal(theta, theta)", "<real>", "scale"),
    ("Laplace(0, theta)", "<real>", "scale"),
    ("Normal(theta, <r>)", "<real>", "place"),
    ("Laplace(theta, <r>)", "<real>", "place"),
    ("Cauchy(theta, 1)", "<real>", "place"),
    ("LogNormal(theta, 1)", "<positive>", "place"),
    ("Uniform(theta - 5, theta + 5)", "<real>", "place"),
]
WORDS["chance"] = ["Beta(<r>, <r>)", "Beta(<2..4>, <2..4>)", "Uniform(0.<1..4>, 0.<5..9>)", "{0.2, 0.5, 0.<6..9>}"]
WORDS["scale"] = ["Gamma(<1..4>, rate = <r>)", "Exponential(<r>)", "InverseGamma(<2..4>, <r>)", "Pareto(1, <2..4>)"]
WORDS["place"] = ["Normal(<c>, <r>)", "Normal(<c>, <r>)", "Laplace(0, <r>)", "Uniform(-<1..3>, <1..3>)"]


def filled(template, chance):
    def choice(match):
        if match[1] in WORDS:
            return filled(chance.choice(WORDS[match[1]]), chance)
        return str(chance.randint(*map(int, match[1].split(".."))))

    return re.sub(r"<([a-z_]+|-?\d+\.\.-?\d+)>", choice, template)


def topic(weight):
    """Register a function that yields templates; `weight` is how often it is chosen, and is less for slow topics."""

    def register(templates):
        def lines(chance, folder):
            return [filled(template, chance) for template in templates(chance, folder)]

        TOPICS[templates.__name__] = lines, weight

    return register


@topic(34)
def finite(chance, folder):
    yield chance.choice(["X ~ <finite>\nY ~ <child>"] * 5 + ["X, Y ~ Draw({0: <1..3>, 1: <1..3>, <2..4>: <1..2>})"])
    yield "<finite_question>"


@topic(6)
def degenerate(chance, folder):
    yield chance.choice(["X ~ <degenerate>\nY ~ <child>", "X ~ <finite>\nY ~ <degenerate>", "X, Y ~ <degenerate>"])
    yield "<discrete_question>"


@topic(3)
def vectors(chance, folder):
    models = [
        "(X, Y, Z) ~ Multinomial(<0..4>, [1/2, 1/3, 1/6])",
        "(X, Y, Z) ~ Multinomial(<2..3>, [p, (1 - p)/2, (1 - p)/2])",
        "(X, Y) ~ {(0, <0..1>): 0.1, (0, 2): 0.2, (1, <0..2>): 0.3, (<2..3>, <0..2>): 0.4}",
        "unknown a, b\n(X, Y) ~ {(0, 0): 0.<1..4>, (0, 1): a, (1, 0): b, (1, <1..2>): 0.<1..3>}\nE(X) = 0.<3..6>",
        "X, Y ~ Draw({0: a, <1..2>: <1..3>})",
    ]
    yield from (chance.choice(models), "<finite_question>")


@topic(10)
def sequences(chance, folder):
    laws = ["Die(<2..6>)", "Draw(1..<6..8>)", "Draw({1: <2..4>, 2: <2..4>, 3: <2..3>})", "Binomial(2, <p>)"]
    yield f"D[1..<2..5>] ~ {chance.choice(laws)}"
    yield "<sequence_question>"


@topic(3)
def chains(chance, folder):
    last = chance.randint(3, 9)
    yield f"W[1] ~ Bernoulli(<p>)\nW[i] ~ Bernoulli(if W[i-1] = 1 then <p> else <p>) for i in 2..{last}"
    yield f"S[i] ~ Bernoulli(if W[i] = 1 then 0.9 else <p>) for i in 1..{last}"
    given = chance.choice(["", f" | S[{last}] = 1, S[1] = 0", " | sum(S) >= 2"])
    yield chance.choice([f"P(W[<1..3>] = 1{given})", f"E(sum(W){given})", f"MAP(W[1], W[2]{given})"])


@topic(5)
def countable(chance, folder):
    children = ["Binomial(X, <p>)", "Poisson(X + 1)", "<countable>", "<countable>", "<finite>"]
    yield f"X ~ <countable>\nY ~ {chance.choice(children)}"
    yield "<discrete_question>"


@topic(6)
def facts(chance, folder):
    """Facts that hold of a hidden table, so that they are consistent."""
    weights = {atom: chance.randint(1, 5) for atom in product([False, True], repeat=3)}

    def weight(event):
        return sum(w for atom, w in weights.items() if eval(event, dict(zip("ABC", atom, strict=True))))

    yield "events A, B, C"
    for event in chance.sample(WORDS["bare"], chance.randint(2, 6)):
        given = chance.choice(["True", "True", "A", "not B"])
        share = Fraction(weight(f"({event}) and ({given})"), weight(given))
        yield f"P({event}{'' if given == 'True' else f' | {given}'}) {chance.choice(['=', '=', '=', '>='])} {share}"
    yield chance.choice(["P(<bare>)", "P(<bare>)", "P(<bare> | <bare>)", "P(<bare>) + P(<bare>)"])


@topic(2)
def related_events(chance, folder):
    relations = ["independent(A, B)", "independent(A, B, C)", "disjoint(A, B)", "independent(A, B | C)"]
    yield f"events A, B, C\nassume {chance.choice(relations)}"
    yield from (f"P({event}) = 0.<0..5>" for event in chance.sample(["A", "B", "C", "A | C"], chance.randint(2, 3)))
    yield chance.choice(["P(<bare>)", "P(<bare> | <bare>)", "independent(A, <bare>)", "Var(A + B)"])


@topic(3)
def thresholds(chance, folder):
    yield chance.choice(["assume real t", "assume t >= 0", "assume 0 <= t <= 1"])
    yield from (chance.choice(["X ~ <simple>", "X ~ <finite>", "X ~ <atomic>", "X ~ Geometric(<p>)"]), "<threshold>")


@topic(4)
def hierarchies(chance, folder):
    yield from ("assume real y", "<hierarchy>", "<hierarchy_question>")


@topic(3)
def null_events(chance, folder):
    yield from ("assume real s", chance.choice(["X, Y ~ <simple>", "X ~ <simple>\nY ~ <either>"]))
    yield chance.choice(["E(X | <null>)", "E(<of_two> | <null>)", "P(X <rel> <p> | <null>)", "cdf(X, z | <null>)"])


@topic(10)
def single(chance, folder):
    yield from ("X ~ <continuous>", "<single_question>")


@topic(5)
def joint(chance, folder):
    models = [
        "X, Y ~ <simple>",
        "X ~ <simple>\nY ~ <simple>",
        "unknown c\n(X, Y) ~ Density((x, y), c*<height>, <shape>)",
        "(X, Y) ~ MultivariateNormal([<c>, <c>], [[<2..4>, 1], [1, <1..3>]])",
        "X ~ Uniform(0, <1..2>)\nY ~ Uniform(0, X)",
        "X ~ <finite>\nY ~ <simple>",
        "X ~ Bernoulli(<p>)\nY ~ if X = 1 then <simple> else <simple>",
        "X ~ Gamma(<1..3>, rate = <r>)\nY ~ Poisson(X)",
    ]
    yield from (chance.choice(models), "<joint_question>")


@topic(2)
def three_variables(chance, folder):
    models = [
        "X, Y, Z ~ <simple>",
        "X ~ Normal(<c>, <r>)\nY ~ Normal(X, <r>)\nZ ~ Normal(<1..2>Y - X, 1)",
        "(X, Y, Z) ~ Dirichlet([<1..3>, <1..2>, <1..3>])",
        "Z ~ Bernoulli(<p>)\nX, Y ~ if Z = 1 then <either> else <either>",
        "Z ~ Beta(<1..3>, <1..3>)\nX, Y ~ Binomial(<1..2>, Z)",
        "Z ~ Poisson(<r>)\nX ~ Binomial(Z, <p>)\nY ~ <finite>",
    ]
    given = chance.choice(["", "", " | Z <sign> <p>", " | Z = 1", " | Y = 1", " | X <sign> Y", " | X + Z = <r>"])
    questions = ["E(<of_two>", "E(X*Z", "Var(X + Y - Z", "Cov(X, Y", "P(X <sign> Y <sign> Z", "independent(X, Y"]
    yield from (chance.choice(models), f"{chance.choice(questions)}{given})")


@topic(1)
def order_statistics(chance, folder):
    yield f"D[1..<2..4>] ~ {chance.choice(['Uniform(0, <2..4>)', 'Exponential(<r>)'])}"
    yield chance.choice(["P(<about>)", "E(<aggregate>)", "Var(<aggregate>)", "pdf(<aggregate>, z)"])


def _data(chance, value):
    return f"[{', '.join([value] * chance.randint(1, 5))}]"


@topic(10)
def estimation(chance, folder):
    law, value, _ = chance.choice(FITS)
    data = _data(chance, value)
    yield f"X ~ {law}\nobserve X = {chance.choice([data, data, 'sample(n)'])}"
    yield chance.choice(
        ["MLE(theta)"] * 4 + ["MLE(exp(-theta))", "MOM(theta)", "fisher(theta)", "loglikelihood(theta)"]
    )


@topic(3)
def censoring(chance, folder):
    law, value, prior = chance.choice(FITS)
    data = [*[value] * chance.randint(0, 3), *[f"<sign> {value}"] * chance.randint(1, 2)]
    if bayesian := chance.random() < 0.3:
        yield f"theta ~ <{prior}>"
    yield f"X ~ {law}\nobserve X = [{', '.join(data)}]"
    yield chance.choice(["MAP(theta)", "E(theta)"] if bayesian else ["MLE(theta)", "MLE(theta)", "likelihood(theta)"])


@topic(1)
def counts(chance, folder):
    """Data whose frequencies are symbols, and may be zero."""
    law = chance.choice(["Bernoulli(theta)", "Binomial(2, theta)", "Poisson(theta)", "NegativeBinomial(1, theta)"])
    yield f"X ~ {law}\nobserve X = {{0: {chance.choice(['a', '<0..2>'])}, 1: b}}"
    yield chance.choice(["MLE(theta)", "MLE(theta)", "MOM(theta)", "likelihood(theta)"])


@topic(1)
def regression(chance, folder):
    laws = ["Normal(a*x[i], 1)", "Normal(a + b*x[i], <r>)", "Poisson(a*x[i])", "Exponential(a*x[i])"]
    yield f"x = [<1..2>, <2..4>, <1..5>]\nY[i] ~ {chance.choice(laws)} for i in 1..3"
    yield from ("observe Y = [<0..4>, <0..6>, <1..9>]", chance.choice(["MLE(a)", "MLE(a)", "fisher(a)"]))


@topic(2)
def two_parameters(chance, folder):
    laws = ["Normal(a, b)", "Uniform(a, b)", "LogNormal(a, b)", "Laplace(a, b)", "Pareto(a, b)", "Gamma(a, rate = b)"]
    yield f"X ~ {chance.choice(laws)}\nobserve X = {_data(chance, '<positive>')}"
    yield chance.choice(["MLE(a, b)", "MLE(a, b)", "MLE(b)", "MOM(a, b)"])


@topic(7)
def posteriors(chance, folder):
    law, value, prior = chance.choice(FITS)
    yield f"theta ~ <{prior}>\nX ~ {law}\nobserve X = {_data(chance, value)}"
    questions = ["MAP(theta)", "MAP(theta)", "E(theta)", "Var(theta)", "posterior(theta)", "P(theta < <p>)"]
    yield chance.choice([*questions, "P(X <= 1)", "E(X)"])


@topic(4)
def naive_bayes(chance, folder):
    rows = ["a,p,1.5,yes", "b,q,2.5,yes", "a,q,0.5,no", "b,p,3.5,no"]
    for _ in range(chance.randint(0, 12)):
        cells = chance.choice("ab?"), chance.choice("pqr"), filled("<positive>", chance), chance.choice(["yes", "no"])
        rows.append(",".join(cells))
    (folder / "table.csv").write_text("\n".join(["u,v,w,y", *rows]), "utf-8")
    options = ["smoothing = <0..2>", "smoothing = s", "smoothing = 1, prior_smoothing = 0", "ddof = 1"]
    yield f'learn NaiveBayes("table.csv", target = y, {chance.choice(options)})'
    case = ", ".join(chance.sample(["u = a", "v = q", "w = <positive>"], chance.randint(1, 3)))
    yield chance.choice([f"P(y = yes | {case})", f"pmf(y | {case})", f"MAP(y | {case})", "P(u = b | v = p)", "E(w)"])
