"""The work done on a worksheet grows in proportion to its length. Calls are counted, since times vary."""

import cProfile
import pstats

import pytest

from symprob.worksheet import solve


def declared(law, count):
    return "\n".join(f"X{i} ~ {law.format(i=i)}" for i in range(1, count + 1))


def with_one_symbol(count):
    return declared("Poisson(rate)", count) + "\nE(X1)"


def with_many_symbols(count):
    return declared("Poisson(rate{i})", count) + "\nE(X1)"


def written_sum(count):
    return declared("Die(6)", count) + f"\nE({' + '.join(f'X{i}' for i in range(1, count + 1))})"


def logarithms(count):
    return f"X[1..{count}] ~ Uniform(0, 1)\nE(sum(log(X)))"


def calls(worksheet):
    profile = cProfile.Profile()
    assert [result.status for result in profile.runcall(solve, worksheet)] == ["ok"]
    return pstats.Stats(profile).total_calls


@pytest.mark.parametrize("worksheet", [with_one_symbol, with_many_symbols, written_sum, logarithms])
def test_four_times_the_variables_take_about_four_times_the_work(worksheet):
    solve(worksheet(2))
    assert calls(worksheet(160)) < 6 * calls(worksheet(40))
