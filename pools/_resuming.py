"""Where a pass over a corpus keeps each source's result, so that it can resume."""

from collections.abc import Callable

from mbr_regret._core import Values


class Keep:
    """Keeps nothing. The commands pass a subclass that keeps the results in the run's folder."""

    def stored(self, name: object) -> Values | None:
        """Return the result that is stored under this name, if any."""
        return None

    def __call__(self, name: object, compute: Callable[[], Values]) -> Values:
        """Return the result of this name: the stored one, or else a new one, which is stored."""
        return compute()
