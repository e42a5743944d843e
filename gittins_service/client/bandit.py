"""Playing a whole game: the counts stay here, and each decision is one call to a source."""

import threading
from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from typing import Annotated, Any, Self

import orjson

from ..core import checks
from ..core.errors import InvalidInputError
from ..core.models import Count
from ..core.results import to_json
from ..interface.requests import MAX_ARMS, ChooseRequest, Game, Name
from ..interface.source import Arms, Source
from ..policies.base import Policy
from ..policies.registry import restored_policy, saved_policy
from ..rewards.family import BaseArm

STATE_VERSION = 1
_STALE_GROWTH = 1.125


class _SavedGame(ChooseRequest):
    dropped: Annotated[dict[Name, Count], "pending pulls"] = {}  # noqa: RUF012


class Bandit:
    """A policy playing named arms. Threads may share it; rewards may come late and in any order.

    A slow decision blocks no other thread. It is made again if others have meanwhile added over an
    eighth to its arm's pulls. Under DMED and UCB2, though, decisions take turns.

    Parameters
    ----------
    policy : Policy
    arms : list or mapping
        Their names; or from each name to its counts so far and, optionally, its own prior.
    source : Engine or Client
        What makes each decision.
    seed : int, optional
        With one, the same rewards give the same game on any source.

    Examples
    --------
    >>> from gittins_service import Engine, Gittins
    >>> bandit = Bandit(Gittins(horizon=10), arms=["A", "B"], source=Engine(), seed=1)
    >>> first = bandit.choose()
    >>> bandit.update(first, reward=0)
    >>> bandit.choose() != first
    True
    """

    def __init__(
        self, policy: Policy, arms: Iterable[str] | Arms, source: Source, seed: int | None = None
    ) -> None:
        self._start(source, policy=policy, arms=_named(arms), seed=seed)

    def _start(self, source: Source, /, **fields: Any) -> None:
        if not isinstance(source, Source):
            checks.refuse(source, "source", "an Engine or a Client")
        saved = _SavedGame(**fields)
        self.policy, self._arms, self._pending, self._t, self._seed, self._memory, _ = _totals(
            saved
        )
        self._source, self._dropped = source, saved.dropped
        self._chooser = source.chooser(self.policy, self._arms)
        self._deciding = 0  # calls to the source under way, each of which has taken a round
        self._lock = threading.Lock()
        # Each decision needs the one before it, if the policy has memory.
        self._turn = threading.Lock() if self.policy.has_memory else nullcontext()

    @property
    def arms(self) -> dict[str, Any]:
        """Each arm's counts as they are now, as an `Arm`."""
        with self._lock:
            game = self._game(self._t)
        return {name: self.policy.family.arm_model(**arm) for name, arm in game.given().items()}

    @property
    def t(self) -> int:
        """Rounds played, pending ones and those of dropped arms included."""
        return self._t

    @property
    def past_horizon(self) -> bool:
        """Whether the horizon is used up, so that choices go by the posterior mean."""
        return bool(self.policy.is_past_horizon(self._t))

    def choose(self) -> str:
        """The name of the arm to pull, which is then pending until `update`.

        If this raises, nothing is counted.
        """
        with self._lock:
            if (chooser := self._chooser) and not self._deciding:
                pending = self._pending
                if arm := chooser.choose(self._arms, pending, self._t, self._seed):
                    pending[arm] = pending[arm] + 1 if arm in pending else 1
                    self._t += 1
                    return arm  # type: ignore[no-any-return]
        with self._turn:
            return self._ask_the_source()

    def _ask_the_source(self) -> str:
        while True:
            with self._lock:
                game, start = self._game(self._t + self._deciding), self._t
                self._deciding += 1
            try:  # outside the lock: a slow server holds up no other thread
                choice = self._source.choose_checked(game)
            except BaseException:
                with self._lock:
                    self._deciding -= 1
                raise
            with self._lock:
                self._deciding -= 1
                arm = choice.arm
                if arm in self._arms and (self._t == start or not self._is_overtaken(game, arm)):
                    self._pending[arm] = self._pending.get(arm, 0) + 1
                    self._t, self._memory = self._t + 1, choice.memory
                    return arm

    def _is_overtaken(self, game: Game, arm: str) -> bool:
        """Whether other threads have pulled the arm so much meanwhile that it needs a new look."""
        before = game.arms[arm].pulls + game.pending.get(arm, 0)
        return bool(self._arms[arm].pulls + self._pending.get(arm, 0) > _STALE_GROWTH * before)

    def update(self, arm: str, reward: float) -> None:
        """Count a reward. It settles one of the arm's pending pulls, or else is a new pull.

        The reward of a pull that was pending when its arm was dropped is passed over.
        """
        with self._lock:
            if isinstance(arm, str) and arm in self._arms:
                if not self._arms[arm].count_in_place(reward):
                    self._count(arm, reward)
                if (chooser := self._chooser) and chooser.ceilings_until and arm != chooser.leader:
                    chooser.note_change(arm)
                pending = self._pending
            elif isinstance(arm, str) and arm in self._dropped:
                pending = self._dropped
            else:
                checks.refuse(arm, "arm", "the name of one of this bandit's arms")
            if (left := pending.pop(arm, 0) - 1) > 0:
                pending[arm] = left
            elif left < 0:
                self._t += 1

    def _count(self, arm: str, reward: object) -> None:
        policy, before = self.policy, self._arms[arm]
        after = policy.family.after(before, reward)
        if after.shared is not before.shared:  # a reward that this arm has not had before
            policy.check_takes(after, "reward")
            policy.family.stack([*self._arms.values(), after], 0)
        self._arms[arm] = after

    def add_arm(self, name: str, arm: BaseArm | Mapping[str, Any] | None = None) -> None:
        """Add an arm: a fresh one, or with the counts and prior in `arm`.

        The clock moves only if it would otherwise be behind the arms' counts.
        """
        with self._lock:
            if not isinstance(name, str) or name in self._arms or len(self._arms) >= MAX_ARMS:
                checks.refuse(name, "name", f"a new one, among at most {MAX_ARMS:,}")
            arms: Any = self._game(self._t).given() | {name: {} if arm is None else arm}
            game = _totals(ChooseRequest(policy=self.policy, arms=arms))
            if (late := self._dropped.pop(name, 0) - game.pending.get(name, 0)) > 0:
                game.pending[name] = game.pending.get(name, 0) + late
            self._arms, self._pending = game.arms, game.pending
            self._t = max(self._t, game.t + max(late, 0))
            self._chooser = self._source.chooser(self.policy, self._arms)

    def drop_arm(self, name: str) -> None:
        """Take an arm out of the game. Its pulls still count towards `t`."""
        with self._lock:
            if not isinstance(name, str) or name not in self._arms or len(self._arms) == 1:
                checks.refuse(name, "name", "one of this bandit's arms, and not its last")
            del self._arms[name]
            self._chooser = self._source.chooser(self.policy, self._arms)
            if name in self._pending:
                self._dropped[name] = self._pending.pop(name)

    def to_json(self) -> str:
        """The whole state but the source, for `from_json`.

        Copies of a seeded game break ties alike, and unseeded copies do so independently.
        """
        state = {"version": STATE_VERSION, **self._state(), "policy": saved_policy(self.policy)}
        return to_json(state).decode()

    @classmethod
    def from_json(cls, state: str | bytes, source: Source) -> Self:
        """Go on with a game that `to_json` saved. A policy of your own must be defined first."""
        try:
            fields = orjson.loads(state)
        except orjson.JSONDecodeError as error:
            raise InvalidInputError("state", f"is not valid JSON: {error}") from None
        if not isinstance(fields, dict):
            checks.refuse(fields, "state", "a JSON object from Bandit.to_json")
        if (version := fields.pop("version", None)) != STATE_VERSION:
            checks.refuse(version, "version", f"{STATE_VERSION}, which this release reads")
        bandit = cls.__new__(cls)
        bandit._start(source, **fields | {"policy": restored_policy(fields.get("policy"))})
        return bandit

    def __getstate__(self) -> tuple[Source, dict[str, Any]]:
        return self._source, self._state()

    def __setstate__(self, pickled: tuple[Source, dict[str, Any]]) -> None:
        self._start(pickled[0], **pickled[1])

    def _game(self, t: int) -> Game:
        """A copy, which later updates leave alone."""
        arms = {name: states.at(0) for name, states in self._arms.items()}
        return Game(self.policy, arms, self._pending.copy(), t, self._seed, self._memory)

    def _state(self) -> dict[str, Any]:
        with self._lock:
            game, dropped = self._game(self._t), self._dropped.copy()
        state = {"policy": self.policy, "arms": game.given(), "seed": game.seed}
        return state | {"memory": game.memory, "t": game.t, "dropped": dropped}


def _totals(request: ChooseRequest) -> Game:
    if any(states.shape for states in request.game.arms.values()):
        raise InvalidInputError("arms", "of a Bandit are totals; give periods to a source's choose")
    return request.game


def _named(arms: Iterable[str] | Mapping[str, object]) -> Mapping[str, object]:
    if isinstance(arms, Mapping):
        return arms
    if isinstance(arms, str) or not isinstance(arms, Iterable):
        checks.refuse(arms, "arms", "a list of names, or a mapping from names to counts")
    named: dict[str, object] = {}
    for name in arms:
        if not isinstance(name, str):
            checks.refuse(name, "arms", "named by strings")
        if name in named:
            raise InvalidInputError("arms", f"has the name {name!r} twice")
        named[name] = {}
    return named
