from hypothesis import given, settings
from hypothesis import strategies as st

from gittins_service import Gittins, InvalidInputError
from gittins_service.interface.plain_games import plain_game
from gittins_service.interface.requests import ChooseRequest
from tests.support.policies import Optimist, every_policy

POLICIES = [*every_policy(horizon=50), Gittins(horizon=9, prior=(2, 3))]
ODD = [-1, True, 3.0, "3", None, [1], {}, 10**12, 10**12 + 1, 2**64]

counts = st.dictionaries(st.sampled_from(["successes", "failures", "pending"]), st.integers(0, 40))
plain = st.fixed_dictionaries(
    {
        "policy": st.sampled_from(POLICIES),
        "arms": st.dictionaries(st.sampled_from(["A", "b c", "x" * 256]), counts, min_size=1),
    },
    optional={
        "t": st.none() | st.integers(360, 10**12),
        "seed": st.none() | st.integers(0, 2**64 - 1),
        "memory": st.none(),
    },
)


def described(game):
    arms = [(name, type(arm), arm.prior, arm.statistics) for name, arm in game.arms.items()]
    return repr(game._replace(arms=arms))


@given(plain)
def test_it_gives_the_game_that_the_request_does(fields):
    assert described(plain_game(fields)) == described(ChooseRequest(**fields).game)


def spoilt(fields):
    for odd in ODD:
        for name in ("policy", "arms", "t", "seed", "memory", "half_life", "other"):
            yield fields | {name: odd}
        for name in ("successes", "failures", "pending", "prior", "other"):
            yield fields | {"arms": fields["arms"] | {"odd": {name: odd}}}
        yield fields | {"arms": {"odd": odd}}
    for name in ("", "x" * 257, "\ud800", 3):
        yield fields | {"arms": {name: {}}}
    yield fields | {"t": 0}
    yield fields | {"arms": {key: {} for key in map(str, range(10001))}}
    for policy in (Optimist(), Gittins(horizon=9, rewards="normal")):
        yield fields | {"policy": policy}


@settings(max_examples=15)
@given(plain)
def test_it_takes_nothing_that_the_request_refuses_or_reads_otherwise(fields):
    for odd in spoilt(fields):
        try:
            expected = described(ChooseRequest(**odd).game)
        except InvalidInputError:
            expected = None
        assert (game := plain_game(odd)) is None or described(game) == expected
