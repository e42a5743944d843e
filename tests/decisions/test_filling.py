import numpy as np
import pytest

from gittins_service.decisions.filling import fill_batch, is_settled, leading_arms


def column(values):
    return np.array(values, float)[:, None]


def optimist(mean, pulls):
    return lambda extra: column(mean) + 1 / np.sqrt(column(pulls) + extra)


def fill(index, arms, batch, leader=None, floors=0.0):
    leaders = (np.arange(arms) == leader)[:, None]
    return fill_batch(index, np.array([batch]), leaders, floors)[:, 0]


def pull_by_pull(index, batch, given, leader=None):
    given = column(given)
    while given.sum() < batch:
        arm = index(given).argmax()
        given[leader if leader is not None and given[arm] >= given[leader] else arm] += 1
    return given[:, 0] / batch


@pytest.mark.parametrize("batch", [1, 2, 7, 64, 500, 20_000])
@pytest.mark.parametrize("seed", range(3))
def test_it_is_filling_pull_by_pull(batch, seed):
    generator = np.random.default_rng(seed)
    index = optimist(generator.normal(0, batch**-0.5, 6), generator.uniform(0.5, batch / 3 + 1, 6))
    expected = pull_by_pull(index, batch, [0] * 6)
    assert fill(index, 6, batch) == pytest.approx(expected, abs=1e-12 if batch <= 64 else 0.004)


def test_floors_count_as_evidence():
    index = optimist([0, 0.01, 0.02, -1], [300, 500, 900, 50])
    expected = pull_by_pull(index, 2000, [100, 0, 0, 600])
    shares = fill(index, 4, 2000, floors=column([0.05, 0, 0, 0.3]))
    assert shares == pytest.approx(expected, abs=0.004)
    assert shares[3] == pytest.approx(0.3)
    assert fill(index, 4, 7, leader=2, floors=0.25) == pytest.approx([0.25] * 4)


def test_no_rival_gets_more_than_the_leader():
    index = optimist([0.02, 0.019, 0.018], [9000, 100, 2000])
    assert fill(index, 3, 3000)[1] > 0.6
    expected = pull_by_pull(index, 3000, [0] * 3, leader=0)
    assert fill(index, 3, 3000, leader=0) == pytest.approx(expected, abs=0.004)


@pytest.mark.parametrize(("batch", "share"), [(1, 1), (2, 0.5), (3, 0.5), (100_001, 0.5)])
def test_a_new_arm_gets_half_unless_the_batch_is_one_pull(batch, share):
    index = optimist([0.021, 0.02, 0.5], [1e5, 1e5, 2])
    assert fill(index, 3, batch, leader=0) == pytest.approx([1 - share, 0, share])


@pytest.mark.parametrize(
    ("mean", "evidence", "settled"),
    [
        ([0.5, 0.4], [1e4, 1e4], True),
        ([0.5, 0.4], [1e4, 50], False),
        ([0.5, 0.4], [50, 1e4], False),
        ([0.5, 0.5], [1e9, 1e9], False),
    ],
)
def test_settled_needs_evidence_on_both_sides(mean, evidence, settled):
    found = is_settled(
        lambda pulls: column(mean) + pulls**-0.5,
        column(mean),
        column(evidence),
        1 / column(evidence),
    )
    assert found.tolist() == [settled]


def test_leaders_need_outcomes():
    mean, batch = column([0.02, 0.021, 0.08, 0.5, 0.021]), np.array([100_000])
    leaders = leading_arms(mean, column([1e5, 5e3, 10, 0, 1e4]), batch)
    assert leaders[:, 0].tolist() == [False, True, False, False, True]
    assert leading_arms(mean, column([0, 0, 10, 0, 3]), batch).argmax() == 2
    assert not leading_arms(mean, column([0] * 5), batch).any()


@pytest.mark.parametrize("batch", [1, 2, 1000, 10**9])
@pytest.mark.parametrize(
    ("indices", "shares"),
    [
        ([0.1, 0.3, 0.2], [0, 1, 0]),
        ([0.3, 0.1 + 0.2, 0.2], [0.5, 0.5, 0]),
        ([0, 0, 0], [1 / 3] * 3),
        ([-1e9, -1e9 + 1e-3, -np.inf], [0, 1, 0]),
        ([np.inf, 5, np.inf], [0.5, 0, 0.5]),
        ([-np.inf] * 3, [1 / 3] * 3),
    ],
)
def test_flat_indices(indices, shares, batch):
    assert fill(lambda _: column(indices), 3, batch) == pytest.approx(shares)


def test_an_unplayed_arm_is_infinite_for_one_pull():
    def index(extra):
        return np.where(column([0, 9]) + extra == 0, np.inf, column([0, 1]))

    assert fill(index, 2, 1000) == pytest.approx([0.001, 0.999])


def test_an_index_that_wobbles_gets_nearly_the_same_shares():
    index = optimist([0, 0.01, 0.02], [300, 500, 900])
    wobbly = fill(lambda extra: index(extra) + 1e-4 * np.sin(extra + column([0, 1, 2])), 3, 5000)
    assert wobbly == pytest.approx(fill(index, 3, 5000), abs=0.02)
    assert wobbly.sum() == pytest.approx(1)


def test_order_twins_and_other_games_change_nothing():
    generator = np.random.default_rng(0)
    mean, pulls = generator.normal(0, 0.03, (9, 40)), generator.integers(1, 3000, (9, 40))
    mean[-1], pulls[-1] = mean[0], pulls[0]
    batch = np.round(10 ** generator.uniform(0, 6, 40)).astype(int)

    def shares(mean, pulls, batch):
        leaders = leading_arms(mean, pulls, batch)
        return fill_batch(lambda extra: mean + (pulls + extra) ** -0.5, batch, leaders, 0.01)

    found, order = shares(mean, pulls, batch), generator.permutation(9)
    assert found.sum(axis=0) == pytest.approx(1, abs=1e-12)
    assert np.array_equal(found[0], found[-1])
    assert shares(mean[order], pulls[order], batch) == pytest.approx(found[order], abs=1e-12)
    for game in np.arange(40)[:, None]:
        assert np.array_equal(shares(mean[:, game], pulls[:, game], batch[game]), found[:, game])


@pytest.mark.parametrize("floor", [0, 0.03])
@pytest.mark.parametrize("largest", [2, 50, 10**7])
def test_reading_only_the_knots_that_matter_gives_the_same_shares(floor, largest):
    generator = np.random.default_rng(1)
    mean, pulls = generator.normal(0, 0.01, (6, 500)), 10 ** generator.uniform(0, 6, (6, 500))
    mean[-1], pulls[-1] = mean[0], pulls[0]
    batch = np.round(largest ** generator.random(500)).astype(int)
    leaders, read = leading_arms(mean, pulls, batch), []

    def index_of(arms, games, extra):
        read.append(len(arms))
        return mean[arms, games] + 1 / np.sqrt(pulls[arms, games] + extra)

    every_knot = lambda extra: mean + 1 / np.sqrt(pulls + extra), batch, leaders, floor
    assert fill_batch(*every_knot, index_of) == pytest.approx(fill_batch(*every_knot), abs=1e-12)
    assert sum(read) < 4 * mean.size
    assert (0 < len(read) < 16) == (largest > 2)
    few = (
        lambda extra: mean[:, :9] + 1 / np.sqrt(pulls[:, :9] + extra),
        batch[:9],
        leaders[:, :9],
        floor,
    )
    assert fill_batch(*few, index_of) == pytest.approx(fill_batch(*few), abs=1e-12)
